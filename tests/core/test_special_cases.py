"""Table 1 of Monti et al. 2017: other convolutions as settings of the patch operator."""

import pytest
import torch
from torch.testing import assert_close

from shapecorr.core import DiffusionConv, GCNConv, PatchConv, PatchOperator

NODES = 10


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def random_adjacency():
    upper = (torch.rand(NODES, NODES) < 0.3).triu(1) | torch.diag(torch.ones(NODES - 1), 1).bool()
    return (upper | upper.T).float()


def edges_of(matrix):
    return matrix.nonzero().T.flip(0)


def test_deltas_on_pixel_offsets_give_a_euclidean_convolution():
    convolution, image = torch.nn.Conv2d(2, 4, 3, padding=1), torch.randn(2, 5, 6)
    places = torch.cartesian_prod(torch.arange(5.0), torch.arange(6.0))
    edges = edges_of(torch.cdist(places, places, p=torch.inf) <= 1)
    offsets = torch.cartesian_prod(torch.arange(-1.0, 2), torch.arange(-1.0, 2))
    layer = PatchConv(2, 4, weighting=lambda u: (u[:, None] == offsets).all(-1).float(), kernels=9)
    layer.templates.weight.data = convolution.weight.permute(0, 2, 3, 1).flatten(1)
    layer.templates.bias = convolution.bias

    output = layer(image.flatten(1).T, edges, places[edges[0]] - places[edges[1]])
    assert_close(output, convolution(image).flatten(1).T)


def test_triangles_on_the_two_degrees_give_gcn():
    gcn, features, adjacency = GCNConv(3, 4, bias=False), torch.randn(NODES, 3), random_adjacency()
    looped = adjacency + torch.eye(NODES)
    edges = edges_of(looped)

    def triangles(degrees):
        return (1 - (1 - degrees.rsqrt()).abs()).prod(dim=1, keepdim=True)

    layer = PatchConv(3, 4, weighting=triangles, kernels=1, bias=False)
    layer.templates.weight.data = gcn.weight.T
    output = layer(features, edges, looped.sum(dim=1)[edges.T])
    assert_close(output, gcn(features, edges_of(adjacency)))


def test_transition_probabilities_as_their_own_weights_give_dcnn():
    dcnn, features, adjacency = DiffusionConv(3, terms=3), torch.randn(NODES, 3), random_adjacency()
    torch.nn.init.normal_(dcnn.weight)
    walk = adjacency / adjacency.sum(dim=1, keepdim=True)
    probabilities = torch.stack([walk.matrix_power(hops) for hops in range(3)], dim=-1)
    edges = edges_of(probabilities.sum(dim=-1))

    patches = PatchOperator(lambda u: u)(features, edges, probabilities[edges[1], edges[0]])
    assert_close((patches * dcnn.weight).flatten(1), dcnn(features, edges_of(adjacency)))

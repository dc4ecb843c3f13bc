"""Each layer against its definition in dense matrices."""

from functools import partial

import numpy as np
import pytest
import torch
from numpy.polynomial.chebyshev import Chebyshev
from scipy.interpolate import BSpline
from torch.autograd import gradcheck
from torch.testing import assert_close

from shapecorr.core import (
    ChebConv,
    DiffusionConv,
    GCNConv,
    Graph,
    MoNetConv,
    SpectralConv,
    SpectralSplineConv,
)

NODES, CHANNELS = 9, 3
# A triangle with a tail and a repeated edge; a pair with a self-loop; 7 and 8 are isolated.
PAIRS = torch.tensor([[0, 1], [1, 2], [2, 0], [2, 3], [3, 4], [3, 4], [5, 6], [6, 6]]).T
EDGES = torch.cat([PAIRS, PAIRS.flip(0)], dim=1)
WEIGHTS = torch.linspace(0.5, 2, PAIRS.shape[1], dtype=torch.float64).repeat(2)

LAYERS = {
    "chebyshev": partial(ChebConv, CHANNELS, 2, terms=4),
    "gcn": partial(GCNConv, CHANNELS, 2),
    "diffusion": partial(DiffusionConv, CHANNELS, terms=3),
    "spline": partial(SpectralSplineConv, CHANNELS, 2, splines=6),
    "spectral": partial(SpectralConv, CHANNELS, 2, frequencies=NODES),
}
LOCAL = "chebyshev", "gcn", "diffusion"


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def random(*shape):
    return torch.randn(*shape, dtype=torch.float64)


def scrambled(layer):
    for parameter in layer.double().parameters():
        torch.nn.init.normal_(parameter)
    return layer


def dense(edges=EDGES, weights=WEIGHTS):
    matrix = torch.zeros(NODES, NODES, dtype=torch.float64)
    return matrix.index_put((edges[1], edges[0]), weights, accumulate=True)


def normalized(matrix):
    scale = matrix.sum(dim=1).rsqrt().nan_to_num(posinf=0)
    return scale[:, None] * matrix * scale


def spectrum(matrix):
    return torch.linalg.eigh(torch.eye(NODES) - normalized(matrix.fill_diagonal_(0)))


def filtered(features, modes, multipliers):
    return torch.einsum("xk,kio,yk,yi->xo", modes, multipliers, modes, features)


@pytest.mark.parametrize(("terms", "channels"), [(1, 3), (2, 3), (6, 3), (6, 1)])
def test_chebyshev_filters_are_polynomials_of_the_eigenvalues(terms, channels):
    layer, features = scrambled(ChebConv(channels, 2, terms=terms)), random(NODES, channels)
    frequencies, modes = spectrum(dense())
    values = np.stack([Chebyshev.basis(k)(frequencies.numpy() - 1) for k in range(terms)], axis=1)
    multipliers = torch.tensordot(torch.from_numpy(values), layer.weight, dims=1)
    expected = filtered(features, modes, multipliers) + layer.bias
    assert_close(layer(features, EDGES, WEIGHTS), expected)


def test_gcn_is_the_renormalised_adjacency():
    layer, features, matrix = scrambled(LAYERS["gcn"]()), random(NODES, CHANNELS), dense()
    matrix += torch.diag(matrix.diagonal() == 0)
    expected = normalized(matrix) @ features @ layer.weight + layer.bias
    assert_close(layer(features, EDGES, WEIGHTS), expected)


def test_diffusion_follows_powers_of_the_walk_along_directed_edges():
    layer, features = scrambled(LAYERS["diffusion"]()), random(NODES, CHANNELS)
    weights = WEIGHTS[: PAIRS.shape[1]]
    matrix = dense(PAIRS, weights)
    walk = (matrix / matrix.sum(dim=1, keepdim=True)).nan_to_num()
    expected = [walk.matrix_power(j) @ features * layer.weight[j] for j in range(3)]
    assert_close(layer(features, PAIRS, weights), torch.cat(expected, dim=1))


def test_spectral_filters_scale_the_first_eigenvectors():
    # A path has no repeated eigenvalue, so its basis is unique.
    path = torch.stack([torch.arange(NODES - 1), torch.arange(1, NODES)])
    edges = torch.cat([path, path.flip(0)], dim=1)
    layer, features = scrambled(SpectralConv(CHANNELS, 2, frequencies=5)), random(NODES, CHANNELS)
    _, modes = spectrum(dense(edges, torch.ones(edges.shape[1], dtype=torch.float64)))
    assert_close(
        layer(features, edges), filtered(features, modes[:, :5], layer.weight) + layer.bias
    )


def test_spline_filters_agree_with_scipy():
    layer, features = scrambled(LAYERS["spline"]()), random(NODES, CHANNELS)
    frequencies, modes = spectrum(dense())
    spline = BSpline(np.arange(-3, 7) * 2 / 3, layer.weight.detach().numpy(), 3)
    expected = filtered(features, modes, torch.from_numpy(spline(frequencies))) + layer.bias
    assert_close(layer(features, EDGES, WEIGHTS), expected)


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("outputs", [2, 5], ids=["templates first", "patches first"])
def test_monet_with_a_transform_is_gaussians_of_tanh(outputs, normalize):
    layer = MoNetConv(CHANNELS, outputs, dimensions=2, kernels=4, transform=3, normalize=normalize)
    affine, _, kernels = layer.double().patches.weighting
    features, pseudo = random(NODES, CHANNELS), random(PAIRS.shape[1], 2)
    offsets = torch.tanh(pseudo @ affine.weight.T + affine.bias)[:, None] - kernels.mean
    weights = torch.exp(-((offsets / kernels.log_sigma.exp()) ** 2).sum(dim=-1) / 2)
    operators = [dense(PAIRS, each) for each in weights.T]
    if normalize:
        operators = [(each / each.sum(dim=1, keepdim=True)).nan_to_num() for each in operators]
    expected = layer.templates(torch.cat([each @ features for each in operators], dim=1))
    assert_close(layer(features, PAIRS, pseudo), expected)
    assert_close(layer(features, Graph(PAIRS, NODES), pseudo), expected)
    assert_close(layer(features.expand(2, -1, -1), PAIRS, pseudo)[1], expected)
    inputs = features.requires_grad_(), pseudo.requires_grad_()
    assert gradcheck(lambda x, u: layer(x, PAIRS, u), inputs, fast_mode=True)


@pytest.mark.parametrize("name", LAYERS)
def test_signals_on_one_graph_are_filtered_one_by_one(name):
    layer, signals = scrambled(LAYERS[name]()), random(2, 4, NODES, CHANNELS)
    graph = Graph(EDGES, NODES, edge_weight=WEIGHTS)
    assert_close(layer(signals, graph)[1, 2], layer(signals[1, 2], EDGES, WEIGHTS))


@pytest.mark.parametrize("name", [*LOCAL, "spline"])
def test_different_graphs_in_a_batch_do_not_mix(name):
    layer, first, second = scrambled(LAYERS[name]()), random(NODES, CHANNELS), random(3, CHANNELS)
    star = torch.tensor([[0, 0, 1, 2], [1, 2, 0, 0]])
    together = layer(torch.cat([first, second]), torch.cat([EDGES, star + NODES], dim=1))
    assert_close(together, torch.cat([layer(first, EDGES), layer(second, star)]))


@pytest.mark.parametrize("name", LOCAL)
def test_gradients_reach_features_and_edge_weights(name):
    layer = scrambled(LAYERS[name]())
    inputs = random(NODES, CHANNELS).requires_grad_(), WEIGHTS.clone().requires_grad_()
    assert gradcheck(lambda x, weights: layer(x, EDGES, weights), inputs, fast_mode=True)


@pytest.mark.parametrize("name", LAYERS)
def test_no_edges_is_the_same_as_edges_that_weigh_nothing(name):
    layer, features = scrambled(LAYERS[name]()), random(NODES, CHANNELS)
    weightless = layer(features, EDGES[:, :2], torch.zeros(2))
    assert_close(layer(features, EDGES[:, :0]), weightless)


@pytest.mark.parametrize("name", LAYERS)
def test_a_graph_first_used_for_inference_still_trains(name):
    layer, graph = scrambled(LAYERS[name]()), Graph(EDGES, NODES)
    features = random(NODES, CHANNELS).requires_grad_()
    with torch.inference_mode():
        layer(features, graph)
    gradients = (torch.autograd.grad(layer(features, g).sum(), features) for g in (graph, EDGES))
    assert_close(*gradients)


@pytest.mark.parametrize("name", LAYERS)
def test_bad_edges_are_named(name):
    layer, features = LAYERS[name](), torch.zeros(NODES, CHANNELS)
    with pytest.raises(ValueError, match="names node 9"):
        layer(features, torch.tensor([[0], [9]]))
    with pytest.raises(ValueError, match=r"edge_index \(2, e\)"):
        layer(features, EDGES.T)
    with pytest.raises(ValueError, match="has 12 nodes"):
        layer(features, Graph(EDGES, 12))
    with pytest.raises(ValueError, match="negative"):
        layer(features, EDGES, -WEIGHTS)


def test_a_dense_basis_is_refused_for_a_large_or_directed_graph():
    layer = LAYERS["spline"]()
    with pytest.raises(ValueError, match="at most 5000 nodes"):
        layer(torch.zeros(5001, CHANNELS), EDGES)
    with pytest.raises(ValueError, match="undirected"):
        layer(torch.zeros(NODES, CHANNELS), PAIRS)

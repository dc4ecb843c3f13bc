import pytest
import torch
from torch.autograd import gradcheck
from torch.func import functional_call
from torch.testing import assert_close

from shapecorr.core import FixedPatches, MoNetConv, PatchConv, PatchOperator

POINTS, NEIGHBORS, CHANNELS = 11, 4, 3


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def weighting(pseudo):
    """Three positive functions of two pseudo-coordinates."""
    u, v = pseudo.unbind(-1)
    return torch.stack([u, v * v, torch.exp(-u * v)], dim=-1)


def random(*shape):
    return torch.rand(*shape, dtype=torch.float64)


def fixed_count(rows=POINTS):
    neighbors = torch.randint(POINTS, (rows, NEIGHBORS))
    return random(POINTS, CHANNELS), neighbors, random(rows, NEIGHBORS, 2)


def uneven_graph():
    """Point 0 is a hub, the last point has no neighbours, and some edges are repeated."""
    centers = torch.cat([torch.zeros(25, dtype=torch.long), torch.randint(POINTS - 1, (20,))])
    edge_index = torch.stack([torch.randint(POINTS, (45,)), centers[torch.randperm(45)]])
    return random(POINTS, CHANNELS), edge_index, random(45, 2)


def as_edges(neighbors, pseudo):
    centers = torch.arange(len(neighbors)).repeat_interleave(neighbors.shape[1])
    return torch.stack([neighbors.flatten(), centers]), pseudo.flatten(0, 1)


def dense_patches(features, edge_index, weights, normalize=False):
    """The definition: one n x n matrix for each weighting function."""
    matrices = weights.new_zeros(POINTS, weights.shape[1], POINTS)
    for (y, x), weight in zip(edge_index.T, weights, strict=True):
        matrices[x, :, y] += weight
    if normalize:
        matrices = (matrices / matrices.sum(dim=2, keepdim=True)).nan_to_num()
    return matrices @ features


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("rows", [POINTS, 2])
def test_a_fixed_count_follows_the_definition(normalize, rows):
    features, neighbors, pseudo = fixed_count(rows)
    edge_index, edge_pseudo = as_edges(neighbors, pseudo)
    assert_close(
        PatchOperator(weighting, normalize=normalize)(features, neighbors, pseudo),
        dense_patches(features, edge_index, weighting(edge_pseudo), normalize)[:rows],
    )


@pytest.mark.parametrize("normalize", [False, True])
def test_an_edge_list_follows_the_definition(normalize):
    features, edge_index, pseudo = uneven_graph()
    patches = PatchOperator(weighting, normalize=normalize)(features, edge_index, pseudo)
    assert_close(patches, dense_patches(features, edge_index, weighting(pseudo), normalize))
    assert not patches[-1].any()


@pytest.mark.parametrize("normalize", [False, True])
def test_both_forms_give_one_convolution(normalize):
    layer = MoNetConv(CHANNELS, 5, dimensions=2, kernels=4, angular=[1], normalize=normalize)
    features, neighbors, pseudo = fixed_count()
    edge_index, edge_pseudo = as_edges(neighbors, pseudo)
    order = torch.randperm(len(edge_pseudo))
    assert_close(
        layer.double()(features, edge_index[:, order], edge_pseudo[order]),
        layer(features, neighbors, pseudo),
    )


def test_a_convolution_matches_patches_against_templates():
    layer = PatchConv(CHANNELS, 5, weighting=weighting, kernels=3).double()
    features, edge_index, pseudo = uneven_graph()
    patches = dense_patches(features, edge_index, weighting(pseudo))
    templates = layer.templates.weight.view(5, 3, CHANNELS)
    expected = torch.einsum("xjc,ojc->xo", patches, templates) + layer.templates.bias
    assert_close(layer(features, edge_index, pseudo), expected)


def test_a_graph_without_edges_gives_empty_patches():
    no_edges = torch.empty(2, 0, dtype=torch.long)
    patches = PatchOperator(weighting)(random(POINTS, CHANNELS), no_edges, random(0, 2))
    assert_close(patches, torch.zeros(POINTS, 3, CHANNELS, dtype=torch.float64))


def test_padding_does_not_spread_a_nan():
    features = random(3, CHANNELS)
    features[0] = torch.nan
    edge_index = torch.tensor([[1, 2, 2, 1], [1, 1, 1, 2]])
    assert PatchOperator(weighting)(features, edge_index, random(4, 2)).isfinite().all()


def test_mixing_the_two_forms_is_refused():
    features, neighbors, pseudo = fixed_count()
    with pytest.raises(ValueError, match=r"got \(11, 4\) with \(44, 2\)"):
        PatchOperator(weighting)(features, neighbors, pseudo.flatten(0, 1))


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("graph", [fixed_count, uneven_graph])
def test_gradients_agree_with_finite_differences(graph, normalize):
    layer = MoNetConv(CHANNELS, 2, dimensions=2, kernels=2, angular=[1], normalize=normalize)
    parameters = dict(layer.double().named_parameters())
    features, neighbors, pseudo = graph()

    def convolve(features, pseudo, *values):
        replaced = dict(zip(parameters, values, strict=True))
        return functional_call(layer, replaced, (features, neighbors, pseudo))

    inputs = features.requires_grad_(), pseudo.requires_grad_(), *parameters.values()
    assert gradcheck(convolve, inputs, fast_mode=True)


@pytest.mark.parametrize("rows", [POINTS, 1, 30])
def test_fixed_patches_equal_the_operator(rows):
    features, neighbors, pseudo = fixed_count(rows)
    patches = FixedPatches(neighbors, weighting(pseudo))
    assert_close(patches(features), PatchOperator(weighting)(features, neighbors, pseudo))
    assert gradcheck(patches, features.requires_grad_())

import pytest
import torch
from torch.testing import assert_close

from shapecorr.core import Coarsening, Graph


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def undirected(pairs, size, weights):
    edges = torch.as_tensor(pairs).T
    both = torch.cat([edges, edges.flip(0)], dim=1)
    return Graph(both, size, edge_weight=torch.as_tensor(weights).repeat(2))


def dense(graph):
    matrix = torch.zeros(graph.size, graph.size)
    return matrix.index_put(tuple(graph.edge_index), graph.edge_weight, accumulate=True)


def ragged():
    """Two components of 15 nodes with repeats and self-loops, and two isolated nodes."""
    pairs = torch.cat([torch.randint(15, (25, 2)), torch.randint(15, 30, (25, 2))])
    return undirected(pairs, 32, torch.rand(50))


def test_a_node_prefers_a_lonely_neighbour_to_a_heavier_edge():
    # 0 would gain 1.2 (1/2.2 + 1/11.2) = 0.65 with the hub 1, and 1 (1/2.2 + 1) = 1.45 with 2.
    graph = undirected([[0, 1], [0, 2], [1, 3]], 5, [1.2, 1.0, 10.0])
    assert Coarsening(graph).leaves.tolist() == [[0, 2], [1, 3], [4, -1]]
    assert Coarsening(graph, levels=2).leaves.tolist() == [[0, 2, 1, 3], [4, -1, -1, -1]]


@pytest.mark.parametrize("levels", [1, 3])
def test_clusters_partition_each_component_and_keep_all_weight(levels):
    graph = ragged()
    coarsening = Coarsening(graph, levels=levels, generator=torch.Generator().manual_seed(1))
    leaves = coarsening.leaves
    assert sorted(leaves[leaves >= 0].tolist()) == list(range(32))
    for cluster, members in enumerate(leaves):
        members = members[members >= 0]
        assert (coarsening.clusters[members] == cluster).all()
        assert len((members // 15).unique()) == 1
    merging = torch.nn.functional.one_hot(coarsening.clusters).float()
    assert_close(dense(coarsening.graph), merging.T @ dense(graph) @ merging)


@pytest.mark.parametrize("shape", [(32, 3), (2, 5, 32, 1)])
def test_pooling_ignores_the_padding(shape):
    coarsening = Coarsening(ragged(), levels=2)
    features = (-1 - torch.rand(shape)).requires_grad_()  # padding with zeros would win
    clusters = [features[..., members[members >= 0], :] for members in coarsening.leaves]
    largest = torch.stack([each.amax(dim=-2) for each in clusters], dim=-2)
    pooled = coarsening.max_pool(features)
    assert_close(pooled, largest)
    assert_close(
        *(torch.autograd.grad(each.square().sum(), features) for each in (pooled, largest))
    )
    means = torch.stack([each.mean(dim=-2) for each in clusters], dim=-2)
    assert_close(coarsening.mean_pool(features), means)


def test_features_of_another_graph_are_refused():
    with pytest.raises(ValueError, match="expected 32 nodes"):
        Coarsening(ragged()).max_pool(torch.zeros(31, 2))

"""Graphs from images, points and text, and the parts of a graph that training uses."""

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch.testing import assert_close

from shapecorr.graphs import neighbor_graphs
from shapecorr.graphs.bag_of_words import Vocabulary, own_words
from shapecorr.graphs.node_features import standardized
from shapecorr.graphs.node_networks import DCNN, GCN, MoNet
from shapecorr.graphs.superpixels import superpixels
from shapecorr.graphs.vicinity import undirected, vicinity
from shapecorr.graphs.word_embeddings import word_embeddings


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def pairs(graph):
    return set(map(tuple, graph.edge_index.T.tolist()))


@pytest.mark.parametrize("count", [75, 300])
def test_superpixels_partition_each_image_and_follow_its_strokes(count):
    images = torch.zeros(2, 28, 28)
    images[0, 5:20, 9:16], images[1] = 1, torch.rand(28, 28)
    split = superpixels(images, count)
    assert [len(regions.unique()) for regions in split.regions] == [count, count]
    assert (split.intensities[split.regions[0], 0] - images[0]).abs().mean() < 0.005
    regions = split.regions + count * torch.arange(2)[:, None, None]
    beside = torch.stack([regions[..., 1:], regions[..., :-1]]).flatten(1).T.tolist()
    assert set(map(tuple, beside)) <= pairs(split.graph)
    assert all(source // count == target // count for source, target in pairs(split.graph))


def test_nearest_neighbours_agree_with_all_distances(monkeypatch):
    monkeypatch.setattr(neighbor_graphs, "ROWS_AT_ONCE", 64)
    points = torch.nn.functional.normalize(torch.randn(200, 4))
    nearest = torch.cdist(points, points).topk(6, largest=False).indices.tolist()
    expected = {(node, other) for node, others in enumerate(nearest) for other in others}
    expected |= {pair[::-1] for pair in expected}
    assert pairs(neighbor_graphs.nearest_neighbor_graph(points, 5)) == expected
    assert pairs(neighbor_graphs.sparse_neighbor_graph(csr_array(points.numpy()), 5)) == expected
    approximate = pairs(neighbor_graphs.approximate_neighbor_graph(points, 5))
    assert len(approximate & expected) > 0.95 * len(approximate | expected)


def test_a_post_keeps_only_its_authors_own_words():
    post = "Newsgroups: cats\n\nAnn writes:\n> Quoted\nMy 2 Cats, a dog\n--\nSigned"
    assert own_words(post) == ["my", "cats", "dog"]


def test_bags_weigh_rare_words_more_and_drop_unknown_ones():
    vocabulary = Vocabulary.of([["the", "cat"], ["the"], ["the"]])
    bag = vocabulary.bags([vocabulary.encode(["the", "new", "cat", "the"])]).toarray()[0]
    expected = np.log([3, 2]) * np.log([4 / 3, 4])
    assert bag == pytest.approx(expected / np.linalg.norm(expected))


def test_words_that_keep_the_same_company_lie_together():
    random = np.random.default_rng(0)
    vectors = word_embeddings([random.integers(5, size=30) + 5 * (k % 2) for k in range(40)], 10)
    nearest = (vectors @ vectors.T).topk(5).indices
    assert (nearest // 5 == torch.arange(10)[:, None] // 5).all()


def test_an_edge_listed_again_counts_once():
    edges, weights = np.array([[0, 1], [1, 0], [0, 1], [2, 2]]), np.array([1.0, 3, 2, 6])
    adjacency = undirected(edges, weights, 3).toarray()
    assert (4 * adjacency).tolist() == [[0, 3, 0], [3, 0, 0], [0, 0, 6]]


def test_the_units_and_origins_of_a_users_columns_do_not_matter():
    features = np.random.default_rng(0).normal(size=(9, 3))
    features[2:, 2] = 0
    converted = features * [1000, 0.01, 7] + [2000, 0, 0]
    first, second = (standardized(csr_array(each)).toarray() for each in (features, converted))
    assert first == pytest.approx(second) and not first[2:, 2].any()


@pytest.mark.parametrize("kind", [GCN, MoNet, DCNN])
def test_a_vicinity_gives_the_scores_of_the_whole_graph(kind):
    random, centers = np.random.default_rng(0), np.array([3, 40])
    adjacency = undirected(random.integers(80, size=(100, 2)), random.random(100), 80)
    features = csr_array(random.random((80, 4)))
    part, whole = (vicinity(adjacency, features, each, "cpu") for each in (centers, np.arange(80)))
    network = kind(whole.features, 3).eval()
    assert part.graph.size < 60
    assert_close(network(part), network(whole)[centers])

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from scipy.spatial import KDTree

from shapecorr import Matcher, Shape
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.surface import Surface
from shapecorr.matching.filters.consensus import Consensus
from shapecorr.matching.filters.kernels import hop_kernels
from shapecorr.matching.filters.product_manifold import FILTERS, best_assignment, filtered, votes
from tests import shapes


def spoiled(truth, share, count):
    random = np.random.default_rng(0)
    return np.where(
        random.random(len(truth)) < share, random.integers(count, size=len(truth)), truth
    )


@pytest.mark.parametrize("seed", range(20))
def test_assignment_scores_as_high_as_a_dense_solver(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 40, 2)
    scores = random.random(shape).round(1 + seed % 3) * (random.random(shape) < 0.2)
    chosen = best_assignment(sparse.csr_array(scores))
    rows = np.flatnonzero(chosen >= 0)
    assert len(set(chosen[rows])) == len(rows)
    best = scores[optimize.linear_sum_assignment(scores, maximize=True)].sum()
    assert scores[rows, chosen[rows]].sum() == pytest.approx(best)


def test_votes_are_those_of_the_dense_product_manifold_filter():
    source, target = (Surface.of_mesh(*shapes.icosphere(size)) for size in (3, 4))
    ours, theirs = (hop_kernels(surface, 2).gaussian for surface in (source, target))
    noisy = np.random.default_rng(0).integers(-1, len(target), len(source))
    matrix = noisy[:, None] == np.arange(len(target))
    expected = ours.toarray() @ matrix @ theirs.toarray().T
    assert_allclose(votes(ours, theirs, noisy).toarray(), expected, atol=1e-6)


def test_a_round_minimises_the_dense_bayesian_cost():
    surface, hops = Surface.of_mesh(*shapes.icosphere(3)), 3
    count, graph = len(surface), surface.graph
    adjacency = sparse.csr_array((np.ones(len(graph.heads)), graph.heads, graph.offsets))
    distances = sparse.csgraph.shortest_path(adjacency).clip(max=hops + 1)
    kernels, noisy = hop_kernels(surface, hops), spoiled(np.arange(count), 0.6, count)
    nearness = hops + 1 - distances
    lengths = np.linalg.norm(nearness, axis=1, keepdims=True)
    assert_allclose(kernels.capped_distance.toarray(), nearness / lengths, atol=1e-6)

    costs = distances @ kernels.gaussian.toarray()[:, noisy].T
    chosen = best_assignment(votes(sparse.csr_array(nearness), kernels.gaussian, noisy))
    least = costs[optimize.linear_sum_assignment(costs)].sum()
    assert costs[np.arange(count), chosen].sum() == pytest.approx(least, rel=1e-6)


@pytest.mark.parametrize("name", FILTERS)
def test_a_noisy_map_between_poses_becomes_the_true_bijection(name):
    target, truth = shapes.shuffled(shapes.creature(1, 10))
    ends = Surface.of_mesh(*shapes.creature(0, 10)), Surface.of_mesh(*target)
    found = filtered(*ends, spoiled(truth, 0.3, len(truth)), name)
    assert_array_equal(np.sort(found), np.arange(len(truth)))
    assert (found == truth).mean() > 0.98


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("sizes", [(8, 12), (12, 8)])
def test_outliers_are_removed_between_unequal_counts(name, sizes):
    source, target = (Surface.of_mesh(*shapes.icosphere(size)) for size in sizes)
    truth = KDTree(target.points).query(source.points)[1]
    found = filtered(source, target, spoiled(truth, 0.3, len(target)), name)
    assert np.linalg.norm(target.points[found] - source.points, axis=1).max() < 0.25


def test_consensus_takes_a_limb_s_second_choices_if_its_first_lie_across_the_body():
    shape = Matcher().prepare(shapes.creature(resolution=20))
    surface = shape.cleaned.surface
    truth, tip = np.arange(len(surface)), shape.sampling.samples[0]
    reach = np.linalg.norm(surface.points - surface.points[tip], axis=1)
    lost, far = reach < 0.1, np.argsort(-reach)
    choices = np.column_stack([truth, truth])
    choices[lost, 0] = far[: lost.sum()]
    confidence = np.tile(np.log([0.8, 0.2]), (len(truth), 1))
    labels, _ = Consensus(surface, 512).labels(shape, shape.sampling.cell, choices, confidence)
    assert lost.sum() > 30
    assert_array_equal(labels, truth)


@pytest.mark.parametrize("resolution", [4, 8])
def test_consensus_leaves_the_right_labels_of_a_coarse_mesh(resolution):
    shape = Matcher().prepare(coarse := shapes.creature(resolution=resolution))
    mesh = clean(Shape(*coarse), split=False)
    cells = shape.sampling.cell[shape.cleaned.point_of_vertex[mesh.vertex_of_point]]
    truth = np.arange(len(cells))[:, None]
    labels, _ = Consensus(mesh.surface, 512).labels(shape, cells, truth, np.zeros(truth.shape))
    assert_array_equal(labels, truth[:, 0])

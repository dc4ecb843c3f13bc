import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from shapecorr.geometry.geodesics import (
    distances_between,
    distances_from,
    farthest_points,
    rounded_distances,
)
from shapecorr.geometry.graph import link, with_shortcuts
from shapecorr.geometry.surface import Surface
from tests import shapes

SURFACE = Surface.of_mesh(*shapes.creature(resolution=6))


@pytest.fixture(scope="module")
def all_pairs():
    offsets, heads, lengths = SURFACE.graph
    return sparse.csgraph.dijkstra(sparse.csr_array((lengths, heads, offsets)))


@pytest.mark.parametrize("count", [0, 1, 3, 4, 64, 150])
def test_distances_from_few_or_many_sources_are_dijkstras(all_pairs, count):
    sources = np.random.default_rng(count).integers(len(SURFACE), size=count)
    assert_allclose(distances_from(SURFACE.graph, sources), all_pairs[sources], rtol=1e-5)


def test_distances_between_pairs_are_dijkstras(all_pairs):
    starts, ends = np.random.default_rng(0).integers(len(SURFACE), size=(2, 300))
    ends[:5] = starts[:5]
    found = distances_between(SURFACE.graph, SURFACE.points, starts, ends)
    assert_allclose(found, all_pairs[starts, ends])


def test_another_component_is_infinitely_far():
    surface = Surface.of_mesh(*shapes.joined(shapes.cube(), shapes.moved(shapes.cube())))
    same = np.arange(16)[:, None] // 8 == np.arange(16) // 8
    assert_array_equal(np.isfinite(distances_from(surface.graph, np.arange(16))), same)
    across = distances_between(surface.graph, surface.points, np.array([0]), np.array([8]))
    assert across == np.inf


def test_each_sample_is_the_farthest_from_those_before(all_pairs):
    samples, cell = farthest_points(SURFACE.graph, 7, 40)
    reach = np.minimum.accumulate(all_pairs[samples])
    assert_array_equal(samples, [7, *reach.argmax(axis=1)[:-1]])
    assert_array_equal(cell, all_pairs[samples].argmin(axis=0))


def test_asking_for_too_many_samples_gives_every_point():
    assert_array_equal(np.sort(SURFACE.sample(10_000).samples), np.arange(len(SURFACE)))


def test_samples_do_not_depend_on_pose_or_order():
    mesh, new_index = shapes.shuffled(shapes.moved((SURFACE.points, SURFACE.faces)))
    samples = Surface.of_mesh(*mesh).sample(40).samples
    assert_array_equal(samples, new_index[SURFACE.sample(40).samples])


def test_shortcuts_bring_paths_nearer_to_great_circles():
    sphere = Surface.of_mesh(*shapes.icosphere(12))
    arcs = np.arccos((sphere.points[:3] @ sphere.points.T).clip(-1, 1))
    plain, straighter = (
        np.abs(distances_from(graph, np.arange(3)) - arcs).mean() / arcs.mean()
        for graph in (sphere.graph, with_shortcuts(sphere.graph, sphere.points))
    )
    assert straighter < 0.02 < plain < 0.1


def test_loops_and_repeated_links_are_ignored():
    graph = link(np.eye(3), np.array([[0, 1], [1, 0], [0, 1], [2, 2], [2, 1]]))
    assert_array_equal(graph.edges, [[0, 1], [1, 2]])
    assert_allclose(graph.lengths, [np.sqrt(2)] * 4)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_rounded_distances_are_near_dijkstras_in_any_unit(all_pairs, unit):
    graph = SURFACE.graph._replace(lengths=unit * SURFACE.graph.lengths)
    found = rounded_distances(graph, 150) / unit
    assert_allclose(found, all_pairs[:150], atol=all_pairs.max() / 5_000)


def test_rounded_distances_do_not_overflow_across_one_long_edge():
    along = np.r_[np.arange(40), 5_000 + np.arange(40.0)]
    points = np.pad(along[:, None], ((0, 0), (0, 2)))
    chain = link(points, np.column_stack([np.arange(79), np.arange(1, 80)]))
    assert_allclose(rounded_distances(chain, 80), np.abs(along[:, None] - along), rtol=0.1)

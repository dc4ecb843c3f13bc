import numpy as np
import pytest
from numpy.testing import assert_allclose

from shapecorr.geometry.closest_points import AABBTree, barycentric_coordinates, closest_points_near
from tests import shapes


def weight_grid(steps):
    """(g, 3), barycentric coordinates all over a triangle."""
    v, w = np.array(np.triu_indices(steps + 1)) / steps
    return np.stack([v, w - v, 1 - w], axis=1)


def gaps(triangles, weights, queries):
    return np.linalg.norm(np.einsum("qc,qci->qi", weights, triangles) - queries, axis=1)


@pytest.mark.parametrize("corners", [[0, 1, 2], [0, 1, 1], [0, 1, 0], [0, 0, 0]])
def test_no_point_of_a_triangle_is_closer(corners):
    random = np.random.default_rng(0)
    triangles, queries = random.normal(size=(200, 3, 3))[:, corners], random.normal(size=(200, 3))
    weights = barycentric_coordinates(triangles, queries)
    assert weights.min() >= 0
    assert_allclose(weights.sum(axis=1), 1)
    brute = np.linalg.norm(weight_grid(40) @ triangles - queries[:, None], axis=2).min(axis=1)
    assert (gaps(triangles, weights, queries) <= brute + 1e-9).all()


def test_the_walk_ends_where_a_search_of_every_face_does():
    vertices, faces = shapes.icosphere(4)
    random = np.random.default_rng(0)
    queries = random.normal(size=(100, 3))
    queries *= random.uniform(1, 2, (100, 1)) / np.linalg.norm(queries, axis=1, keepdims=True)
    starts = random.integers(len(vertices), size=100)
    found, weights = closest_points_near(vertices, faces, queries, starts)

    every = np.tile(vertices[faces], (100, 1, 1)), np.repeat(queries, len(faces), axis=0)
    brute = gaps(every[0], barycentric_coordinates(*every), every[1]).reshape(100, -1).min(axis=1)
    assert_allclose(gaps(vertices[faces[found]], weights, queries), brute, atol=1e-7)


@pytest.mark.parametrize("count", [1, 2, 3, 7, 64, 100])
def test_the_tree_finds_what_a_search_of_every_face_does(count):
    random = np.random.default_rng(count)
    triangles = random.normal(size=(count, 1, 3)) + random.normal(size=(count, 3, 3)) ** 3 / 9
    vertices = np.vstack([[[np.nan] * 3] * 3, *triangles])
    faces, queries = np.arange(len(vertices)).reshape(-1, 3), random.normal(size=(50, 3))
    tree = AABBTree(vertices, faces)
    found = np.linalg.norm(tree(queries).interpolate(vertices, faces) - queries, axis=1)

    every = np.tile(triangles, (50, 1, 1)), np.repeat(queries, count, axis=0)
    brute = gaps(every[0], barycentric_coordinates(*every), every[1]).reshape(50, -1).min(axis=1)
    assert_allclose(found, brute, atol=1e-7)
    assert tree(np.array([[0, np.nan, 0]])).faces.tolist() == [-1]


def test_the_walk_stays_on_the_sheet_that_it_starts_on():
    lower = shapes.plane(5)
    vertices, faces = shapes.joined(lower, (lower.vertices + np.array([0, 0, 0.1]), lower.faces))
    query = np.array([[0.8, 0.3, 0.09]])
    found, weights = closest_points_near(vertices, faces, query, np.array([0]))
    assert_allclose(weights[0] @ vertices[faces[found[0]]], [0.8, 0.3, 0])


def test_a_start_in_no_face_finds_nothing():
    vertices, faces = np.vstack([np.eye(3), [[5, 5, 5]]]), np.array([[0, 1, 2]])
    found, _ = closest_points_near(vertices, faces, np.zeros((2, 3)), np.array([3, 0]))
    assert found.tolist() == [-1, 0]

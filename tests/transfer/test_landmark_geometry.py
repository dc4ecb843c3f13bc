from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import procrustes
from scipy.spatial.transform import Rotation
from trimesh.triangles import closest_point

from shapecorr import Shape
from shapecorr.correspondence import of_vertex_map
from shapecorr.statistics.procrustes import alignment, is_mirrored, mean_shape
from shapecorr.transfer.anchors import Projector
from shapecorr.transfer.landmarks import Estimate, carry_landmarks, consensus, place_landmarks
from tests import shapes

NAN = [np.nan] * 3


def test_projection_is_that_of_trimesh_on_a_soup_of_unequal_triangles():
    vertices, faces = shapes.joined(shapes.creature(1, 4), shapes.moved(shapes.cube(), scale=2))
    soup = np.vstack([vertices[faces].reshape(-1, 3), [NAN] * 3])
    queries = np.random.default_rng(0).normal(scale=2, size=(30, 3))
    found = Projector(Shape(soup, np.arange(len(soup)).reshape(-1, 3)))(queries)
    for query, point in zip(queries, found.points, strict=True):
        each = closest_point(vertices[faces], np.tile(query, (len(faces), 1)))
        assert point == pytest.approx(each[np.linalg.norm(each - query, axis=1).argmin()])


def test_a_landmark_follows_its_corners_but_not_across_a_tear_or_a_hole():
    plane = Shape(*shapes.plane(11))
    anchors = Projector(plane)(np.array([[0.52, 0.51, 0.3], [0.12, 0.11, 0], [0.82, 0.81, 0], NAN]))
    images = 3 * plane.vertices
    images[2 * 11 + 1 : 2 * 11 + 3] += [0, 0, 2.5]
    images[8 * 11 + 8] = np.nan
    mapping = replace(of_vertex_map(np.arange(121)), points=images)
    expected = [[1.56, 1.53, 0], [0.3, 0.3, 0], NAN, NAN]
    np.testing.assert_allclose(carry_landmarks(plane, anchors, mapping).points, expected)


def test_a_landmark_that_is_drawn_to_the_rim_of_a_chip_is_doubtful():
    """The others lie at the template's own boundary, beside a pinhole, and in the open."""
    plane = Shape(*shapes.plane(41))
    marks = np.array([[0.5, 0.5, 0], [0, 0.5, 0], [0.2, 0.2, 0], [0.8, 0.8, 0]])
    gaps = np.linalg.norm(plane.vertices[plane.faces].mean(axis=1)[:, None] - marks, axis=2)
    chipped = Shape(plane.vertices, plane.faces[(gaps[:, 0] > 0.1) & (gaps[:, 2] > 0.015)])
    mapping = replace(of_vertex_map(np.arange(41**2)), points=plane.vertices)
    found = place_landmarks([(plane, Projector(plane)(marks), mapping)], chipped)
    assert found.estimate.doubtful.tolist() == [True, False, False, False]


def agreed(*estimates):
    ones = np.ones(len(estimates[0]))
    found, spread = consensus(
        [Estimate(np.array(e, float), ones, ones, ones < 0) for e in estimates]
    )
    return found.points, spread


def test_the_median_ignores_a_stray_and_a_missing_estimate():
    points, spread = agreed(
        [[1, 1, 1], [0, 0, 0], NAN, NAN],
        [[1, 1, 1], [2, 0, 0], [5, 5, 5], NAN],
        [[1, 1, 91], NAN, NAN, NAN],
    )
    np.testing.assert_allclose(points, [[1, 1, 1], [1, 0, 0], [5, 5, 5], NAN], atol=1e-6)
    np.testing.assert_allclose(spread, [30, 1, np.nan, np.nan], atol=1e-6)


def test_the_median_turns_with_the_specimen():
    estimates = np.random.default_rng(0).normal(size=(5, 4, 3))
    turn = Rotation.from_rotvec([0.3, 1, -0.5]).as_matrix()
    np.testing.assert_allclose(agreed(*estimates @ turn)[0], agreed(*estimates)[0] @ turn)


def test_the_mean_of_two_opposite_changes_is_the_shape_between():
    vertices, faces = shapes.creature(0, 4)
    change = 0.02 * np.sin(3 * vertices)
    one = shapes.moved((vertices + change, faces), 1, scale=1000).vertices
    other = shapes.moved((vertices - change, faces), 2).vertices * [1, -1, 1]
    assert [is_mirrored(each, vertices) for each in (one, other)] == [False, True]

    mean = mean_shape(lambda: [(one, False), (other, True)], vertices + change)
    assert procrustes(mean, vertices)[2] < 1e-3 * procrustes(vertices + change, vertices)[2]
    assert np.abs(alignment(other, mean, True)(other) - mean).max() < 0.05


def test_a_vertex_that_one_shape_lacks_comes_from_the_others():
    whole = shapes.creature(0, 4)
    first, second = shapes.moved(whole, 1).vertices, shapes.moved(whole, 2).vertices
    first[:50], second[40:70] = np.nan, np.nan
    expected = whole.vertices.copy()
    expected[40:50] = np.nan
    mean = mean_shape(lambda: [(first, False), (second, False)], whole.vertices)
    np.testing.assert_allclose(mean, expected, atol=1e-9)

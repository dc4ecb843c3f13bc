import numpy as np
import pytest

from shapecorr.evaluation.deformation import distortion, folded_share, principal_stretches
from tests.shapes import creature, moved, plane

VERTICES, FACES = plane(11)
UP = np.tile([0.0, 0, 1], (121, 1))


def test_a_sheet_that_is_turned_over_along_a_line_is_folded_but_not_distorted():
    points = VERTICES.copy()
    points[:, 0] = np.abs(points[:, 0] - 0.2)
    assert folded_share(FACES, points, UP) == pytest.approx(20)
    assert folded_share(FACES[:, ::-1], points, UP) == pytest.approx(20)
    assert distortion(VERTICES, FACES, points) == pytest.approx(0, abs=1e-9)


def test_unmatched_triangles_are_left_out():
    points = np.where(VERTICES[:, :1] < 0.55, np.abs(VERTICES - [0.2, 0, 0]), np.nan)
    assert folded_share(FACES, points, UP) == pytest.approx(40)
    assert np.isnan(folded_share(FACES, np.nan * points, UP))
    assert np.isnan(distortion(VERTICES, FACES, np.nan * points))


def test_the_stretches_of_a_linear_map_are_its_singular_values():
    shear = np.array([[1, 2, 0.5], [0, 1, -1], [0, 0, 0]])
    stretches = principal_stretches(VERTICES, FACES, VERTICES @ shear)
    np.testing.assert_allclose(stretches - np.linalg.svd(shear)[1][:2], 0, atol=1e-12)


def test_distortion_ignores_a_similarity_and_charges_for_a_collapse():
    body = creature(resolution=4)
    assert distortion(*body, 3 * moved(body, 1).vertices) == pytest.approx(0, abs=1e-9)
    assert distortion(VERTICES, FACES, VERTICES * [3, 1, 1]) == pytest.approx(50)
    assert distortion(VERTICES, FACES, 0 * VERTICES) == 100


def test_a_tear_counts_by_its_area_however_wide_it_is():
    torn = VERTICES + np.where(VERTICES[:, :1] > 0.55, [50, 0, 0], 0)
    assert distortion(VERTICES, FACES, torn) == pytest.approx(10 / 2)

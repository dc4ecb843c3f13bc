import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from shapecorr.geometry.procrustes import best_similarity, nearest_rotations

POINTS = np.random.default_rng(0).normal(size=(50, 3))
TURN = Rotation.from_rotvec([0.4, -2.0, 1.1]).as_matrix()


@pytest.mark.parametrize("points", [POINTS, POINTS * [1, 1, 0]], ids=["solid", "flat"])
def test_a_similarity_is_recovered(points):
    goals = 2.5 * points @ TURN.T + [7, -3, 1]
    found = best_similarity(points, goals)
    assert_allclose(found.rotation, TURN)
    assert found.scale == pytest.approx(2.5)
    assert_allclose(found(points), goals)


@pytest.mark.parametrize("count", [20, 500])
@pytest.mark.parametrize("extent", [(1, 1, 1), (1, 1, 0), (1, 0.02, 0.01), (1e-20, 1e-20, 1e-20)])
def test_rotations_are_the_best_there_are_and_never_reflect(count, extent):
    x, y = np.random.default_rng(1).normal(size=(2, count, 10, 3))
    x *= extent
    covariances = y.mT @ x
    assert 0 in extent or (np.linalg.det(covariances) < 0).any()
    x /= max(extent)
    expected = [Rotation.align_vectors(b, a)[0].as_matrix() for a, b in zip(x, y, strict=True)]
    assert_allclose(nearest_rotations(covariances), expected, atol=1e-9)


def test_where_no_rotation_is_best_one_of_the_best_is_given():
    ties = [np.zeros((3, 3)), np.outer(POINTS[0], POINTS[1]), -TURN, TURN @ np.diag([2, 1, -1])]
    best = [0, np.prod(np.linalg.norm(POINTS[:2], axis=1)), 1, 2]
    rotations = nearest_rotations(covariances := np.stack([ties] * 50))
    assert_allclose(rotations @ rotations.mT - np.eye(3), 0, atol=1e-12)
    assert_allclose(np.linalg.det(rotations), 1)
    assert_allclose((rotations * covariances).sum(axis=(2, 3)), [best] * 50, atol=1e-12)


def test_bad_pairs_do_not_shrink_the_shape():
    assert best_similarity(POINTS, POINTS[::-1]).scale == pytest.approx(1)


def test_coincident_points_go_to_the_middle_of_their_goals():
    points = np.ones((50, 3))
    assert_allclose(best_similarity(points, POINTS)(points)[0], POINTS.mean(axis=0), atol=0.01)

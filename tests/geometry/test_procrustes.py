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


def test_rotations_are_the_best_there_are_and_never_reflect():
    x, y = np.random.default_rng(1).normal(size=(2, 20, 10, 3))
    covariances = y.mT @ x
    assert (np.linalg.det(covariances) < 0).any()
    expected = [Rotation.align_vectors(b, a)[0].as_matrix() for a, b in zip(x, y, strict=True)]
    assert_allclose(nearest_rotations(covariances), expected, atol=1e-9)


def test_bad_pairs_do_not_shrink_the_shape():
    assert best_similarity(POINTS, POINTS[::-1]).scale == pytest.approx(1)


def test_coincident_points_go_to_the_middle_of_their_goals():
    points = np.ones((50, 3))
    assert_allclose(best_similarity(points, POINTS)(points)[0], POINTS.mean(axis=0), atol=0.01)

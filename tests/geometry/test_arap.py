import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.transform import Rotation

from shapecorr.geometry.arap import ARAP
from shapecorr.geometry.surface import Surface
from tests import shapes

REST = Surface.of_mesh(*shapes.creature(0, 3))
pytestmark = pytest.mark.parametrize("banded", [False, True])


def test_one_held_point_and_one_similarity_place_the_whole_shape(banded):
    linear = 2 * Rotation.from_rotvec([0.3, -1, 0.5]).as_matrix()
    goals, held = REST.points @ linear.T + [1, 2, 3], np.eye(len(REST))[7]
    transforms = np.tile(linear, (len(REST), 1, 1))
    springs, forces = sparse.diags_array(held), held[:, None] * goals
    found = ARAP(REST, banded=banded).positions(transforms, 5, springs, forces)
    assert_allclose(found, goals, atol=1e-9)


def test_positions_minimise_the_energy_as_dense_least_squares_does(banded):
    random, identity = np.random.default_rng(0), np.eye(len(REST))
    rotations = Rotation.from_rotvec(random.normal(size=(len(REST), 3))).as_matrix()
    weights, goals = random.random((len(REST), 1)), random.normal(size=(len(REST), 3))
    tails, heads = REST.graph.tails, REST.graph.heads
    edges = np.einsum("eij,ej->ei", rotations[tails], REST.points[heads] - REST.points[tails])
    rows = np.vstack([identity[heads] - identity[tails], weights**0.5 * identity])
    expected = np.linalg.lstsq(rows, np.vstack([edges, weights**0.5 * goals]))[0]

    springs = sparse.diags_array(weights[:, 0])
    found = ARAP(REST, banded=banded).positions(rotations, 2, springs, weights * goals)
    assert_allclose(found, expected, atol=1e-9)

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapecorr import Shape
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.models.face import LIDS_AND_LIPS, face_model
from shapecorr.transfer.registration.face_pins import face_pins, landmarks
from tests import shapes

MASK, MARKS, _ = face_model()
TURN, METRES = Rotation.from_rotvec([2, -1, 0.5]), 0.001


def grinning(points):
    """A wider mouth with raised corners, turned and in other units."""
    near = np.exp(-((points[:, 1:2] - MARKS[12, 1]) ** 2) / 20**2 - points[:, :1] ** 2 / 45**2)
    pull = np.column_stack([0.3 * points[:, 0], 0.01 * points[:, 0] ** 2, 0 * points[:, 2]])
    return METRES * TURN.apply(points + near * pull) + 3


SCAN = Shape(grinning(MASK.vertices), MASK.faces)


def pins_for(vertex_map, given):
    mapping = placed(of_vertex_map(vertex_map), MASK, SCAN, "the map")
    return face_pins(clean(MASK), clean(SCAN), mapping, given)


def test_pins_follow_the_corners_of_a_grin_and_give_way_to_the_users():
    own = np.hstack([MARKS[:1], grinning(MARKS[:1])])
    pins = pins_for(np.arange(len(MASK.vertices)), own)
    misses = np.linalg.norm(grinning(pins[:, :3]) - pins[:, 3:], axis=1) / METRES
    assert misses.mean() < 1.5  # the corners move by 7 mm
    gaps = np.linalg.norm(pins[:, None, :3] - MARKS[LIDS_AND_LIPS], axis=2).min(axis=0)
    assert gaps[0] > 10 and gaps[6:].max() < 4


def test_a_map_that_lies_elsewhere_gets_no_pins():
    across = np.abs(MASK.vertices[:, None] * [-1, 1, 1] - MASK.vertices).sum(axis=2).argmin(axis=1)
    assert pins_for(across, np.empty((0, 6))).shape == (0, 6)


@pytest.mark.parametrize(
    "shape", [Shape(*shapes.creature(0, 3)), Shape(MASK.vertices, MASK.faces[:0])]
)
def test_other_shapes_and_clouds_show_no_face(shape):
    assert landmarks(clean(shape)) is None

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from shapecorr import Shape
from shapecorr.correspondence import of_vertex_map
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.matching.detail.face.finding import find_face
from shapecorr.matching.prepared import Prepared
from shapecorr.models.face import LIDS_AND_LIPS, face_model
from shapecorr.transfer.registration.face_pins import face_pins

MASK, MARKS, *_ = face_model()
TURN, METRES = Rotation.from_rotvec([2, -1, 0.5]), 0.001


def grinning(points):
    """A wider mouth with raised corners, turned and in other units."""
    near = np.exp(-((points[:, 1:2] - MARKS[12, 1]) ** 2) / 20**2 - points[:, :1] ** 2 / 45**2)
    pull = np.column_stack([0.3 * points[:, 0], 0.01 * points[:, 0] ** 2, 0 * points[:, 2]])
    return METRES * TURN.apply(points + near * pull) + 3


SCAN = Shape(grinning(MASK.vertices), MASK.faces)


def pins_for(scan, given=(), side=1):
    """With a map that knows of no grin."""
    places = METRES * TURN.apply(MASK.vertices * [side, 1, 1]) + 3
    mapping = replace(of_vertex_map(np.arange(len(places))), points=places)
    ends = clean(MASK), clean(scan)
    faces = [find_face(Prepared(each)) for each in ends]
    return face_pins(*ends, faces, mapping, np.reshape(given, (-1, 6)), is_precise=True)


def test_pins_follow_a_grin_leave_right_eyes_to_the_map_and_give_way_to_the_users():
    pins = pins_for(SCAN, np.hstack([MARKS[[18]], grinning(MARKS[[18]])]))
    misses = np.linalg.norm(grinning(pins[:, :3]) - pins[:, 3:], axis=1) / METRES
    assert misses.mean() < 1.5  # the corners move by 7 mm
    pinned = cdist(pins[:, :3], MARKS[LIDS_AND_LIPS]).min(axis=0) < 4
    assert pinned[13:16].all() and not pinned[18] and not pinned[:12].any()


def test_the_rim_of_a_hole_gets_no_pin():
    kept = np.linalg.norm(MASK.vertices - MARKS[13], axis=1) > 3
    pins = pins_for(Shape(SCAN.vertices, SCAN.faces[kept[SCAN.faces].all(axis=1)]))
    assert len(pins) > 4 and cdist(pins[:, :3], MARKS[[13]]).min() > 4


def test_a_map_that_lies_elsewhere_gets_no_pins():
    assert pins_for(SCAN, side=-1).shape == (0, 6)

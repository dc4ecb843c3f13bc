import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from shapecorr import Matcher, Shape
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.matching.detail.face.finding import find_face
from shapecorr.matching.detail.face.parts import Role
from shapecorr.matching.prepared import Prepared
from tests import heads, shapes

TURN = Rotation.from_rotvec([2, -1, 0.5])
DRESSED = heads.Head(*heads.PARTS)


def test_a_small_face_on_a_large_body_is_found_and_its_parts_are_told_apart():
    trunk = heads.BALL.vertices * [220, 600, 130] + [0, -660, -80]
    vertices = TURN.apply(np.vstack([DRESSED.vertices, trunk])) / 25.4
    faces = np.vstack([DRESSED.faces, heads.BALL.faces + len(DRESSED.vertices)])
    face = find_face(Prepared(clean(Shape(vertices, faces))))
    found = TURN.inv().apply(25.4 * face.frame.inverse()(face.landmarks))
    assert np.linalg.norm(found - heads.MARKS, axis=1).mean() < 1.5
    roles = [Role.SKIN, Role.LEFT_EYE, Role.RIGHT_EYE, Role.UPPER_JAW, Role.LOWER_JAW, Role.WORN]
    assert [{*face.roles[rows]} for rows in DRESSED.rows.values()] == [{each} for each in roles]


def test_an_excluded_part_is_no_part_of_the_face():
    shape = Shape(DRESSED.vertices, DRESSED.faces)
    shape.part_names, shape.ignored_parts = tuple(DRESSED.rows), frozenset(["lower teeth"])
    shape.vertex_parts = np.repeat(range(6), [*map(len, DRESSED.rows.values())])
    assert Role.LOWER_JAW not in find_face(Prepared(clean(shape))).roles


@pytest.mark.parametrize("shape", [Shape(*shapes.creature(0, 3)), Shape(heads.MASK.vertices)])
def test_other_shapes_and_clouds_show_no_face(shape):
    assert find_face(Prepared(clean(shape))) is None


@pytest.mark.parametrize("side", [1, -1])
def test_a_match_keeps_lips_and_parts_to_their_own_and_the_skin_off_the_glasses(side):
    def talking(points):
        return heads.wide_eyed(points + 0.6 * heads.morphs(DRESSED)["jaw"]) * [side, 1, 1]

    source, target = heads.bare(), heads.Head(*heads.PARTS, warp=talking)
    mirror = "no" if side > 0 else "yes"
    found = Matcher(method="rigid").match(source.shape, target.shape, mirror=mirror)
    front = np.linalg.norm(source.vertices, axis=1) < 70
    for name, rows in source.rows.items():
        assert np.isin(found.vertex_map[rows[front[rows]]], target.rows[name]).all(), name
    lips = np.flatnonzero((np.abs(heads.MASK.vertices[:, :2] - [0, heads.MOUTH]) < [15, 6]).all(1))
    assert (heads.LOWER_LIP[found.vertex_map[lips]] == heads.LOWER_LIP[lips]).all()
    errors = np.linalg.norm(found.points - target.vertices[: len(front)], axis=1)
    assert errors[lips].mean() < 2

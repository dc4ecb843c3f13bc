import numpy as np
import pytest

from shapecorr import Shape
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.triangles import face_areas
from tests import shapes

SHEET = shapes.plane(41)


def kept(vertices, faces):
    return clean(Shape(*shapes.moved((vertices, faces))), split=False).own_point >= 0


def raised(height):
    """The sheet, with its middle drawn up into a pillar."""
    inside = np.abs(SHEET.vertices[:, :2] - 0.5).max(axis=1) < 0.11
    return SHEET.vertices + np.outer(inside, [0, 0, height]), inside


@pytest.mark.parametrize("width", [3, 20])
def test_a_loose_floor_is_set_aside_and_does_not_count_in_the_size(width):
    creature = shapes.creature(0, 6)
    ground = width * (SHEET.vertices - [0.5, 0.5, 0]) + [0, 0, creature.vertices[:, 2].min()]
    cleaned = clean(Shape(*shapes.joined(creature, (ground, SHEET.faces))), split=False)
    assert np.flatnonzero(cleaned.own_point >= 0).tolist() == [*range(len(creature.vertices))]
    assert cleaned.scale == pytest.approx(np.sqrt(face_areas(*creature).sum()))


def test_a_floor_that_is_joined_to_the_object_is_set_aside():
    vertices, pillar = raised(0.6)
    found = kept(vertices, SHEET.faces)
    assert found[pillar].all()
    assert not found[np.abs(vertices[:, :2] - 0.5).max(axis=1) > 0.13].any()


def test_the_ground_of_a_relief_and_the_flat_side_of_a_folded_sheet_are_no_floors():
    assert kept(raised(0.04)[0], SHEET.faces).all()
    x, y, _ = SHEET.vertices.T
    assert kept(np.column_stack([x.clip(max=0.6), y, (x - 0.6).clip(0)]), SHEET.faces).all()

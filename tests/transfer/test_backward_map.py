from dataclasses import replace

import numpy as np
import pytest

from shapecorr import InputError, Shape, ShapecorrWarning
from shapecorr.correspondence import of_vertex_map
from shapecorr.workflows.backward_map import backward_map
from tests import shapes
from tests.textures import closest_map


def test_the_inverse_of_a_stretch_is_a_shrink(tmp_path):
    coarse, fine = shapes.plane(5), shapes.plane(12)
    paths = (
        shapes.write_ply(tmp_path / "a.ply", *coarse),
        shapes.write_ply(tmp_path / "b.ply", *fine),
    )
    small = Shape(coarse.vertices * [0.5, 0.2, 1], coarse.faces)
    forward = replace(closest_map(*paths), source_fingerprint=small.fingerprint)
    back = backward_map(small, Shape(*fine), forward)
    assert back.points == pytest.approx(fine.vertices * [0.5, 0.2, 1])


@pytest.mark.filterwarnings("ignore:the map is unreliable")
def test_the_inverse_keeps_to_its_own_side_of_a_thin_gap():
    # In space, the upper sheet lands nearer to most of the lower one than its own source does.
    lower, upper, up = shapes.plane(5), shapes.plane(9), np.eye(3)[2]
    target = shapes.joined(shapes.plane(9), (upper.vertices + 1e-3 * up, upper.faces))
    source = shapes.joined(lower, (upper.vertices + 5 * up, upper.faces))
    vertex_map = np.r_[np.arange(81).reshape(9, 9)[::2, ::2].ravel(), 81 + np.arange(81)]
    back = backward_map(Shape(*source), Shape(*target), of_vertex_map(vertex_map))
    assert back.points[:81] == pytest.approx(upper.vertices)


def test_the_inverse_of_a_part_leaves_the_rest_unmatched():
    whole = shapes.plane(21)
    part = Shape(*shapes.plane(11))
    corner = np.arange(21**2).reshape(21, 21)[:11, :11].ravel()
    back = backward_map(part, Shape(*whole), of_vertex_map(corner))
    assert back.vertex_map[corner].tolist() == list(range(121))
    assert (back.vertex_map[whole.vertices.max(axis=1) > 0.62] == -1).all()


def test_a_text_map_between_equal_counts_is_read_by_its_name(tmp_path):
    mesh = shapes.icosphere(2)
    other, forward = shapes.shuffled(mesh)
    a, b, back = Shape(*mesh, name="a.ply"), Shape(*other, name="b.ply"), np.argsort(forward)
    for name, rows in ("a__b.txt", forward), ("b__a.txt", back), ("map.txt", forward):
        np.savetxt(tmp_path / name, rows, "%d")
    for name in "a__b.txt", "b__a.txt":
        assert backward_map(a, b, tmp_path / name).vertex_map.tolist() == back.tolist()
    with pytest.warns(ShapecorrWarning, match="taken to run from a.ply to b.ply"):
        assert backward_map(a, b, tmp_path / "map.txt").vertex_map.tolist() == back.tolist()


def test_pins_have_the_sources_point_first(tmp_path):
    a, b = (
        Shape(*shapes.icosphere(3), name="a"),
        Shape(*shapes.moved(shapes.icosphere(3)), name="b"),
    )
    pins = np.hstack([a.vertices[:1], b.vertices[:1] + 100])
    with pytest.raises(InputError, match="off the surface of b"):
        backward_map(a, b, None, pins=pins, method="pins")
    pins = np.hstack([a.vertices[:1] + 100, b.vertices[:1]])
    np.savetxt(tmp_path / "pairs.csv", pins, delimiter=",")
    with pytest.raises(InputError, match=r"pairs\.csv: pin 1 .* off the surface of a"):
        backward_map(a, b, None, pins=tmp_path / "pairs.csv", method="pins")

import numpy as np
import pytest

from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import load


@pytest.fixture
def read(tmp_path):
    def write_and_load(text):
        path = tmp_path / "mesh.obj"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(path)

    return write_and_load


SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"


@pytest.mark.parametrize(
    "face",
    [
        "f 1 2 3 4",
        "f 1/4 2/3 3/2 4/1",
        "f 1//1 2//1 3//1 4//1",
        "f 1/1/1 2/1/1 3/1/1 4/1/1",
        "f 1// 2// 3// 4//",
        "f -4/-1 -3/-1 -2/-1 -1/-1",
        "f 1 2 \\\n 3 \\ \r\n4",
        "f 1 2 3 4 # 5/5",
        "f 1.0 2.0 3.000e+00 +4",
        "# from C:\\scans\\\nf 1 2 3 4",
        "mtllib C:\\scans\\\nf 1 2 3 4",
    ],
)
def test_every_way_to_write_a_quad(read, face):
    assert read(SQUARE + face).faces.tolist() == [[0, 1, 2], [0, 2, 3]]


def test_negative_indices_count_back_from_their_own_line(read):
    shape = read(SQUARE + "f -3 -2 -1\no second\nusemtl skin\nv 5 5 5\nf -1 -2 1\nl 1 2\n")
    assert shape.faces.tolist() == [[1, 2, 3], [4, 3, 0]]


def test_colours_weights_normals_and_names_are_passed_over(read):
    shape = read(b"o F\xe9mur\nv 1 2 3 .5 .5 .5\nvn 0 0 1\nvp 1 2\nv 4 \\\n5 6 1\n")
    assert shape.vertices.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_nan_as_windows_programs_print_it(read):
    assert np.isnan(read("v -nan(ind) 1.#QNAN0 -1.#IND00\n").vertices).all()


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("f 0 1 2", r"line 5 \('f 0 1 2'\).*numbered 1 to 4"),
        ("f 1 2 5", "line 5.*does not exist"),
        ("f 1 2 -5", "line 5.*does not exist"),
        ("f 1 \\\n2 3\n\nf 1 2", "line 8.*three corners"),
        ("f 1 2 3.5", "whole number"),
        ("f 1 2 99999999999999999999", "whole number"),
        ("f 1/1 2/2 3", "cut short"),
        ("vt 0 0\n", "cut short"),
        ("v 1 2", "three coordinates"),
        ("v 1 2 x", "'x' is not a number"),
        ("v 0,5 1 2", "decimal points"),
        ("v-1 0 0", "plain space"),
        ("v\N{NO-BREAK SPACE}1 0 0", "plain space"),
        ("surf 0 1 0 1 1 2 3 4", "NURBS"),
        ("\0" * 100, "zero bytes"),
    ],
)
def test_bad_lines_are_named(read, ending, message):
    with pytest.raises(InputError, match=message):
        read(SQUARE + ending)


@pytest.mark.parametrize("keyword", ["o", "g", "usemtl"])
def test_parts_are_named_by_whatever_divides_the_faces(tmp_path, keyword):
    vertices = "o scene\ng default\n" + "v 0 0 0\n" * 7
    faces = f"{keyword} left eye\nf 1 2 3 4\n{keyword} skin\nf 4 5 6\n"
    (tmp_path / "head.obj").write_text(vertices + faces)
    shape = load(tmp_path / "head.obj")
    assert shape.part_names == ("left eye", "skin")
    assert shape.vertex_parts.tolist() == [0, 0, 0, 0, 1, 1, -1]

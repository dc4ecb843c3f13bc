from itertools import chain

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shapecorr import InputError, load
from shapecorr.datasets.folders import meshes_in
from shapecorr.inputs import as_shape
from tests import shapes

pytestmark = pytest.mark.filterwarnings("error")

POINTS = [[0.5, -1, 2], [1.25, 2, 3], [4, 5, -6e-3]]
NORMALS = [[0, 0, 1], [0.6, 0.8, 0], [0, -1, 0]]
COLORS = [[255, 0, 0], [51, 102, 0], [0, 0, 204]]
INTENSITIES, INDICES, LABELS = [[-1200], [3], [40]], [[1], [2], [3]], [["a"], ["b"], ["c"]]


def lines(*blocks, between=" "):
    rows = (chain(*cells) for cells in zip(*blocks, strict=True))
    return "".join(between.join(map(str, row)) + "\n" for row in rows)


def loaded(folder, text, suffix=".xyz"):
    (path := folder / f"scan{suffix}").write_text(text)
    return load(path)


@pytest.mark.parametrize(
    "text",
    [
        lines(POINTS).rstrip(),
        lines(POINTS, between="\t").replace("\n", "\r\n\r\n"),
        lines(POINTS, between=", "),
        lines(POINTS, between=";").replace(".", ","),
        lines(POINTS).replace(".", ","),
        "3\n" + lines(POINTS),
        "1\n" + lines(POINTS[:1]) + "2\n" + lines(POINTS[1:]),
        "Left femur, scan 2 of 3\n\n# mm\n" + lines(POINTS),
        '"X (mm)","Y (mm)","Z (mm)"\n' + lines(POINTS, between=",") + ",,\n",
        "0,1,2\n" + lines(np.array(POINTS).tolist(), between=","),
        ",x,y,z\n" + lines(INDICES, POINTS, between=","),
        "z y x\n" + lines([row[::-1] for row in POINTS]),
        lines(INDICES, POINTS),
        "Version 1.0\n3\n" + lines(LABELS, POINTS),
        lines(POINTS, INTENSITIES),
        "x y z\n" + lines(POINTS, INTENSITIES),
    ],
)
def test_the_points_are_the_same_however_the_list_was_saved(tmp_path, text):
    shape = loaded(tmp_path, text)
    assert_array_equal(shape.vertices, POINTS)
    assert (len(shape.faces), shape.normals, shape.colors) == (0, None, None)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".xyz", lines(POINTS, NORMALS, COLORS)),
        (".XYZ", lines(POINTS, COLORS, INTENSITIES, NORMALS)),
        (".pts", "3\n" + lines(POINTS, INDICES, COLORS, NORMALS)),
        (".asc", "//X,Y,Z,R,G,B,Nx,Ny,Nz\n3\n" + lines(POINTS, COLORS, NORMALS, between=",")),
        (".xyz", "# nx ny nz x y z red green blue\n" + lines(NORMALS, POINTS, COLORS)),
    ],
)
def test_normals_and_colours_are_told_apart(tmp_path, suffix, text):
    shape = loaded(tmp_path, text, suffix)
    assert_array_equal(shape.vertices, POINTS)
    assert_allclose(shape.normals, NORMALS)
    assert_allclose(255 * shape.colors, COLORS, rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4\n" + lines(POINTS), "cut short: it announces 4 points, but 3 follow"),
        ("1 2 oops\n" + lines(POINTS), "line 1 .*'oops' is not a number"),
        (lines(POINTS) + "1 2\n", "line 4 .*expected 3 values"),
        (lines(POINTS) + "1\n", "line 4 .*three coordinates"),
        (lines(POINTS, between=",") + "1,,2\n", "line 4"),
        ("x y z r g b\n" + lines(POINTS), "names 6 columns"),
        ("version: 1\nn_points: 2\n{\n1 2\n3 4\n}\n", "three coordinates"),
        (lines(POINTS, between="\t") + "1,234.5\t2\t3\n", "holds a comma"),
    ],
)
def test_a_list_that_cannot_be_read_whole_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        loaded(tmp_path, text)


def test_a_point_that_a_spreadsheet_lacks_keeps_its_place(tmp_path):
    shape = loaded(tmp_path, "#N/A;1;2\n# a comment\n3;NA;4\n5;6;7\n")
    assert_array_equal(shape.vertices, [[np.nan, 1, 2], [3, np.nan, 4], [5, 6, 7]])


def test_clouds_keep_their_normals_in_every_format(tmp_path):
    header = "ply\nformat ascii 1.0\nelement vertex 3\n{}end_header\n"
    texts = {
        ".obj": lines([["v"]] * 3, POINTS) + lines([["vn"]] * 3, NORMALS),
        ".off": "NOFF\n3 0 0\n" + lines(POINTS, NORMALS),
    }
    for suffix, prefix in (".ply", "n"), (".PLY", "normal_"):
        fields = "".join(
            f"property float {kind}{axis}\n" for kind in ("", prefix) for axis in "xyz"
        )
        texts[suffix] = header.format(fields) + lines(POINTS, NORMALS)
    for suffix, text in texts.items():
        assert_allclose(loaded(tmp_path, text, suffix).normals, NORMALS)
    like_open3d = type("PointCloud", (), {"points": POINTS, "normals": NORMALS})
    assert_allclose(as_shape(like_open3d, "a").normals, NORMALS)


def test_landmark_lists_in_a_folder_are_no_specimens(tmp_path):
    shapes.write_ply(tmp_path / "a.ply", *shapes.cube())
    for name, count in ("a.pts", 50), ("template.pts", 5), ("b.xyz", 50):
        (tmp_path / name).write_text(lines(POINTS) * count)
    assert [path.name for path in meshes_in(tmp_path)] == ["a.ply", "b.xyz"]

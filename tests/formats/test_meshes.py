import re
from pathlib import Path

import numpy as np
import pytest

from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import MESH_SUFFIXES, load

pytestmark = pytest.mark.filterwarnings("error")

# The last three are a duplicate, a NaN and an unreferenced vertex.
VERTICES = [[0, 0, 0], [1.5, 0, 0], [1, 1, -2e-3], [0, 0, 0], [np.nan, 1, 2], [9, 9, 9]]
POLYGONS = [[3, 2, 1, 0], [4, 1, 2]]
TRIANGLES = [[3, 2, 1], [3, 1, 0], [4, 1, 2]]
TEXT_SUFFIXES = [".obj", ".off", ".ply"]


def as_text(suffix, vertices=VERTICES, polygons=POLYGONS):
    if suffix == ".obj":
        header = "# NOTE\n"
        rows = [["v", *vertex] for vertex in vertices]
        rows += [["f", *(corner + 1 for corner in polygon)] for polygon in polygons]
    else:
        header = {
            ".off": f"OFF\n# NOTE\n{len(vertices)} {len(polygons)} 0\n",
            ".ply": f"ply\nformat ascii 1.0\ncomment NOTE\nelement vertex {len(vertices)}\n"
            "property double x\nproperty double y\nproperty double z\n"
            f"element face {len(polygons)}\nproperty list uchar int vertex_indices\nend_header\n",
        }[suffix]
        rows = vertices + [[len(polygon), *polygon] for polygon in polygons]
    return (header + "".join(" ".join(map(str, row)) + "\n" for row in rows)).encode()


HABITS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "blank lines and indents": lambda text: b"\n" + text.replace(b"\n", b" \n\n  "),
    "no final newline": lambda text: text.rstrip(),
    "latin-1 comment": lambda text: text.replace(b"NOTE", b"f\xe9mur \x85 v 1 2 3"),
}


@pytest.mark.parametrize("suffix", TEXT_SUFFIXES)
@pytest.mark.parametrize("habit", HABITS)
def test_vertices_stay_as_written_however_the_file_was_saved(tmp_path, suffix, habit):
    path = tmp_path / f"MESH{suffix.upper()}"
    path.write_bytes(HABITS[habit](as_text(suffix)))
    shape = load(path)
    np.testing.assert_array_equal(shape.vertices, VERTICES)
    assert shape.faces.tolist() == TRIANGLES


def test_the_name_is_the_path_as_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mesh.off").write_bytes(as_text(".off"))
    assert load("./mesh.off").name == "./mesh.off"


@pytest.mark.parametrize("suffix", MESH_SUFFIXES)
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "git lfs pull"),
        (b"<!DOCTYPE html>\n<p>Not found</p>\n", "is not in .* format"),
        (bytes(range(256)), "export it again"),
    ],
)
def test_what_is_not_a_mesh_is_refused_by_name(tmp_path, suffix, data, cause):
    path = tmp_path / f"mesh{suffix}"
    path.write_bytes(data)
    with pytest.raises(InputError, match=f"^{re.escape(str(path))}: .*{cause}"):
        load(path)


def test_unusable_paths_are_explained(tmp_path):
    (tmp_path / "mesh.txt").write_bytes(b"0 0 0")
    for name, cause in ("absent.ply", "no such file"), (".", "folder"), ("mesh.txt", r"\.ply"):
        with pytest.raises(InputError, match=cause):
            load(tmp_path / name)


def test_an_unreadable_file_is_explained(tmp_path, monkeypatch):
    def refuse(path, mode):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "mesh.ply").touch()
    monkeypatch.setattr(Path, "open", refuse)
    with pytest.raises(InputError, match="Permission denied"):
        load(tmp_path / "mesh.ply")


@pytest.mark.parametrize("suffix", TEXT_SUFFIXES)
def test_any_polygon_mesh_survives_a_round_trip(tmp_path, suffix):
    dice, path = np.random.default_rng(0), tmp_path / f"mesh{suffix}"
    extremes = [[np.inf, -np.inf, np.nan], [5e-324, -0.0, np.finfo(float).max]]
    for count in range(12):
        vertices = [*extremes, *np.frombuffer(dice.bytes(24 * count)).reshape(-1, 3).tolist()]
        sizes = dice.integers(3, 7, count % 5)
        polygons = [dice.integers(len(vertices), size=size).tolist() for size in sizes]
        path.write_bytes(as_text(suffix, vertices, polygons))
        shape = load(path)
        np.testing.assert_array_equal(shape.vertices, vertices)
        fans = [[p[0], p[i], p[i + 1]] for p in polygons for i in range(1, len(p) - 1)]
        assert shape.faces.tolist() == fans

import json

import numpy as np
import pytest
import trimesh
from typer.testing import CliRunner

from shapecorr import info
from shapecorr.cli import app
from tests.shapes import cube, cylinder, icosphere, joined, plane, write_ply

VERTICES, FACES = SPHERE = icosphere(4)  # 162 vertices, 320 triangles


def problems(shape):
    return {problem.kind: problem.count for problem in info(shape).problems}


def with_vertex(position, *faces):
    return np.vstack([VERTICES, position]), np.vstack([FACES, *faces])


def test_a_sound_box():
    found = info(trimesh.creation.box([1, 2, 3]))
    assert (found.vertices, found.triangles, found.extent) == (8, 12, (1, 2, 3))
    assert (found.area, found.components, found.closed) == (pytest.approx(22), 1, True)
    assert found.problems == () and found.refusal is None


@pytest.mark.parametrize(
    ("mesh", "expected"),
    [
        (SPHERE, {}),
        (cylinder(12, 5), {"holes": 2}),
        (with_vertex([np.nan, 0, 0]), {"invalid_vertices": 1}),
        (with_vertex([0, 0, 5]), {"unreferenced_vertices": 1}),
        ((VERTICES[FACES.ravel()], np.arange(960).reshape(-1, 3)), {"seams": 960 - 162}),
        ((VERTICES, np.vstack([FACES, [3, 3, 4]])), {"zero_area_faces": 1}),
        ((VERTICES, np.vstack([FACES, FACES[:2, ::-1]])), {"duplicate_faces": 2}),
        ((VERTICES, FACES[:, ::-1]), {"inward_winding": 320}),
        ((VERTICES, np.vstack([FACES[:7, ::-1], FACES[7:]])), {"mixed_winding": 7}),
        (joined(SPHERE, (cube().vertices / 50 + 3, cube().faces)), {"debris": 12}),
        (joined(SPHERE, (VERTICES / 2, FACES)), {"debris": 320}),
        (joined(cube(), (cube().vertices + 1, cube().faces)), {"duplicate_vertices": 1}),
        ((VERTICES + 1e4, FACES), {"far_from_origin": 1}),
        (np.vstack([icosphere(8).vertices, [9, 0, 0]]), {"stray_points": 1}),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else "shape",
)
def test_each_fault_is_counted_and_no_other(mesh, expected):
    assert problems(mesh) == expected


def test_a_fin_is_non_manifold_and_opens_no_hole():
    fin = with_vertex(1.2 * VERTICES[FACES[0, 0]], [*FACES[0, :2], 162])
    found = problems(fin)
    assert found["non_manifold_edges"] == 1 and "holes" not in found
    assert not info(fin).closed


def test_holes_that_share_a_vertex_count_as_two():
    vertices, faces = plane(7)
    around = np.flatnonzero((faces == 24).any(axis=1))
    assert problems((vertices, np.delete(faces, around[[0, -1]], axis=0)))["holes"] == 1 + 2


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (VERTICES[:20], "too few points"),
        ((VERTICES * [1, 0, 0], FACES), "no extent"),
        ((VERTICES * 0, FACES), "no extent"),
        ((VERTICES * np.nan, FACES), "too few points"),
    ],
)
def test_a_shape_unfit_to_match_is_still_described(tmp_path, shape, cause):
    path = write_ply(tmp_path / "a.ply", *(shape if isinstance(shape, tuple) else [shape]))
    ran = CliRunner().invoke(app, ["info", str(path), "--json"])
    assert (ran.exit_code, ran.stderr) == (0, "")
    assert cause in json.loads(ran.stdout)["refusal"]


def test_the_command(tmp_path):
    path = write_ply(tmp_path / "cup.ply", VERTICES, FACES[1:])
    ran = CliRunner().invoke(app, ["info", str(path)])
    assert ran.exit_code == 0
    assert "triangles   319\n" in ran.stdout and "1 hole or open border\n" in ran.stdout

    path.write_bytes(path.read_bytes()[:-5])
    ran = CliRunner().invoke(app, ["info", str(path)])
    assert (ran.exit_code, ran.stdout, ran.stderr.count("\n")) == (2, "", 1)
    assert "cup.ply: is cut short" in ran.stderr

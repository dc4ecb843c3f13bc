import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from typer.testing import CliRunner

from shapecorr import load
from shapecorr.cli import app
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.formats.meshes.writing import write_mesh
from tests import shapes, textures

TUBE = shapes.cylinder(16, 9)
VASE = shapes.moved((TUBE.vertices * [1.2, 0.9, 1], TUBE.faces), scale=2)


@pytest.fixture(autouse=True)
def quad_template_and_scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = ["mtllib tube.mtl", "o tube"]
    for x, y, z in TUBE.vertices:
        lines += [
            f"v {x:.6f} {y:.6f} {z}",
            f"vt {x / 2 + 0.5:.3f} {z / 4}",
            f"vn {x:.4f} {y:.4f} 0",
        ]
    for index, (one, other) in enumerate(TUBE.faces.reshape(-1, 2, 3) + 1):
        lines += [f"g side{index}", "usemtl clay"] * (index % 64 == 0)
        lines.append("f " + " ".join(f"{c}/{c}/{c}" for c in (*one, other[2])))
    Path("tube.obj").write_text("\n".join(lines) + "\n")
    Path("tube.mtl").write_text("newmtl clay\nKd 1 0 0\n")
    shapes.write_ply("vase.ply", *VASE)
    of_vertex_map(np.arange(len(TUBE.vertices))).save("map.txt")


def run(arguments):
    return CliRunner().invoke(app, ["register", *shlex.split(arguments)], catch_exceptions=False)


def lines_of(path):
    return Path(path).read_text().splitlines()


def test_an_obj_keeps_all_but_its_positions_and_normals():
    result = run("tube.obj vase.ply --map map.txt -o out/fitted.obj")
    assert (result.exit_code, result.stderr) == (0, "")
    before, after = lines_of("tube.obj"), lines_of("out/fitted.obj")
    changed = {old.split()[0] for old, new in zip(before, after, strict=True) if old != new}
    assert changed == {"v", "vn"}
    assert lines_of("out/tube.mtl") == lines_of("tube.mtl")
    assert np.linalg.norm(load("out/fitted.obj").vertices - VASE.vertices, axis=1).mean() < 0.15
    normals = np.array([line.split()[1:] for line in after if line.startswith("vn")], float)
    assert (normals * trimesh.Trimesh(*VASE, process=False).vertex_normals).sum(1).min() > 0.98


def test_from_two_files_alone_to_a_fit():
    scan = shapes.moved(shapes.creature(0, 10), scale=1)
    shapes.write_ply("a.ply", *shapes.creature(0, 8))
    shapes.write_ply("b.ply", *scan)
    result = run("a.ply b.ply --method rigid")
    assert result.stdout.startswith("Wrote b_fitted.ply: 642 of 642 vertices lie on the scan.")
    fitted, truth = load("b_fitted.ply"), shapes.moved(shapes.creature(0, 8), scale=1)
    assert np.array_equal(fitted.faces, truth.faces)
    assert np.linalg.norm(fitted.vertices - truth.vertices, axis=1).mean() < 0.04


@pytest.mark.parametrize(("suffix", "holder"), [("obj", "png"), ("glb", "glb")])
def test_the_scan_s_texture_is_baked_where_the_fit_lies(suffix, holder):
    base, scan = shapes.icosphere(6), shapes.icosphere(17)
    points = scan.vertices * [1.1, 1, 0.9]
    uvs = textures.cube_map(*scan)[0]
    image = textures.paint(points[scan.faces], uvs, 512)
    textures.write_obj("scan.obj", points, scan.faces, uvs, [image])
    textures.write_obj("base.obj", *base, textures.cube_map(*base, turn=2)[0])
    nearest = (base.vertices @ scan.vertices.T).argmax(axis=1)
    of_vertex_map(nearest).save("map.txt")
    result = run(f"base.obj scan.obj --map map.txt --texture -o out/fit.{suffix}")
    assert (result.exit_code, result.stderr) == (0, "")
    assert f"out/fit_textured.{holder}" in result.stdout
    assert textures.color_errors(Path(f"out/fit_textured.{suffix}"))[0] < 0.015


def test_json_and_a_pins_file():
    goal = (VASE.vertices[40] + VASE.vertices[41]) / 2
    np.savetxt("pins.csv", [[*TUBE.vertices[40], *goal]], delimiter=",")
    facts = json.loads(run("tube.obj vase.ply --map map.txt --pins pins.csv --json").stdout)
    assert (facts["output"], facts["vertices"], facts["folded"]) == ("vase_fitted.obj", 144, 0)
    assert np.allclose(load("vase_fitted.obj").vertices[40], goal, atol=1e-4)


@pytest.mark.parametrize(("flag", "status"), [("", 0), ("--strict", 3)])
def test_a_fit_from_an_unreliable_map_is_written_with_a_warning(flag, status):
    mapping = placed(of_vertex_map(np.arange(144)), load("tube.obj"), load("vase.ply"), "")
    replace(mapping, method="rigid", reason="it is torn.").save("map.npz")
    result = run(f"tube.obj vase.ply --map map.npz -o fitted.off {flag}")
    assert result.exit_code == status
    assert result.stderr == "warning: the map is unreliable: it is torn.\n"
    assert len(load("fitted.off").vertices) == 144


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tube.obj missing.ply", "missing.ply: no such file"),
        ("tube.obj vase.ply -o tube.obj", "tube.obj: is also an input"),
        ("tube.obj vase.ply -o vase.ply", "vase.ply: is also an input"),
        ("tube.obj vase.ply -o fitted.stl", "fitted.stl: a mesh cannot be written"),
        ("tube.obj vase.ply --map short.txt -o out/a.obj", "short.txt: was made for other shapes"),
        ("tube.obj vase.ply --map map.txt --pins missing.csv", "missing.csv: cannot be read"),
        ("tube.obj vase.ply --map map.txt --texture", "vase.ply: has no texture to bake"),
        ("tube.obj cloud.obj --texture", "cloud.obj: is a point cloud"),
        ("tube.obj vase.ply --map map.txt --pins far.csv", "far.csv: pin 1 lies"),
    ],
)
def test_bad_input_ends_in_one_message_and_no_file(arguments, message):
    Path("short.txt").write_text("0\n1\n")
    Path("far.csv").write_text("90,0,0,0,0,0\n")
    np.savetxt("cloud.obj", load("vase.ply").vertices, fmt="v %g %g %g")
    files = sorted(Path().iterdir())
    result = run(arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"error: {message}")
    assert sorted(Path().iterdir()) == files


@pytest.mark.parametrize("output", ["fitted.obj", "fitted.ply"])
def test_the_fitted_mesh_names_the_frame_of_the_scan(output):
    write_mesh("vase.ply", *VASE, "RAS")
    assert run(f"tube.obj vase.ply --map map.txt -o {output}").exit_code == 0
    assert load(output).space == "RAS"

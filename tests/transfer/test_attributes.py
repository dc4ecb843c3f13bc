import shlex
from pathlib import Path

import numpy as np
import pytest
import trimesh
from typer.testing import CliRunner

from shapecorr import ShapecorrWarning, load, transfer_attributes
from shapecorr.cli import app
from shapecorr.correspondence import of_vertex_map
from tests import shapes
from tests.textures import closest_map

A, B = shapes.plane(6), shapes.plane(14)
X, Y = A.vertices[:, :2].T


@pytest.fixture(autouse=True)
def two_planes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shapes.write_ply("a.ply", *A)
    shapes.write_ply("b.ply", *B)
    closest_map("b.ply", "a.ply").save("map.npz")


def carried(data, **options):
    return transfer_attributes("a.ply", "b.ply", data=data, map="map.npz", **options)["values"]


def run(arguments):
    command = ["transfer", "attributes", *shlex.split(arguments)]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def test_linear_fields_of_any_shape_arrive_exactly():
    values = carried({"height": 2 * X - Y, "frames": A.vertices[:, :, None] * [1, 0.5]})
    assert values["height"] == pytest.approx(B.vertices @ [2, -1, 0])
    assert values["frames"] == pytest.approx(B.vertices[:, :, None] * [1, 0.5])


@pytest.mark.parametrize(
    ("name", "ends", "options"),
    [
        ("zone", (0, 10), {}),
        ("zone", (0.0, 10.0), {}),
        ("zone", (False, True), {}),
        ("scalar_Label", (0.0, 1.0), {}),
        ("zone", (0.25, 0.75), {"labels": "Zone"}),
    ],
)
def test_labels_are_never_blended(name, ends, options):
    values = carried({name: np.where(X > 0.5, ends[1], ends[0])}, **options)[name]
    assert values.tolist() == np.where(B.vertices[:, 0] > 0.5, ends[1], ends[0]).tolist()


def test_whole_numbers_blend_on_request():
    values = carried({"steps": np.rint(5 * X).astype(int)}, blend=["steps"])
    assert values["steps"] == pytest.approx(5 * B.vertices[:, 0])


def test_a_missing_value_stays_where_it_is():
    values = carried({"depth": np.where(X == 0, np.nan, 0.5)})["depth"]
    assert np.array_equal(values, np.where(B.vertices[:, 0] < 0.1, np.nan, 0.5), equal_nan=True)


def test_skin_weights_blend_joint_by_joint_whichever_column_holds_them():
    order = np.random.default_rng(0).random((len(X), 2)).argsort(axis=1)
    joints, weights = np.array([3, 7])[order], np.take_along_axis(np.c_[X, 1 - X], order, axis=1)
    carried({"joints": joints, "weights": weights}, output="once.ply")
    again = of_vertex_map(np.arange(len(B.vertices)))
    values = transfer_attributes("once.ply", "b.ply", map=again)["values"]
    for joint, expected in (3, B.vertices[:, 0]), (7, 1 - B.vertices[:, 0]):
        share = (values["weights"] * (values["joints"] == joint)).sum(axis=1)
        assert share == pytest.approx(expected)


def test_vertices_without_a_match_are_marked_and_a_cloud_gives_its_nearest_point():
    data = {"part": np.array([4, 9], np.uint8), "heat": [0.5, 1.5], "color": [[1.0, 0, 0]] * 2}
    with pytest.warns(ShapecorrWarning, match="1 vertices of the target have no match"):
        values = transfer_attributes(
            np.eye(3)[:2], np.eye(3), data=data, map=of_vertex_map(np.array([1, -1, 0]))
        )["values"]
    assert values["part"].tolist() == [9, -1, 4]
    assert np.array_equal(values["heat"], [1.5, np.nan, 0.5], equal_nan=True)
    assert values["color"].tolist() == [[255, 0, 0], [160] * 3, [255, 0, 0]]


@pytest.mark.parametrize("source", ["c.ply", "c.obj"])
def test_colours_as_trimesh_writes_and_reads_them(source):
    colors = np.rint(A.vertices * 250).astype(np.uint8)
    trimesh.Trimesh(*A, vertex_colors=colors, process=False).export(source)
    closest_map(source, "b.ply").save("forward.npz")
    result = run(f"{source} b.ply --map forward.npz")
    assert result.stdout == "Wrote b_attributes.ply: 196 of 196 vertices.\nColours: color\n"
    mesh = trimesh.load("b_attributes.ply", process=False)
    assert mesh.visual.vertex_colors[:, :3] == pytest.approx(B.vertices * 250, abs=0.51)
    assert load("b_attributes.ply").fingerprint == load("b.ply").fingerprint


def test_a_glb_holds_its_colours_in_linear_light():
    colors = np.tile(np.uint8([0, 55, 255]), (len(A.vertices), 1))
    trimesh.Trimesh(*A, vertex_colors=colors, process=False).export("c.glb")
    closest_map("c.glb", "b.ply").save("forward.npz")
    assert run("c.glb b.ply --map forward.npz").exit_code == 0
    assert (trimesh.load("b_attributes.ply").visual.vertex_colors == [0, 128, 255, 255]).all()


def test_files_of_data_in_and_an_npz_out():
    np.save("file.npy", np.c_[X, Y])
    np.savetxt("t.csv", np.c_[X, 7 * (Y > 0.5)], delimiter=",", header="Wall thickness,zone")
    assert run("a.ply b.ply --map map.npz --data file.npy --data t.csv -o o.npz").exit_code == 0
    with np.load("o.npz") as values:
        assert values["file"] == pytest.approx(B.vertices[:, :2])
        assert values["Wall_thickness"] == pytest.approx(B.vertices[:, 0])
        assert set(values["zone"]) == {0, 7}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "a.ply: has no colours"),
        ("--data absent.csv", "absent.csv: no such data file"),
        ("--data short.npy", "short.npy: 'short' has 35 rows, but a.ply has 36 vertices"),
        ("--data pickled.npy", "pickled.npy: is damaged, or holds Python objects"),
        ("--data heat.npz --data heat.npz", "heat.npz: there is already a 'heat'"),
        ("--data heat.npz --label cold", "attribute 'cold' is unknown"),
        ("--data heat.npz -o heat.npz", "heat.npz: is also an input"),
        ("--data heat.npz -o out.obj", "out.obj: attributes go in"),
    ],
)
def test_bad_input_ends_in_one_message_and_no_file(arguments, message):
    np.save("short.npy", X[1:])
    np.save("pickled.npy", X.astype(object))
    np.savez("heat.npz", heat=X)
    before = set(Path().iterdir())
    result = run(f"a.ply b.ply --map map.npz {arguments}")
    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith(f"error: {message}")
    assert set(Path().iterdir()) == before

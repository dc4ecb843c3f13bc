"""Lengths are in the creature's units: its body has radius 1, and sqrt(area) is about 5."""

import json
import shlex
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from shapecorr import InputError, Shape, load, register
from shapecorr.cli import app
from shapecorr.workflows.fitted_mesh import write_animation
from tests import scene_commands, shapes
from tests.player import Player
from tests.scenes import RandomScene

TEMPLATE = shapes.creature(0, 10)


@pytest.fixture(autouse=True)
def template(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shapes.write_ply("template.ply", *TEMPLATE)


def run(arguments):
    return CliRunner().invoke(app, ["register", *shlex.split(arguments)], catch_exceptions=False)


def error(path, truth):
    return np.linalg.norm(load(path).vertices - truth, axis=1).mean()


def shown(folder):
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def copy_at(path, seed):
    """The template in another frame, which is quick to match."""
    shapes.write_ply(path, *(scan := shapes.moved(TEMPLATE, seed)))
    return scan.vertices


def test_each_scan_is_fitted_once_and_a_broken_one_costs_only_itself():
    truth = {name: copy_at(f"scans/{name}.ply", seed) for seed, name in enumerate("abc")}
    Path("scans/broken.ply").write_text("ply\n")
    result = run("template.ply scans --workers 1")
    assert (result.exit_code, shown("fitted")) == (1, ["a.ply", "b.ply", "c.ply"])
    assert "broken.ply" in result.stderr

    truth["b"] = copy_at("scans/b.ply", 7)
    for gone in "c", "broken":
        Path(f"scans/{gone}.ply").unlink()
    rows = json.loads(run("template.ply scans --json").stdout)["scans"]
    assert [row["resumed"] for row in rows] == [True, False]
    assert shown("fitted") == ["a.ply", "b.ply"]
    assert max(error(f"fitted/{name}.ply", truth[name]) for name in "ab") < 0.01

    Path("fitted/a.ply").write_text("my own work")
    with pytest.raises(InputError, match=r"a\.ply: is not as shapecorr wrote it"):
        register("template.ply", "scans")


def test_a_run_in_which_every_scan_fails_leaves_the_earlier_fits():
    copy_at("scans/a.ply", 0)
    register("template.ply", "scans")
    Path("scans/a.ply").write_text("ply\n")
    assert register("template.ply", "scans").scans[0].error
    assert shown("fitted") == ["a.ply"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("scans -o scans", "holds the scans"),
        ("scans -o fit.ply", "Name a folder"),
        ("scans --pins pins.csv", "--pins belongs to one scan"),
        ("scans --sequence --workers 2", "Drop --workers"),
        ("scans --sequence --fps 0", "fps must be"),
        ("scans/a.ply --sequence", "is no folder"),
    ],
)
def test_what_makes_no_sense_for_a_folder_is_refused(arguments, cause):
    copy_at("scans/a.ply", 0)
    result = run(f"template.ply {arguments}")
    assert (result.exit_code, cause in result.stderr) == (2, True)


def film_a_ball(turns):
    """A ball shows how far it has turned only by its paint. Returns the true last vertices."""
    Path("frames").mkdir(exist_ok=True)
    template = shapes.icosphere(8)
    shapes.write_ply("template.ply", *template)
    for number, degrees in turns.items():
        vertices, faces = shapes.icosphere(16 + number % 3)
        vertices = Rotation.random(rng=number).apply(vertices)
        turn = Rotation.from_euler("z", degrees, degrees=True)
        paint = turn.inv().apply(vertices) @ np.random.default_rng(0).normal(0, 4, (3, 12))
        colors = (128 + 30 * np.sin(paint).reshape(-1, 3, 4).sum(axis=2)).astype(np.uint8)
        mesh = trimesh.Trimesh(vertices, faces, vertex_colors=colors, process=False)
        mesh.export(f"frames/{number}.ply")
    return turn.apply(template.vertices)


@pytest.mark.filterwarnings("ignore::shapecorr.ShapecorrWarning")
def test_the_paint_of_the_first_frame_is_followed_and_a_run_goes_on_where_it_stopped():
    film_a_ball({8: 0, 9: 7})
    first = load("frames/8.ply").vertices
    np.savetxt("map.txt", (load("template.ply").vertices @ first.T).argmax(axis=1), "%d")
    register("template.ply", "frames", sequence=True, map="map.txt")
    truth = film_a_ball({10: 14, 11: 21})
    result = register("template.ply", "frames", sequence=True, map="map.txt")
    assert [row.resumed for row in result.scans] == [True, True, False, False]
    turned = load("fitted/8.ply").vertices @ Rotation.from_euler("z", -21, True).as_matrix()
    assert error("fitted/8.ply", truth) > 0.25
    assert error("fitted/11.ply", turned) < 0.02


def test_a_sequence_survives_a_broken_frame_a_stranger_and_a_jump():
    bent, truth = shapes.creature(1, 10).vertices, {1: copy_at("frames/1.ply", 0)}
    Path("frames/2.ply").write_text("ply\n")
    shapes.write_ply("frames/3.ply", *shapes.moved(shapes.cylinder(16, 9), 0))
    shapes.write_ply("frames/4.ply", *shapes.moved(shapes.creature(1, 14), 5))
    truth[4] = shapes.moved((bent, None), 5).vertices

    result = run("template.ply frames --sequence --fps 2 -o out")
    assert result.exit_code == 1
    assert "error: frames/2.ply" in result.stderr.replace("\\", "/")
    assert "3.ply is unreliable" in result.stderr
    assert error("out/4.ply", truth[4]) < 0.3  # the scans are 3.7 times the size
    player = Player("out/sequence.glb")
    for number in 1, 3, 4:
        played = player.vertices(0, (number - 1) / 2)
        assert played == pytest.approx(load(f"out/{number}.ply").vertices, abs=1e-5)


def test_a_template_among_the_frames_counts_only_if_it_is_numbered_like_them():
    copy_at("frames/f1.ply", 0), copy_at("frames/base.ply", 1)
    Path("frames/f0.ply").write_text("ply\n")
    rows = register("frames/base.ply", "frames", sequence=True).scans
    assert [(row.scan.stem, bool(row.error)) for row in rows] == [("f0", True), ("f1", False)]
    Path("frames/base.ply").unlink()
    assert len(register("frames/f1.ply", "frames", sequence=True).scans) == 2


@pytest.mark.filterwarnings("ignore::shapecorr.ShapecorrWarning")
@pytest.mark.parametrize("seed", range(4))
def test_any_scene_plays_its_frames_with_its_own_materials(seed):
    RandomScene(seed).save("in.glb")
    scene_commands.sequence("in.glb", "out.glb")
    before, after, player = load("in.glb"), load("out.glb"), Player("out.glb")
    for time, place in enumerate(scene_commands.PATH):
        expected = scene_commands.on_scan(before.vertices, place)[before.faces]
        assert player.vertices(0, time)[after.faces] == pytest.approx(expected, abs=1e-4)
    assert len(player.json["materials"]) == len(Player("in.glb").json["materials"])


def test_normals_turn_with_the_frames_which_do_not_pile_up_in_memory():
    ball, turn = Shape(*shapes.icosphere(10)), Rotation.from_euler("x", 90, degrees=True)
    peaks = []
    for count in 3, 43:
        turned = (Shape((turn**k).apply(ball.vertices.copy()), ball.faces) for k in range(count))
        tracemalloc.start()
        write_animation(Path("a.glb"), ball, ball, ((k, s, False) for k, s in enumerate(turned)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < Path("a.glb").stat().st_size / 3
    player = Player("a.glb")
    (primitive,) = player.json["meshes"][0]["primitives"]
    normals = player.attribute("NORMAL") + player.array(primitive["targets"][0]["NORMAL"])
    assert normals == pytest.approx(turn.apply(ball.vertices.copy()), abs=0.02)

"""One set of matching options serves every command and function."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import shapecorr
from shapecorr.cli import app

STORED = Path(__file__).parents[1] / "stored/1"
COMMANDS = [
    "match mesh.ply view.png",
    "view mesh.ply view.png",
    "register mesh.ply view.png",
    "transfer texture mesh.ply view.png",
    "transfer attributes mesh.ply view.png --data mesh_monet.txt",
    "transfer landmarks mesh.ply marks.csv view.png",
]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "mesh.ply", "view.png", "mesh_monet.txt":
        shutil.copy(STORED / name, name)
    shutil.copy(STORED / "view.camera.json", "lens.json")
    rows = (f"{x},{y},{z}\n" for x, y, z in shapecorr.load("mesh.ply").vertices[::20])
    Path("marks.csv").write_text("x,y,z\n" + "".join(rows))


def run(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_depth_image_is_read_with_the_camera_that_is_given(command):
    quick = f"{command} --method rigid --no-refine"
    assert "camera" in run(quick).stderr
    assert run(f"{quick} --intrinsics lens.json").exit_code == 0


@pytest.mark.parametrize("command", [*COMMANDS, "evaluate poses"])
def test_a_filter_reaches_the_matcher(command):
    shutil.copytree(STORED / "poses", "poses")
    shutil.copy("lens.json", "view.camera.json")
    assert "filter 'bayesian' refines only" in run(f"{command} --filter bayesian").stderr


@pytest.mark.parametrize(
    "name", ["view", "register", "transfer_texture", "transfer_attributes", "transfer_landmarks"]
)
def test_a_misspelt_keyword_is_an_error_even_beside_a_saved_map(name):
    landmarks = ["marks.csv"] * (name == "transfer_landmarks")
    with pytest.raises(TypeError, match="'ouptut'"):
        getattr(shapecorr, name)(
            "mesh.ply", *landmarks, "mesh.ply", map="mesh_monet.txt", ouptut=""
        )

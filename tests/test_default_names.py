"""A name that a command chooses replaces what that command wrote, and never a user's file."""

from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from shapecorr.cli import app
from tests import characters, shapes
from tests.faults import visible

COMMANDS = {
    "a__b.npz": "match a.ply b.ply --initial same.txt --no-refine",
    "a__b.html": "view a.ply b.ply --map same.txt",
    "b_fitted.ply": "register a.ply b.ply --map same.txt",
    "b_attributes.ply": "transfer attributes a.ply b.ply --map same.txt --data ramp.npy",
    "b_textured.obj": "transfer texture a.ply b.ply --map same.txt",
    "b_rigged.glb": "transfer rig c.glb b.ply --map same.txt",
    "model.safetensors": "train poses --steps 1",
}
pytestmark = pytest.mark.usefixtures("prepared_once")


def run(command):
    return CliRunner().invoke(app, command.split(), catch_exceptions=False)


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for pose, name in enumerate("ab"):
        shapes.write_ply(f"{name}.ply", *shapes.creature(pose, 3))
    shapes.write_poses("poses", 3, resolution=3)
    characters.write_character(Path("c.glb"))
    np.savetxt("same.txt", np.arange(92), "%d")
    np.save("ramp.npy", np.linspace(0, 1, 92))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_users_file_is_kept(name):
    Path(name).write_text("mine")
    before, result = visible("."), run(COMMANDS[name])
    assert result.exit_code == 2 and f"{name}: is not as shapecorr wrote it" in result.stderr
    assert visible(".") == before


@pytest.mark.parametrize("name", ["a__b.npz", "a__b.html", "b_attributes.ply"])
def test_a_file_is_replaced_if_it_is_ours_or_was_named(name):
    named = f"{COMMANDS[name]} -o {name}"
    assert [run(each).exit_code for each in (COMMANDS[name], COMMANDS[name], named)] == [0, 0, 0]
    ours = Path(name).read_bytes()
    Path(name).write_text("mine")
    assert run(named).exit_code == 0
    assert Path(name).read_bytes() == ours

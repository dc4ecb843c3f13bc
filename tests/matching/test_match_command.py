import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from shapecorr import load_map
from shapecorr.cli import app
from tests import shapes

QUICK = "--method rigid --no-refine"


@pytest.fixture(autouse=True)
def two_shapes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shapes.write_ply("a.ply", *shapes.creature(0, 8))
    shapes.write_ply("b.ply", *shapes.moved(shapes.creature(0, 8)))


def run(arguments):
    return CliRunner().invoke(app, ["match", *shlex.split(arguments)], catch_exceptions=False)


def test_it_says_what_it_wrote_and_which_start_won():
    result = run("a.ply b.ply")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.startswith("Wrote a__b.npz: 642 of 642 vertices matched, from the copy")
    assert (load_map("a__b.npz").vertex_map == np.arange(642)).all()


def test_json_and_a_text_map():
    facts = json.loads(run(f"a.ply b.ply -o out/map.txt --json {QUICK}").stdout)
    assert (facts["output"], facts["matched"], facts["mirrored"]) == ("out/map.txt", 642, False)
    assert len(Path("out/map.txt").read_text().splitlines()) == 642


@pytest.mark.parametrize(("flag", "status"), [("", 0), ("--strict", 3)])
def test_an_unreliable_map_is_written_with_a_warning(flag, status):
    shapes.write_ply("b.ply", *shapes.plane())
    result = run(f"a.ply b.ply {QUICK} {flag}")
    assert result.exit_code == status
    assert result.stderr.startswith("warning: the map is unreliable: ")
    assert not load_map("a__b.npz").reliable


def test_one_bad_file_in_a_folder_costs_only_its_own_map():
    shapes.write_ply("many/good.ply", *shapes.creature(0, 6))
    Path("many/bad.ply").write_text("not a mesh")
    result = run(f"a.ply many {QUICK}")
    assert result.exit_code == 1
    assert "error: many/bad.ply" in result.stderr
    assert [path.name for path in Path("maps").iterdir()] == ["a__good.npz"]


@pytest.mark.parametrize(
    ("arguments", "culprit"),
    [
        ("a.ply missing.ply", "missing.ply"),
        ("a.ply b.ply -o b.ply", "b.ply"),
        ("a.ply b.ply -o a.ply/map.npz", "a.ply/map.npz"),
        ("a.ply b.ply --model a.ply", "a.ply"),
        ("a.ply b.ply --pins missing.csv", "missing.csv"),
        ("a.ply b.ply a.ply --pins pins.csv", "pins.csv"),
        ("a.ply b.ply a.ply -o map.txt", "map.txt"),
        ("a.ply b.ply --filter median", "filter"),
    ],
)
def test_bad_input_ends_in_one_message_and_no_file(arguments, culprit):
    result = run(arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    (message,) = result.stderr.splitlines()
    assert message.startswith(f"error: {culprit}")
    assert sorted(path.name for path in Path().iterdir()) == ["a.ply", "b.ply"]

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from shapecorr import load
from shapecorr.cli import app
from shapecorr.workflows.view_command import rerun_command
from tests import shapes


@pytest.fixture(autouse=True)
def two_shapes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("shapecorr.visualization.pair_picture.SIZE", 120)
    copy, order = shapes.shuffled(shapes.moved(shapes.creature(0, 6)))
    shapes.write_ply("a.ply", *shapes.creature(0, 6))
    shapes.write_ply("private/b.ply", *copy)
    np.savetxt("map.txt", order, "%d")


def run(arguments):
    arguments = ["view", "a.ply", "private/b.ply", *shlex.split(arguments)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def scene_of(page):
    return json.loads(
        re.search(r'id="scene"[^>]*>(.*?)</script>', Path(page).read_text("utf-8"))[1]
    )


def test_the_page_gives_the_expected_error():
    error = json.loads(run("--map map.txt --json").stdout)["expected_error"]
    shown = re.search(r"Expected error: (\S+), in the target's", scene_of("a__b.html")["verdict"])
    assert float(shown[1]) == pytest.approx(error, rel=0.05)


def test_it_matches_and_writes_a_page_whose_command_makes_it_again():
    Path("private/b.ply").rename(odd := "private/a $(x) 'b'.ply")
    words = ["./-a.ply", odd, "--method", "rigid", "--no-refine", "--seed", "3"]
    Path("a.ply").rename(words[0])
    given = ["view", str(Path(words[0]).absolute()), *words[1:], "--json"]
    facts = json.loads(CliRunner().invoke(app, given).stdout)
    assert (facts["output"], facts["reliable"]) == ("-a__a $(x) 'b'.html", True)
    page = Path(facts["output"]).read_text(encoding="utf-8")
    assert str(Path.cwd()) not in page
    command = scene_of(facts["output"])["command"]
    assert shlex.split(command) == ["shapecorr", "view", *words, "--pins", "pins.csv"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"color": False, "aligned": True, "refine": True}, "--no-color --aligned"),
        ({"refine": "zoomout", "pins": "old.csv", "seed": 0}, "--refiner zoomout"),
        (
            {"exclude": ["hair*", "hat"], "label": [1, 2]},
            "--exclude 'hair*' --exclude hat --label 1,2",
        ),
        ({"initial": Path("map.txt"), "output": "x.html"}, "--initial map.txt --output x.html"),
        ({"initial": np.arange(3)}, None),
    ],
)
def test_the_command_keeps_every_option(options, words):
    expected = f"shapecorr view a.ply a.ply {words} --pins pins.csv" if words else ""
    assert rerun_command((load("a.ply"),) * 2, options) == expected


@pytest.mark.parametrize("paint", ["colors", "checker"])
def test_a_picture_shows_a_moved_copy_as_its_twin(paint):
    assert run(f"--map map.txt --paint {paint} -o x.PNG").stdout == "Wrote x.PNG\n"
    left, right = np.hsplit(np.asarray(Image.open("x.PNG"), float)[:120], 2)
    assert np.abs(left - right).mean() < 0.1
    assert np.ptp(left, axis=2).max() > 100  # in colour


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--map map.txt -o x.jpg", "x.jpg: name a .html file"),
        ("--map map.txt --paint wood", "paint 'wood' is unknown"),
        ("--paint texture", "a.ply: has no texture or vertex colours"),
        ("--map short.txt", "short.txt: was made for other shapes"),
        ("--map map.txt --pins short.txt", "short.txt: line 1"),
        ("--map map.txt --pins old.html -o old.html", "old.html: is also an input"),
    ],
)
def test_bad_input_is_one_message_and_no_output(arguments, cause):
    Path("short.txt").write_text("0\n1\n")
    Path("old.html").touch()
    before = set(Path().iterdir())
    result = run(arguments)
    assert result.exit_code == 2 and cause in result.stderr
    assert set(Path().iterdir()) == before


def test_a_text_map_is_judged_and_so_has_a_confidence_to_paint():
    assert json.loads(run("--map map.txt --paint confidence -o x.png --json").stdout)["reliable"]

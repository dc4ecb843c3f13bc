"""The command, on squares of side 2 whose maps have known errors."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import shapecorr
from shapecorr.cli import app
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.workflows.evaluation_report import FILES
from tests.shapes import plane, shuffled, write_ply

SQUARE = 2 * plane(5).vertices, plane(5).faces
IDENTITY = np.arange(25)
SLID = np.where(IDENTITY < 20, IDENTITY + 5, IDENTITY)  # 80% are a quarter of the side off


@pytest.fixture(autouse=True)
def squares(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abc":
        write_ply(f"squares/{name}.ply", *SQUARE)


def save(path, numbers):
    Path(path).parent.mkdir(exist_ok=True)
    np.savetxt(path, numbers, "%d")


def run(options):
    return CliRunner().invoke(app, f"evaluate squares {options}")


def results(options):
    ran = run(f"{options} --no-figures --json")
    assert ran.exit_code == 0, ran.output
    return json.loads(ran.stdout)["results"]


def test_the_report():
    save("slid/c__a.txt", SLID)
    save("matlab/c__a.txt", IDENTITY + 1)
    ran = run("--maps slid --maps matlab --index-base 0 --index-base 1 -o out")
    assert ran.exit_code == 0 and "Wrote out" in ran.stdout
    assert {path.name for path in Path("out").glob("[!.]*")} == {
        *FILES,
        "errors.png",
        "colors.png",
        "texture.png",
    }
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["protocol"]["name"] == "to-reference"
    slid, matlab = summary["results"]
    assert (slid.pop("folded"), slid.pop("distortion")) == pytest.approx((0, 12.5))
    assert slid == {
        "name": "slid", "refined": None, "pairs": 1, "failed": 0, "mean_error": 20, "exact": 20,
        "within": {"1": 20, "2": 20, "4": 20, "5": 20, "10": 20, "25": 100},
    }  # fmt: skip
    assert (matlab["mean_error"], matlab["exact"]) == (0, 100)
    assert Path("out/curves.png").read_bytes().startswith(b"\x89PNG")


def test_centimetres():
    save("maps/c__a.txt", SLID)
    assert results("--maps maps --unit m")[0]["mean_error"] == pytest.approx(0.8 * 50)


def test_a_missing_map_counts():
    save("maps/b__a.txt", IDENTITY)
    with pytest.warns(shapecorr.ShapecorrWarning, match="1 of 2 pairs failed"):
        (result,) = shapecorr.evaluate(
            "squares", maps="maps", test=["b", "c"], figures=False
        ).results
    assert (result["failed"], result["mean_error"], result["exact"]) == (1, 50, 50)
    rows = csv.DictReader(Path("results/pairs.csv").read_text().splitlines())
    assert [(row["source"], bool(row["failure"])) for row in rows] == [("b", False), ("c", True)]


def test_remeshed_shapes_and_maps_that_run_backwards():
    # The finer square keeps the coarse one's vertices, and a .vts file names them from 1.
    fine, new_index = shuffled(plane(9))
    kept = new_index.reshape(9, 9)[::2, ::2].ravel()
    write_ply("squares/c.ply", *fine)
    for name, vertices in {"a": IDENTITY, "b": IDENTITY, "c": kept}.items():
        save(f"squares/corres/{name}.vts", vertices + 1)
    save("maps/c__a.txt", kept[SLID])
    assert "use --direction target-to-source" in run("--maps maps").stderr
    (result,) = results("--maps maps --direction target-to-source")
    assert result["mean_error"] == pytest.approx(20) and result["exact"] is None


def test_a_stored_map_must_belong_to_its_shapes():
    square = shapecorr.Shape(*SQUARE)
    placed(of_vertex_map(SLID), square, square, "map").save("maps/c__a.npz")
    assert results("--maps maps --index-base 1")[0]["mean_error"] == pytest.approx(20)
    write_ply("squares/c.ply", *plane(5))
    assert "was made for other shapes" in run("--maps maps").stderr


@pytest.mark.parametrize(
    ("numbers", "options", "remedy"),
    [
        (IDENTITY + 1, "", "use --index-base 1"),
        (IDENTITY, "--index-base 1", "Use --index-base 0"),
        (IDENTITY + 9, "", "Check that it was made for this shape"),
        (IDENTITY[1:], "", "has 24 rows, but c.ply has 25 vertices"),
        (IDENTITY, "--protocol from-reference", "named the other way round"),
        (IDENTITY, "--protocol ordered", "Name more with --test"),
        (IDENTITY, "--protocol all", "Choose from: to-reference"),
        (IDENTITY, "--index-base 2", "Choose from: 0, 1"),
        (IDENTITY, "--index-base 0 --index-base 0", "once for each --maps"),
        (IDENTITY, "--maps absent", "absent: no such folder"),
        (IDENTITY, "--normalize cm", "Add --unit"),
        (IDENTITY, "--normalize area --unit m", "--unit gives errors in cm"),
        (IDENTITY, "-o squares/a.ply", "Name a folder"),
    ],
)
def test_bad_input_gets_one_message_and_no_files(numbers, options, remedy):
    save("maps/c__a.txt", numbers)
    ran = run(f"--maps maps {options}")
    (message,) = (line for line in ran.stderr.splitlines() if not line.startswith("scoring"))
    assert ran.exit_code == 2 and remedy in message
    assert not Path("results").exists()

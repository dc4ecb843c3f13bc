"""Each landmark lies on a vertex, and each map joins vertices of the same number."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from shapecorr import InputError, transfer_landmarks
from shapecorr.errors import held_warnings
from shapecorr.formats.landmarks.tps import read_tps, tps_record
from shapecorr.formats.output_folder import OutputFolder
from tests import shapes
from tests.faults import kill_at_file_operation, suffers, visible
from tests.landmark_files import LABELS, points_in, save_map, write_points

TEMPLATE = shapes.creature(0, 3)
B, C = (shapes.moved(TEMPLATE, seed).vertices for seed in (1, 2))
MARKED, CORRECTED = [3, 20, 41, 60, 85], [7, 20, 41, 60, 85]
OPTIONS = {"output": "out", "map": "maps"}


def run(landmarks="a.csv", targets="many"):
    """Returns the warnings."""
    with held_warnings() as heard:
        result = transfer_landmarks(Path(landmarks).stem + ".ply", landmarks, targets, **OPTIONS)
    assert not [row.error for row in result.specimens if row.error]
    return "\n".join(map(str, heard))


def combined(name="b"):
    return read_tps(Path("out/all.tps").read_text(), name).points


@pytest.fixture(autouse=True)
def corrected(tmp_path, monkeypatch):
    """A first run, after which the tip of b was corrected."""
    monkeypatch.chdir(tmp_path)
    shapes.write_ply("a.ply", *TEMPLATE)
    write_points("a.csv", TEMPLATE.vertices[MARKED])
    for name, vertices in ("b", B), ("c", C):
        save_map(shapes.write_ply(f"many/{name}.ply", vertices, TEMPLATE.faces))
    run()
    write_points("out/b.csv", B[CORRECTED])
    return Path("out/b.csv").read_bytes()


def test_a_corrected_file_stays_whole_when_only_the_maps_change(corrected):
    for name in "bc":
        save_map(f"many/{name}.ply", nudge=0.02)
    assert run() == ""
    assert_allclose(combined(), B[CORRECTED], atol=1e-8)
    assert np.abs(combined("c") - C[MARKED]).max() > 1e-3
    assert Path("out/b.csv").read_bytes() == corrected


@pytest.mark.parametrize(
    ("marked", "labels", "expected", "warning"),
    [
        ([4, 20, 41, 60, 85], LABELS, CORRECTED, ""),
        ([3, 21, 41, 60, 85], LABELS, [7, 21, 41, 60, 85], "and spur as placed now"),
        ([4, 21, 42, 61, 86], LABELS, [7, 21, 42, 61, 86], "spur, ridge, pit, notch as placed"),
        ([9, *MARKED], ("new", *LABELS), [9, *CORRECTED], "and new as placed now"),
        (MARKED[::-1], LABELS[::-1], CORRECTED[::-1], "take your corrections. To"),
        (MARKED, ("apex", *LABELS[1:]), CORRECTED, ""),
        (MARKED[:4], LABELS[:4], CORRECTED[:4], "take your corrections. To"),
        (MARKED[1:], LABELS[1:], MARKED[1:], "corrects tip, which the template no longer has"),
    ],
    ids=["same", "other", "all", "added", "reordered", "renamed", "fewer", "dropped"],
)
def test_a_correction_outlives_a_change_to_the_templates_landmarks(
    corrected, marked, labels, expected, warning
):
    write_points("a.csv", TEMPLATE.vertices[marked], labels)
    for _ in range(2):
        said = run()
        assert warning in said if warning else not said
        assert_allclose(combined(), B[expected], atol=1e-8)
        assert_allclose(combined("c"), C[marked], atol=1e-8)
        assert Path("out/b.csv").read_bytes() == corrected
        save_map("many/b.ply", nudge=1e-12)  # so that it is placed once more
    if warning:
        shutil.copyfile("out/merged/b.csv", "out/b.csv")
        assert "merged" not in run() and not Path("out/merged/b.csv").exists()
        assert_allclose(combined(), B[expected], atol=1e-8)


def test_a_correction_outlives_another_template_in_another_format(corrected):
    other = shapes.moved(TEMPLATE, 5)
    shapes.write_ply("t.ply", *other)
    Path("t.tps").write_text(tps_record("t", other.vertices[MARKED]))
    for name in "bc":
        save_map(f"many/{name}.ply", "t")
    run("t.tps")
    assert_allclose(combined(), B[CORRECTED], atol=1e-8)
    assert visible().keys() >= {"b.csv", "merged/b.tps", "c.tps"} and "c.csv" not in visible()

    # Without labels, an inserted landmark renumbers the others.
    Path("t.tps").write_text(tps_record("t", other.vertices[[9, *MARKED]]))
    run("t.tps")
    assert_allclose(combined(), B[[9, *CORRECTED]], atol=1e-8)


def test_a_correction_needs_no_record_and_an_uncorrected_file_is_not_taken_for_one():
    for record in Path("out/.shapecorr").glob("*.npz"):
        record.unlink()
    write_points("a.csv", TEMPLATE.vertices[[4, *MARKED[1:]]])
    run()
    assert_allclose([combined()[0], combined("c")[0]], [B[7], C[4]], atol=1e-8)


def test_a_landmark_that_was_marked_as_missing_stays_so():
    write_points("out/b.csv", [["NA"] * 3, *B[MARKED[1:]]])
    write_points("a.csv", TEMPLATE.vertices[[4, *MARKED[1:]]])
    run()
    assert np.isnan(combined()[0]).all()


def test_a_file_that_was_only_saved_again_is_renewed_and_a_copy_is_kept():
    write_points("out/c.csv", C[MARKED].round(5))
    saved = Path("out/c.csv").read_bytes()
    run()
    assert Path("out/c.csv").read_bytes() == saved
    write_points("a.csv", TEMPLATE.vertices[[4, *MARKED[1:]]])
    run()
    assert_allclose(points_in("out/c.csv")[0], C[4], atol=1e-8)
    assert [path.read_bytes() for path in Path("out/.shapecorr").rglob("c.csv")] == [saved]


def test_points_on_triangles_are_not_read_on_a_mesh_that_has_changed():
    Path("a.json").write_text(json.dumps([[face, 0.5, 0.3] for face in MARKED]))
    run("a.json", "many/c.ply")
    Path("out/c.json").write_text(json.dumps([[face, 0.5, 0.3] for face in CORRECTED]))
    save_map(shapes.write_ply("many/c.ply", C, TEMPLATE.faces[::-1]))
    with pytest.raises(InputError, match=r"c\.json: its landmarks are not on many/c\.ply"):
        run("a.json", "many/c.ply")


def test_a_renamed_specimens_file_goes_unless_it_is_corrected():
    assert "leave out 1 earlier specimens, such as c" in run(targets="many/b.ply")
    assert "c.csv" in visible()
    for old, new in "bx", "cy":
        save_map(Path(f"many/{old}.ply").rename(f"many/{new}.ply"))
    assert "b.csv: is no part of this run, but holds your changes" in run()
    assert {name for name in visible() if name[1:] == ".csv"} == {"b.csv", "x.csv", "y.csv"}
    Path("out/b.csv").replace("out/x.csv")
    assert run() == ""
    assert_allclose(combined("x"), B[CORRECTED], atol=1e-8)


def test_a_kill_mixes_no_runs_and_loses_no_correction_made_before_or_after_it(corrected):
    first = visible()
    shutil.copytree("out", "first")
    write_points("a.csv", TEMPLATE.vertices[marked := [3, 21, 41, 60, 85]])
    run()
    second, count, killed, seen = visible(), 0, True, set()
    while killed:
        shutil.rmtree("out")
        shutil.copytree("first", "out")
        killed = suffers(kill_at_file_operation(count, events=("os.rename", "os.remove")), run)
        now = visible()
        assert now.items() <= first.items() or now.items() <= second.items()
        expected = C[marked]
        if "c.csv" in now:
            seen.add(now["c.csv"])
            write_points("out/c.csv", [*points_in("out/c.csv")[:4], C[88]])
            expected[4] = C[88]
        run()
        assert_allclose(combined(), B[[7, *marked[1:]]], atol=1e-8)
        assert_allclose(combined("c"), expected, atol=1e-8)
        count += 1
    assert len(seen) == 2 and OutputFolder("out").owns("report.html")

"""Benchmarks as they are published, made of strips of a unit square with ten cells a side."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree
from typer.testing import CliRunner

import shapecorr
from shapecorr.cli import app
from shapecorr.correspondence import of_vertex_map
from shapecorr.datasets.collection import open_collection
from shapecorr.formats.ground_truth import read_true_matches
from shapecorr.geometry.triangles import face_areas
from tests.layouts import Piece, piece, save, write_landmarks, write_part
from tests.shapes import Mesh, creature, icosphere, plane, write_ply

SQUARE = plane(11)
COLUMN, ROW = np.divmod(np.arange(121), 11)
WHOLE = Piece(SQUARE, np.arange(121))
LEFT, RIGHT = piece(SQUARE, COLUMN <= 6, 1), piece(SQUARE, COLUMN >= 4, 4)  # 3 columns overlap
SHUFFLED = piece(SQUARE, seed=3)
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("shapecorr.workflows.evaluation_report.curves_image", lambda *_, **__: b"")


def evaluate(folder="set", **options):
    evaluated = shapecorr.evaluate(folder, **{"maps": "found", "figures": False} | options)
    return evaluated.protocol | evaluated.results[0]


def slid(source, target):
    """The true map, one cell off: a tenth of the square's side."""
    rows = ROW[source.origin]
    return source._replace(origin=source.origin + np.where(rows < 10, 1, -1)).onto(target)


def parts_beside_wholes():
    """The wholes differ in vertex order, and the name of one is inside that of the other."""
    for name, whole in (("cat", SQUARE), ("bobcat", SHUFFLED.mesh)):
        write_ply(f"set/null/{name}.ply", *whole)
    for name, part in (("cuts_cat_1", LEFT), ("cuts_cat_2", RIGHT)):
        write_part(f"set/cuts/{name}.ply", part, SQUARE)
        save(f"found/{name}__cat.txt", slid(part, WHOLE))
    holed = Piece(LEFT.mesh, LEFT.onto(SHUFFLED))
    write_part("set/holes/holes_bobcat_1.ply", holed, SHUFFLED.mesh)
    save("found/holes_bobcat_1__bobcat.txt", slid(LEFT, SHUFFLED))


def two_parts(truth="set/maps/a_1_b_2.vts"):
    write_ply("set/shapes/a_1.ply", *LEFT.mesh)
    write_ply("set/shapes/b_2.ply", *RIGHT.mesh)
    save(truth, LEFT.onto(RIGHT))
    save("found/a_1__b_2.txt", slid(LEFT, RIGHT))


@pytest.mark.parametrize(("folder", "pairs"), [("set", 3), ("set/cuts", 2), ("set/holes", 1)])
def test_each_part_is_scored_on_its_own_whole(folder, pairs):
    parts_beside_wholes()
    facts = evaluate(folder)
    assert (facts["pairs"], facts["mean_error"], facts["exact"]) == (pairs, pytest.approx(10), None)
    assert "overlap_iou" not in facts


def test_parts_of_one_whole_are_scored_on_each_other_by_its_area():
    parts_beside_wholes()
    save("found/cuts_cat_1__cuts_cat_2.txt", slid(LEFT, RIGHT))
    facts = evaluate(protocol="unordered")
    assert (facts["pairs"], facts["overlap_iou"]) == (1, 100)
    assert facts["mean_error"] == pytest.approx(10)


def test_between_parts_the_error_is_that_of_the_matched_overlap():
    two_parts()
    found = slid(LEFT, RIGHT)
    found[COLUMN[LEFT.origin] == 6], found[COLUMN[LEFT.origin] == 3] = -1, 0
    save("found/a_1__b_2.txt", found)
    ran = CliRunner().invoke(app, "evaluate set --maps found --whole-area 4")
    assert "Overlap IoU" in ran.stdout and "the matched part of the true overlap" in ran.stdout
    (result,) = json.loads(Path("results/summary.json").read_text())["results"]
    assert (result["mean_error"], result["overlap_iou"]) == pytest.approx((5, 100 * 2 / 4))
    assert (
        next(csv.DictReader(Path("results/pairs.csv").read_text().split()))["overlap_iou"] == "50"
    )
    with pytest.warns(shapecorr.ShapecorrWarning, match="--whole-area"):
        assert evaluate()["mean_error"] == pytest.approx(10 / 0.6**0.5)


def test_matching_nothing_does_not_pay():
    two_parts()
    save("found/a_1__b_2.txt", np.full(77, -1))
    facts = evaluate(whole_area=1)
    assert (facts["mean_error"], facts["overlap_iou"]) == (100, 0)


def test_maps_between_parts_may_run_backwards():
    two_parts()
    save("found/a_1__b_2.txt", slid(RIGHT, LEFT))
    facts = evaluate(whole_area=1, direction="target-to-source")
    assert (facts["mean_error"], facts["overlap_iou"]) == pytest.approx((10, 100))


@pytest.mark.parametrize("base", [0, 1])
def test_the_truth_shows_where_it_counts_from(base):
    write_ply("set/off/a.ply", *SHUFFLED.mesh)
    write_ply("set/off/b.ply", *SQUARE)
    save("set/corres/a_b.map", SHUFFLED.origin + base)
    save("found/a__b.txt", SHUFFLED.origin)
    assert evaluate()["exact"] == 100


@pytest.mark.parametrize("base", [0, 1])
@pytest.mark.parametrize("truth", ["set/maps/a_b.txt", "set/a.txt"])
@pytest.mark.parametrize("unmatched", [0, 1, 40])
def test_neighbours_show_the_base_where_no_number_does(truth, base, unmatched):
    """No file names the first vertex or the last. Counted from 1, a 0 is no match."""
    source = piece(SQUARE, ~np.isin(WHOLE.origin, SHUFFLED.origin[[0, -1]]))
    write_ply("set/a.ply", *source.mesh)
    write_ply("set/b.ply", *SHUFFLED.mesh)
    save("found/a__b.txt", true := source.onto(SHUFFLED))
    save(truth, np.where(np.arange(len(true)) < unmatched, -1, true) + base)
    facts = evaluate(test=["a"], whole_area=1)
    assert (facts["mean_error"], facts["exact"]) == (0, 100)


def test_truth_that_does_not_show_its_base_is_refused():
    for name in "ab":
        write_ply(f"set/{name}.ply", *SQUARE)
    save("set/maps/a_b.txt", [[13, 13], [50, 50], [90, 90]])
    save("found/a__b.txt", np.where(np.isin(WHOLE.origin, [12, 49, 89]), WHOLE.origin, 0))
    with pytest.raises(shapecorr.InputError, match="--truth-base"):
        evaluate()
    assert evaluate(truth_base=1)["exact"] == 100


def test_topkids_with_a_column_for_each_shape():
    write_ply("set/off/kid00.ply", *SQUARE)
    write_ply("set/off/kid01.ply", *SHUFFLED.mesh)
    save("set/corres/kid01_ref.vts", SHUFFLED.origin + 1)
    save("found/kid01__kid00.txt", slid(SHUFFLED, WHOLE))
    assert evaluate()["mean_error"] == pytest.approx(10)


@pytest.mark.parametrize("folder", ["set", "set/cuts"])
def test_shrec16_with_a_vertex_of_the_whole_for_each_of_a_part(folder):
    write_ply("set/null/off/cat.ply", *SQUARE)
    for name, part in ("cuts_cat_shape_1", LEFT), ("cuts_cat_shape_2", RIGHT):
        write_ply(f"set/cuts/off/{name}.ply", *part.mesh)
        save(f"set/cuts/corres/{name}.vts", part.origin + 1)
        save(f"found/{name}__cat.txt", slid(part, WHOLE))
    facts = evaluate(folder)
    assert (facts["pairs"], facts["mean_error"]) == (2, pytest.approx(10))


def test_cp2p_follows_its_matches_with_the_overlap_of_the_target():
    for name, ours, other, theirs in ("c-1", LEFT, "c-2", RIGHT), ("c-2", RIGHT, "c-1", LEFT):
        write_ply(f"set/off/{name}.ply", *ours.mesh)
        save(f"set/maps/{name}_{other}.map", [*ours.onto(theirs), *(theirs.onto(ours) >= 0)])
        save(f"found/{name}__{other}.txt", slid(ours, theirs))
    facts = evaluate(whole_area=1)
    assert (facts["pairs"], facts["mean_error"], facts["overlap_iou"]) == pytest.approx(
        (2, 10, 100)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,target,truth\nA,B,one.txt\na_1,b_2,one.txt\n", "line 2 names 'A'"),
        ("A,B,ONE.TXT\na_1,b_2,one.txt\n", "line 1 names 'A'"),
        ("A,B\na_1,b_2\n", "line 1 names no mesh, so it is a heading or a wrong pair"),
        ("a_1,b_2,one.txt\na_1.ply,b_2,one.txt\n", "line 2 repeats the pair of line 1"),
    ],
)
def test_no_row_of_a_list_is_dropped(text, cause):
    two_parts("set/one.txt")
    Path("set/pairs.csv").write_text(text)
    with pytest.raises(shapecorr.InputError, match=cause):
        evaluate()


@pytest.mark.parametrize(
    "text",
    [
        "Source to target\n3 7\n4 9\n",
        "target,source\n7,3\n9,4\n",
        "# dst src\n7 3\n9 4\n",
        "note;Source vertex;Target vertex\near;3;7\n;4;9\n",
    ],
)
def test_a_header_says_which_vertex_of_a_true_pair_is_the_sources(text):
    Path("truth.txt").write_text(text)
    assert read_true_matches(Path("truth.txt")).tolist() == [[3, 7], [4, 9]]


def test_two_truth_files_for_one_pair_are_named():
    two_parts()
    save("set/maps/a_1_b_2.map", LEFT.onto(RIGHT))
    with pytest.raises(shapecorr.InputError, match="for the same pair"):
        evaluate()


@pytest.mark.parametrize(
    ("name", "text", "given"),
    [
        ("pairs.txt", "a_1 b_2 truth/one.txt\n", "set"),
        ("Pairs.CSV", "My pairs\n\nTruth;Source;Target\ntruth\\one.txt;a_1.ply;b_2\n", "set"),
        ("few.csv", "from,to,gt\nshapes/a_1.ply,shapes/b_2.ply,truth/one.txt\n", "set/few.csv"),
    ],
)
def test_a_list_of_pairs(name, text, given):
    two_parts("set/truth/one.txt")
    Path("set", name).write_text(text)
    assert evaluate(given, whole_area=1)["mean_error"] == pytest.approx(10)


def pair_folder(name, source, target, truth):
    for stem, mesh in ("a", source), ("b", target):
        write_ply(f"set/{name}/{stem}.ply", *mesh)
    np.save(f"set/{name}/truth.npy", truth)


def test_true_positions_are_scored_by_straight_lines():
    for name, pull in ("near", 0.02), ("far", 0.04):  # towards the middle, by less than half a cell
        truth = SHUFFLED.mesh.vertices.copy()
        truth[:, 0] += np.where(truth[:, 0] < 0.55, pull, -pull)
        pair_folder(name, SHUFFLED.mesh, SQUARE, truth)
        save(f"found/{name}/a__b.txt", SHUFFLED.origin)
    facts = evaluate()
    assert (facts["distance"], facts["mean_error"]) == ("euclidean", pytest.approx(3))
    assert (facts["folded"], facts["true_folded"]) == (0, 0)
    assert facts["distortion"] < 1e-4 < facts["true_distortion"]
    assert "far/a,far/b,4," in Path("results/pairs.csv").read_text()
    assert evaluate("set/near")["mean_error"] == pytest.approx(2)
    assert evaluate(shapes=["far*"])["mean_error"] == pytest.approx(4)
    assert evaluate(distance="edges")["mean_error"] == 0


def test_overlapping_point_clouds_with_true_positions():
    truth = np.where(COLUMN[LEFT.origin, None] >= 4, LEFT.mesh.vertices, np.nan)
    clouds = [(each.mesh.vertices, each.mesh.faces[:0]) for each in (LEFT, RIGHT)]
    pair_folder("scans", *clouds, truth)
    save("found/a__b.txt", slid(LEFT, RIGHT))
    facts = evaluate(whole_area=4, figures=True)
    assert (facts["mean_error"], facts["overlap_iou"]) == pytest.approx((5, 100))
    assert "folded" not in facts and "distortion" not in facts
    with pytest.raises(shapecorr.InputError, match=r"point cloud.*--whole-area"):
        evaluate(normalize="area")
    for spoilt, message in (truth[1:], "has 76 rows"), (9 * truth, "a point lies"), (ROW, "floats"):
        np.save("set/scans/truth.npy", spoilt)
        with pytest.raises(shapecorr.InputError, match=message):
            evaluate(whole_area=4)


def test_a_report_and_saved_maps_in_the_folder_are_no_ground_truth():
    for name in "ab":
        write_ply(f"set/{name}.ply", *SQUARE)
    save("set/maps/b__a.txt", slid(WHOLE, WHOLE))
    for _ in range(2):
        assert evaluate(maps="set/maps", output="set")["mean_error"] == pytest.approx(10)


def test_pairs_of_vertices_for_some_vertices():
    write_ply("set/kid0.ply", *SQUARE)
    for number in range(1, 7):
        write_ply(f"set/kid{number}.ply", *SHUFFLED.mesh)
        save(f"set/kid{number}_ref.txt", np.column_stack([range(121), SHUFFLED.origin])[::3] + 1)
        save(f"found/kid{number}__kid0.txt", np.where(np.arange(121) % 3, -1, SHUFFLED.origin))
    facts = evaluate()
    assert (facts["reference"], facts["pairs"], facts["exact"]) == ("kid0", 6, 100)
    assert evaluate(protocol="held-out")["test_shapes"] == ["kid6"]


def test_a_folder_of_test_shapes_alone():
    for name, each in {"a": WHOLE, "b": SHUFFLED, "c": SHUFFLED}.items():
        write_ply(f"set/shapes_test/{name}.ply", *each.mesh)
        save(f"set/corres/{name}.vts", WHOLE.onto(each) + 1)
        save(f"found/{name}__a.txt", slid(each, WHOLE))
    facts = evaluate()
    assert (facts["pairs"], facts["mean_error"]) == (2, pytest.approx(10))


@pytest.mark.parametrize("suffix", [".csv", ".txt"])
def test_landmarks_are_paired_by_label(suffix):
    marks = SQUARE.vertices[[12, 40, 75, 108]] + 0.01
    for name, each in {"a": WHOLE, "b": SHUFFLED, "c": SHUFFLED}.items():
        write_ply(f"set/{name}.ply", *each.mesh)
        write_landmarks(
            f"set/{name}{suffix}", marks, slice(None, 0, -1) if name == "c" else slice(4)
        )
        save(f"found/{name}__a.txt", slid(each, WHOLE))
    facts = evaluate()
    assert (facts["pairs"], facts["mean_error"], facts["exact"]) == (2, pytest.approx(10), None)
    write_landmarks(f"set/b{suffix}", 10 * marks)
    with pytest.raises(shapecorr.InputError, match=f"b{suffix}: a point lies"):
        evaluate()


def test_a_shared_order_goes_before_landmarks():
    for name in "ab":
        write_landmarks(write_ply(f"set/{name}.ply", *SQUARE).with_suffix(".csv"), np.eye(3))
    assert len(open_collection("set").reference.vertices) == 121


def test_a_flip_is_forgiven_for_a_whole_map_and_not_point_by_point():
    mirror = 11 * (10 - COLUMN) + ROW
    save("set/mirror.txt", mirror)
    for name, found in {"a": None, "b": mirror, "c": np.minimum(mirror, WHOLE.origin)}.items():
        write_ply(f"set/{name}.ply", *SQUARE)
        if found is not None:
            save(f"found/{name}__a.txt", found)
    flipped, folded = (evaluate(test=[name], forgive_flips=True) for name in "bc")
    assert flipped["mean_error"] == pytest.approx(10 * np.abs(10 - 2 * COLUMN).mean())
    assert flipped["mean_error_flips_forgiven"] == 0
    assert folded["mean_error_flips_forgiven"] == pytest.approx(flipped["mean_error"] / 2)


def test_without_a_mirror_file_the_symmetry_is_found():
    vertices, faces = creature(resolution=8)
    sphere = icosphere(8).vertices
    mirror = KDTree(sphere).query(sphere * [-1, 1, 1])[1]
    radii = np.linalg.norm(vertices, axis=1)
    symmetric = Mesh(sphere * np.maximum(radii, radii[mirror])[:, None], faces)
    for name in "ab":
        write_ply(f"set/{name}.ply", *symmetric)
    save("found/b__a.txt", mirror)
    facts = evaluate(forgive_flips=True)
    assert facts["mean_error"] > 15 and facts["mean_error_flips_forgiven"] < 1.5


@pytest.mark.parametrize("hidden", [None, True])
def test_parts_keep_their_unit_unless_it_is_to_be_hidden(monkeypatch, hidden):
    areas = []

    def match(self, source, target, refine):
        areas.extend(face_areas(end.vertices, end.faces).sum() for end in (source, target))
        return of_vertex_map(np.zeros(77, int))

    monkeypatch.setattr(shapecorr.Matcher, "prepare", lambda self, shape: shape)
    monkeypatch.setattr(shapecorr.Matcher, "match", match)
    two_parts()
    facts = evaluate(maps=None, whole_area=1, hide_scale=hidden)
    assert facts["scale_hidden"] == bool(hidden) != (areas == pytest.approx([0.6, 0.6]))


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda: Path("set/null/cat.ply").rename("set/null/x.ply"), {}, "whole shape is missing"),
        (lambda: Path("set/cuts/cuts_cat_2.baryc_gt").unlink(), {}, "2.ply: has no ground truth"),
        (lambda: save("set/cuts/cuts_cat_1.baryc_gt", np.ones((5, 4))), {}, "has 5 rows"),
        (lambda: save("set/cuts/cuts_cat_1.baryc_gt", np.ones((77, 3))), {}, "has 3 columns"),
        (lambda: save("set/cuts/cuts_cat_1.baryc_gt", np.full((77, 4), 201)), {}, "triangle 201"),
        (lambda: Path("set/pairs.txt").write_text("typo cuts_cat_1 x"), {}, "line 1 names 'typo'"),
        (lambda: Path("set/pairs.txt").write_text("cuts_cat_1 cuts_cat_2"), {}, "no truth file"),
        (lambda: None, {"reference": "set/cuts/cuts_cat_1.ply"}, "is the target of no pair"),
        (lambda: None, {"whole_area": 0}, "above zero"),
        (lambda: None, {"whole_area": 1, "unit": "m"}, "Drop --unit"),
    ],
)
def test_a_faulty_benchmark_is_refused(spoil, options, message):
    parts_beside_wholes()
    spoil()
    with pytest.raises(shapecorr.InputError, match=message):
        evaluate(**options)

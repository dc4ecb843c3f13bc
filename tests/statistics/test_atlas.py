import csv
import json
import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree, procrustes
from typer.testing import CliRunner

import shapecorr
from shapecorr import Shape, load
from shapecorr.cli import app
from shapecorr.formats.landmarks.tps import Tps, read_tps
from shapecorr.formats.npz import read_npz, write_npz
from shapecorr.formats.scenes.attributes import read_mesh_attributes
from shapecorr.geometry.repair.manifold import compacted
from shapecorr.geometry.triangles import area_vectors
from shapecorr.groupwise import rounds
from shapecorr.groupwise.anchoring import between
from shapecorr.transfer.anchors import Projector
from shapecorr.visualization import landmark_picture, shape_changes
from shapecorr.visualization.score_plot import Scatter, draw_scores
from shapecorr.workflows.groupwise.configurations import curves_of
from tests import shapes
from tests.faults import visible

SPHERE, FACES = shapes.icosphere(10)
KNOBS = np.array([[1, 0, 0], [0, 0.8, 0.6], [-0.6, 0, 0.8], [0, -0.8, -0.6], [-0.8, 0.6, 0]])
RIDGE = [(1 - t) * KNOBS[1] + t * KNOBS[2] for t in (0.25, 0.5, 0.75)]
MARKED = (np.array([KNOBS[0], *KNOBS[3:], KNOBS[1], *RIDGE, KNOBS[2]]) @ SPHERE.T).argmax(axis=1)
STRETCHES = {"a": -0.12, "=b": 0.12, "c": -0.04, "d": 0.04}  # c is a mirror image
COMMAND = "atlas bones -o out --method rigid --workers 1 --json --specimens table.csv"
SQRT_AREA = 4.3


def pebble(stretch, knobs=KNOBS):
    heights = np.exp(14 * (SPHERE @ knobs.T - 1)) @ np.linspace(0.7, 0.3, len(knobs))
    return shapes.Mesh(SPHERE * (1 + heights[:, None]) * [1.3 + stretch, 1, 0.8], FACES)


def add(name, stretch, seed, scale=1.0):
    vertices, faces = shapes.moved(pebble(stretch), seed, scale)
    if name == "c":
        vertices, faces = vertices * [1, -1, 1], faces[:, ::-1]
    shapes.write_ply(f"bones/{name}.ply", *shapes.shuffled((vertices, faces), seed)[0])
    write_points(f"bones/{name}.csv", vertices[MARKED])


def write_points(path, points):
    rows = [f"L{count},{x},{y},{z}" for count, (x, y, z) in enumerate(points, 1)]
    Path(path).write_text("\n".join(["label,x,y,z", *rows]))


def points_in(path):
    return np.genfromtxt(path, delimiter=",", skip_header=1, usecols=(1, 2, 3))


def rows_in(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def run(command):
    return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)


def by_name(result):
    return {Path(row["target"]).stem: row for row in json.loads(result.stdout)["specimens"]}


@pytest.fixture(scope="module", autouse=True)
def less_work():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(landmark_picture, "PICTURE_SIZE", 30)
        patch.setattr(shape_changes, "SIZE", 30)
        patch.setattr(rounds, "ROUNDS", 2)
        patch.setattr(rounds, "VERTICES", 2500)
        yield


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The first file by name is a rod, one is damaged, and d is in other units."""
    with chdir(folder := tmp_path_factory.mktemp("atlas")):
        for seed, (name, stretch) in enumerate(STRETCHES.items()):
            add(name, stretch, seed, 1000 if name == "d" else 1)
        shapes.write_ply("bones/0rod.ply", SPHERE * [0.5, 0.5, 2.5], FACES)
        Path("bones/torn.ply").write_text("ply")
        Path("table.csv").write_text("name,side,site\na,left,<b>\n=b,,<b>\nc,,x\nd,,x\n")
        return folder, run(f"{COMMAND} --landmarks bones/a.csv --curve L4..L8 --semilandmarks 30")


@pytest.fixture
def first(built, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(built[0], tmp_path / "copy"))
    return built[1]


def test_the_mean_is_the_middle_shape_and_the_rod_has_no_part_in_it(first):
    mean, rows = load("out/mean.ply"), by_name(first)
    assert [name for name, row in rows.items() if row.get("in_mean")] == ["=b", "a", "c", "d"]
    assert rows["0rod"]["verdict"] == "outlier" and set(rows["0rod"]["scores"]) == {None}
    assert rows_in("out/scores.csv")[0]["PC1"] == "NA"
    for advice in first.stderr, Path("out/landmarks/report.html").read_text():
        assert "few pins" not in advice
    assert "0rod.ply" in first.stderr and "kept out of the mean" in first.stderr
    fitted = load("out/fitted/a.ply")
    anchors = Projector(fitted)(points_in("bones/a.csv"))
    on_mean = np.einsum("pc,pci->pi", anchors.weights, mean.vertices[anchors.corners])
    distances = [procrustes(pebble(s).vertices[MARKED], on_mean)[2] for s in (0, -0.04, 0.04)]
    assert distances[0] < min(distances[1:])


def test_fitted_meshes_lie_on_their_specimens_and_face_outward(first):
    for name in "a", "c":
        fitted = load(f"out/fitted/{name}.ply")
        on_it = Projector(load(f"bones/{name}.ply"))(fitted.vertices).points
        np.testing.assert_allclose(fitted.vertices, on_it, atol=1e-6)
        assert np.array_equal(*(np.sort(m.faces) for m in (fitted, load("out/mean.ply"))))
        assert by_name(first)[name]["folded"] == 0
        assert 0 < by_name(first)[name]["surface_distance"] < 0.001 * SQRT_AREA
        assert np.sum(area_vectors(fitted.vertices, fitted.faces) * on_it[fitted.faces[:, 0]]) > 0


def test_the_first_component_is_the_stretch_and_its_mode_shows_it(first):
    rows = {row["name"].lstrip("'"): row for row in rows_in("out/scores.csv")}
    assert list(rows["a"])[:5] == ["name", "centroid_size", "side", "verdict", "PC1"]
    assert rows["=b"]["name"] == "'=b"
    scores = [float(rows[name]["PC1"]) for name in STRETCHES]
    assert abs(np.corrcoef(scores, [*STRETCHES.values()])[0, 1]) > 0.99
    assert float(rows_in("out/variance.csv")[0]["share"]) > 0.8
    assert [rows[name]["side"] for name in STRETCHES] == ["left", "left", "right", "left"]
    fitted = load("out/fitted/d.ply").vertices
    size = np.linalg.norm(fitted - fitted.mean(axis=0))
    assert float(rows["d"]["centroid_size"]) == pytest.approx(size)
    ends = [load(f"out/modes/pc1_{end}.ply").vertices for end in ("minus", "plus")]
    assert procrustes(*ends)[2] ** 0.5 == pytest.approx(4 * np.std(scores, ddof=1), 0.15)
    longer = load("out/fitted/=b.ply").vertices
    assert np.argmin([procrustes(end, longer)[2] for end in ends]) == (scores[1] > 0)


def test_landmarks_on_one_specimen_reach_all(first):
    for name, scale in ("=b", 1), ("c", 1), ("d", 1000):
        misses = points_in(f"out/landmarks/{name}.csv") - points_in(f"bones/{name}.csv")
        assert np.linalg.norm(misses, axis=1).mean() < 0.01 * SQRT_AREA * scale


def test_geomorph_and_slicermorph_get_the_members_on_one_side(first):
    text = Path("out/geomorph/points.tps").read_text()
    assert text.count("LM3=38\n") == 4 and "NA" not in text
    assert Path("out/geomorph/curveslide.csv").read_text().split() == [
        "before,slide,after", "4,5,6", "5,6,7", "6,7,8",
    ]  # fmt: skip
    assert [int(row["x"]) for row in rows_in("out/geomorph/surfslide.csv")] == [*range(9, 39)]
    a, c = (read_tps(text, name).points for name in "ac")
    assert np.linalg.det((a - a.mean(axis=0)).T @ (c - c.mean(axis=0))) > 0
    gaps = np.sort(np.linalg.norm(a[8:, None] - a[8:], axis=2))[:, 1]
    assert gaps.min() > 0.4 * gaps.max()

    assert len(list(Path("out/slicermorph").iterdir())) == 4
    entries = json.loads(Path("out/slicermorph/c.mrk.json").read_text())["markups"][0]
    kinds = "".join(entry["description"][0] for entry in entries["controlPoints"])
    assert kinds == "FFFFSSSF" + "S" * 30
    np.testing.assert_allclose([entry["position"] for entry in entries["controlPoints"]], c)


def test_a_damaged_file_and_other_units_are_named(first):
    assert first.exit_code == 1 and "torn.ply" in by_name(first)["torn"]["error"]
    assert rows_in("out/scores.csv")[-1]["verdict"] == "failed"
    page = Path("out/report.html").read_text()
    assert page.index("torn.ply") < page.index("<h2>")
    assert "d.ply: about 1,000 times larger" in page and "units were mixed" in first.stderr


def test_a_second_run_matches_only_what_is_new_or_doubtful(first):
    """Meanwhile landmarks were placed on the mean, one specimen was added, and one removed."""
    anchors = Projector(load("out/fitted/a.ply"))(points_in("bones/a.csv"))
    corners = load("out/mean.ply").vertices[anchors.corners]
    write_points("mine.csv", np.einsum("pc,pci->pi", anchors.weights, corners))
    add("e", 0.2, 9)
    for name in "0rod", "torn":
        Path(f"bones/{name}.ply").unlink()
    record = "out/.shapecorr/atlas/round2/c.npz"
    stored = read_npz(record)  # its map is made to slide by a good way
    slid = KDTree(points := stored["points"]).query(points + 0.4 * np.sin(5 * points))[1]
    write_npz(record, stored | {"points": points[slid]})

    rows = by_name(result := run(f"{COMMAND} --landmarks mine.csv"))
    assert result.exit_code == 0
    assert [name for name, row in rows.items() if not row["resumed"]] == ["c", "e"]
    assert rows["c"]["through"] and rows["c"]["in_mean"] and rows["c"]["side"] == "right"
    for name in "ce":
        misses = points_in(f"out/landmarks/{name}.csv") - points_in(f"bones/{name}.csv")
        assert np.linalg.norm(misses, axis=1).mean() < 0.015 * SQRT_AREA
    assert not any(
        map(Path.exists, map(Path, ["out/fitted/0rod.ply", "out/geomorph/curveslide.csv"]))
    )


def test_wrap_points_go_on_the_mesh_that_they_are_named_like(first):
    for name, mesh, truth in ("c", "bones/c.ply", "c"), ("mean", "out/fitted/a.ply", "a"):
        on = Projector(load(mesh))(points_in(f"bones/{truth}.csv"))
        entries = [[int(face), u, v] for face, (u, v, _) in zip(on.faces, on.weights, strict=True)]
        Path(f"{name}.json").write_text(json.dumps(entries))
        run(f"{COMMAND} --landmarks {name}.json")
        found = read_tps(Path("out/landmarks/all.tps").read_text(), "a").points
        assert np.linalg.norm(found - points_in("bones/a.csv"), axis=1).mean() < 0.015 * SQRT_AREA


def test_in_validation_an_odd_file_that_comes_first_costs_only_itself(first):
    Path("bones/=b.csv").write_text(Path("bones/=b.csv").read_text().replace("L3", "typo"))
    header, *rows = Path("bones/c.csv").read_text().lower().splitlines()
    Path("bones/c.csv").write_text("\n".join([header, *reversed(rows)]))
    with pytest.warns(shapecorr.ShapecorrWarning, match="left out|units"):
        result = shapecorr.validate("bones", output="out", method="rigid")
    assert sorted(row.name for row in result.specimens) == ["a", "c", "d"]
    assert result.error < 1.5
    page = Path("out/report.html").read_text()
    assert "left out, for lack of a landmark file" in page and "=b.csv" in page


def test_validation_finds_the_observers_slip(first):
    slipped = points_in("bones/a.csv")
    slipped[0] = Projector(load("bones/a.ply"))(0.6 * slipped[:1] + 0.4 * slipped[3:4]).points
    slip = 100 * np.linalg.norm(slipped[0] - points_in("bones/a.csv")[0]) / SQRT_AREA
    write_points("bones/a.csv", slipped)
    with pytest.warns(shapecorr.ShapecorrWarning, match="left out|units"):
        result = shapecorr.validate("bones", output="out", method="rigid")
    assert json.loads(Path("out/summary.json").read_text()) == result
    assert result.specimens[0].name == "a" and result.best_template != "a.ply"
    # It misses by all of the slip on a, and by a third on the other three; and these cancel.
    assert result.landmarks[0].error == pytest.approx(slip / 2, 0.25)
    assert result.landmarks[0].bias < slip / 6
    assert result.landmarks[0].bias_from_best_template == pytest.approx(slip / 3, 0.25)
    assert max(row.error for row in result.landmarks[1:]) < 1.5
    assert not result.swaps
    assert result.variance_kept < 0.5 and len(rows_in("out/landmarks.csv")) == 8


def test_validation_names_the_specimen_whose_landmarks_are_swapped(first):
    write_points("bones/c.csv", points_in("bones/c.csv")[[0, 2, 1, 3, 4, 5, 6, 7]])
    result = run("validate bones -o out --method rigid --workers 1 --json")
    assert json.loads(result.stdout)["swaps"] == [{"name": "c", "labels": ["L2", "L3"]}]
    for words in result.stderr, Path("out/report.html").read_text():
        assert "c: its landmarks L2, L3 look swapped" in words


def test_new_specimens_are_scored_and_rebuilt_and_the_atlas_stays_as_it_is(first):
    before, whole = visible("out"), pebble(0.1)
    shutil.copyfile("bones/c.ply", "c.ply")
    shapes.write_ply("broken.ply", *compacted(whole.vertices, FACES[SPHERE[FACES[:, 0], 0] > -0.4]))
    result = run("fit out c.ply broken.ply bones/0rod.ply -o new --method rigid --workers 1 --json")
    assert result.exit_code == 1 and "0rod.ply: seems to be another kind" in result.stderr
    assert visible("out") == before

    theirs, ours = ({r["name"]: r for r in rows_in(f"{f}/scores.csv")} for f in ("out", "new"))
    assert list(ours["c"]) == list(theirs["c"]) and ours["c"]["side"] == "right"
    assert float(ours["c"]["PC1"]) == pytest.approx(float(theirs["c"]["PC1"]), abs=0.003)

    maps = dict(read_mesh_attributes(path := Path("new/completed/broken.ply")))
    points, lost = load(path).vertices, maps["estimated"] > 0
    assert 10 < by_name(result)["broken"]["rebuilt"] < 35  # 27% is gone, and the rim slides
    assert (maps["error_bound"] > 0).tolist() == lost.tolist()
    gaps = np.linalg.norm(Projector(Shape(*whole))(points).points - points, axis=1)
    assert gaps[~lost].max() < 1e-6 and gaps[lost].mean() < 0.025 * SQRT_AREA

    anchors = Projector(load("out/fitted/a.ply"))(points_in("bones/a.csv"))
    write_points("mine.csv", between(load("out/mean.ply").vertices, anchors))
    saved = "--map new/.shapecorr/fit/round2/broken.npz"
    run(f"transfer landmarks out/mean.ply mine.csv broken.ply --estimate-missing {saved}")
    assert lost[anchors.corners[2]].all()
    on_the_lost_knob = points_in("landmarks/broken.csv")[2]
    np.testing.assert_allclose(on_the_lost_knob, between(points, anchors)[2], atol=1e-4)


@pytest.mark.filterwarnings("ignore:the map is strained at pin 4")
def test_guides_pin_the_fit_and_size_can_stay_and_a_hole_does_not_reach_the_mean(tmp_path):
    (tmp_path / "marks").mkdir()
    with chdir(tmp_path):
        for at, name in enumerate("abc"):
            vertices = pebble(0.01 * at).vertices * (1 + 0.2 * at)
            shapes.write_ply(f"bones/{name}.ply", vertices, np.delete(FACES, 300 * at, axis=0))
            # On c, an observer has put the ridge's middle a quarter of the way further along.
            write_points(f"marks/{name}.csv", vertices[MARKED[[0, 1, 2, 5 + (name == "c")]]])
        options = {"vertices": 2000, "semilandmarks": 0, "method": "rigid"}
        result = shapecorr.atlas("bones", guide="marks", with_size=True, **options)
        anchors = Projector(load("atlas/fitted/a.ply"))(points_in("marks/a.csv"))
        on_c = between(load("atlas/fitted/c.ply").vertices, anchors)
        assert np.linalg.norm(on_c[3] - points_in("marks/c.csv")[3]) < 0.15  # of 0.45
        mean, sizes = load("atlas/mean.ply"), [row.centroid_size for row in result.specimens]
    assert (
        len(mean.vertices) == pytest.approx(2000, 0.1)
        and (shapes.faces_on_edge(mean.faces) == 2).all()
    )
    assert abs(np.corrcoef(sizes, [row.scores[0] for row in result.specimens])[0, 1]) > 0.99


def test_asymmetry_is_mapped_where_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr(rounds, "ROUNDS", 1)
    knobs = np.array([[0, 0.8, 0.6], [0, -1, 0], [0.6, 0, 0.8], [-0.6, 0, 0.8]])
    even = (pebble(0, knobs).vertices + pebble(0, knobs[[0, 1, 3, 2]]).vertices) / 2
    swelling = np.exp(12 * (SPHERE[:, :1] - 1)) * SPHERE
    for height in 0.0, 0.1, 0.2:
        shapes.write_ply(tmp_path / f"heads/{height}.ply", even + height * swelling, FACES)
    shapecorr.atlas(
        tmp_path / "heads",
        output=tmp_path / "out",
        template=tmp_path / "heads/0.0.ply",
        bilateral=True,
        method="rigid",
    )
    none, some, more = (float(row["asymmetry"]) for row in rows_in(tmp_path / "out/asymmetry.csv"))
    assert none < 0.3 * some and more == pytest.approx(2 * some, 0.2)
    maps = dict(read_mesh_attributes(tmp_path / "out/asymmetry.ply"))
    assert SPHERE[maps["directional"].argmax(), 0] > 0.95
    assert SPHERE[maps["directional"].argmin(), 0] < -0.95
    assert maps["fluctuating"].max() == pytest.approx(0.05, 0.25)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("atlas pair", "too few usable specimens for a mean: 2"),
        ("validate pair", "too few specimens with landmarks: 0"),
        ("atlas bones/a.ply", "is not a folder"),
        ("atlas bones -o bones", "holds the specimens"),
        ("atlas out/fitted -o out", "is also an input"),
        ("atlas bones -o out --template out/mean.ply", "is also an input"),
        ("atlas bones -o out --landmarks out/landmarks/a.csv", "is also an input"),
        ("atlas bones --specimens stranger.csv", "names 'zz', which is not among the specimens"),
        ("atlas bones --specimens table.csv --color-by age", "no column 'age' .*only site, side"),
        ("atlas bones --landmarks bones/a.csv --curve L1..L9", "'L9', which is not among"),
        ("atlas bones --curve L1..L4", "Give them with --landmarks"),
        ("atlas bones --landmarks a_points.json", "which mesh they were picked on.*mean.json"),
        ("atlas bones --vertices 20", "from 500 to 100,000"),
        ("atlas bones --vertices 900 --template bones/a.ply", "brings its own vertices"),
        ("atlas bones --guide pair", "no folder with landmark files"),
        ("fit bones bones/a.ply", "is no atlas"),
        ("fit out bones/a.ply -o out", "is the atlas, which stays"),
        ("atlas bones --keep zz", "'zz' is to be kept"),
        ("atlas bones --mirror yes", "not all specimens"),
    ],
)
def test_bad_input_is_refused_before_any_work(command, cause, first):
    for name in "ac":
        shapes.write_ply(f"pair/{name}.ply", SPHERE, FACES)
    Path("a_points.json").write_text("[[0, 0.5, 0.25]]")
    Path("stranger.csv").write_text("name,side\na,L\nzz,R\n")
    result = run(command)
    assert result.exit_code == 2 and re.search(cause, result.stderr)
    assert not Path("atlas").exists()


def test_curves_come_from_the_file_and_from_labels():
    file = Tps([""] * 9, np.ones((9, 3)), "", curves=[3, 2])
    found = curves_of(file, ["3..1", "9,4,1"])
    assert [curve.tolist() for curve in found] == [[4, 5, 6], [2, 1, 0], [8, 3, 0]]
    with pytest.raises(shapecorr.InputError, match="6 would slide along two curves"):
        curves_of(file, ["1,6,2"])


@pytest.mark.parametrize(
    ("cells", "legend"),
    [("_$x$ b _$x$ b _$x$  b", ["_$x$", "b", "not given"]), ("1 2,5 3 4 5  7", ["not given"])],
)
def test_the_plot_has_a_colour_for_each_group_or_a_scale_for_a_measure(cells, legend):
    scores, flagged = np.random.default_rng(0).normal(size=(7, 3)), np.zeros(7, bool)
    figure = draw_scores(Scatter("abcdefg", scores, np.ones(3), flagged, "h", cells.split(" ")))
    assert [text.get_text() for text in figure.legends[0].get_texts()] == legend
    assert len(figure.axes) == (2 if len(legend) == 1 else 1)
    np.testing.assert_array_equal(figure.axes[0].collections[-1].get_offsets(), scores[5:6, :2])


def test_a_mount_that_only_some_specimens_have_is_left_out_of_the_mean(tmp_path):
    mount = shapes.icosphere(4)
    for name, stretch in {"a": -0.05, "b": 0, "c": 0.05}.items():
        parts = {"Bone": pebble(stretch), "Mount": (mount.vertices - [0, 0, 1.5], mount.faces)}
        shapes.write_parts(tmp_path / f"bones/{name}.obj", [*parts.items()][: 1 + (name != "c")])
    options = {"output": tmp_path / "out", "method": "rigid", "semilandmarks": 0}
    with pytest.raises(shapecorr.InputError, match=r"'stand' is no part of any .* Bone, Mount\."):
        shapecorr.atlas(tmp_path / "bones", exclude="stand", **options)
    result = shapecorr.atlas(tmp_path / "bones", exclude="mount", **options)
    assert all(row.in_mean for row in result.specimens)
    for name in "mean", "fitted/a", "fitted/b":
        lowest = load(tmp_path / f"out/{name}.ply").vertices[:, 2].min()
        assert lowest == pytest.approx(pebble(0).vertices[:, 2].min(), abs=0.1)

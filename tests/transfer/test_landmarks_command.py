import csv
import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from shapecorr import load, load_map
from shapecorr.cli import app
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.errors import InputError
from shapecorr.formats.landmarks.tps import tps_record
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.visualization import landmark_picture
from shapecorr.workflows.landmarks.templates import read_templates
from tests import shapes

TEMPLATE = shapes.creature(0, 6)
FACES, WEIGHTS = [5, 150, 333, 480, 700], np.array([0.5, 0.3, 0.2])
LABELS = ["tip", "=SUM(A1)", "<b>ridge</b>", "pit", "notch"]
SAVED = "a.ply a.csv many --map maps -o out"
TURN = [-1, -1, 1]


def truth(mesh):
    return WEIGHTS @ mesh.vertices[TEMPLATE.faces[FACES]]


def write_csv(path, points, labels=LABELS, header="label,x,y,z"):
    rows = [",".join(map(str, [label, *p])) for label, p in zip(labels, points, strict=True)]
    Path(path).write_text("\n".join([header, *rows]))


def read_csv(path):
    return np.genfromtxt(path, delimiter=",", skip_header=1, usecols=(1, 2, 3))


def save_map(source, target, lacking=(), **facts):
    """Each vertex goes to the vertex of the same number."""
    same = np.arange(len(TEMPLATE.vertices))
    same[list(lacking)] = -1
    mapping = placed(of_vertex_map(same), load(source), load(target), "")
    facts = {"reliable": True, "method": "rigid", "confidence": np.full(len(same), 0.9)} | facts
    replace(mapping, **facts).save(f"maps/{Path(source).stem}__{Path(target).stem}.npz")


def add(name, seed=1, mirrored=False, **facts):
    vertices, faces = shapes.moved(TEMPLATE, seed)
    mesh = (
        shapes.Mesh(vertices * [-1, 1, 1], faces[:, ::-1])
        if mirrored
        else shapes.Mesh(vertices, faces)
    )
    save_map("a.ply", shapes.write_ply(f"many/{name}.ply", *mesh), mirrored=mirrored, **facts)
    return mesh


def run(arguments):
    command = ["transfer", "landmarks", *shlex.split(arguments)]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def rows(arguments):
    found = json.loads(run(f"{arguments} --json").stdout)["specimens"]
    return {Path(row["target"]).stem: row for row in found}


@pytest.fixture(autouse=True)
def template(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(landmark_picture, "PICTURE_SIZE", 40)
    shapes.write_ply("a.ply", *TEMPLATE)
    write_csv("a.csv", truth(TEMPLATE))


def test_a_mirrored_specimen_of_another_tessellation_is_matched():
    def specimen(resolution):
        vertices, faces = shapes.creature(0, resolution)
        return shapes.moved((vertices * [-1.04, 0.97, 1], faces[:, ::-1]), scale=100)

    shapes.write_ply("a.ply", *(fine := shapes.creature(0, 12)))
    write_csv("a.csv", fine.vertices[FACES])
    shapes.write_ply("b.ply", *specimen(15))
    result = run("a.ply a.csv b.ply --method rigid")
    assert (result.exit_code, result.stdout.count("Mirror images of the template: 1.")) == (0, 1)
    misses = np.linalg.norm(read_csv("landmarks/b.csv") - specimen(12).vertices[FACES], axis=1)
    assert misses.max() < 6  # of a specimen that is 500 long


def test_a_folder_in_two_processes_with_a_bad_file():
    meshes = {"b": add("b"), "c": add("c", 2, mirrored=True)}
    Path("many/bad.ply").write_text("not a mesh")
    result = run(f"{SAVED} --workers 2")
    assert result.exit_code == 1
    assert "error: many/bad.ply" in result.stderr
    for name, mesh in meshes.items():
        np.testing.assert_allclose(read_csv(f"out/{name}.csv"), truth(mesh), atol=1e-7)

    expected = np.vstack([truth(mesh) for mesh in meshes.values()])
    lines = Path("out/all.tps").read_text().splitlines()
    assert [line for line in lines if "=" in line] == ["LM3=5", "ID=b", "LM3=5", "ID=c"]
    np.testing.assert_allclose(np.loadtxt([x for x in lines if "=" not in x]), expected, atol=1e-7)
    table = list(csv.DictReader(Path("out/all.csv").read_text().splitlines()))
    np.testing.assert_allclose([[float(r[c]) for c in "xyz"] for r in table], expected, atol=1e-7)
    assert [(r["specimen"], r["mirrored"]) for r in table[4:6]] == [("b", "false"), ("c", "true")]


def test_the_report_is_worst_first_and_names_stay_text():
    add("=good")
    add("unsure", confidence=np.full(362, 0.5))
    add("broken", lacking=TEMPLATE.faces[FACES[0]])
    add("wrong", reliable=False, reason="it tears.")
    Path("many/x&y.ply").write_text("not a mesh")
    assert "warning: the map to many/wrong.ply is unreliable: it tears." in run(SAVED).stderr
    page = Path("out/report.html").read_text()
    order = ["x&amp;y", "wrong", "broken", "unsure", "=good"]
    assert re.findall("<h3>(.*?).ply", page) == order
    assert page.count('"inward"') == 5 and "<b>" not in page.replace("<b></b>", "")
    assert "\n'=good,'=SUM(A1)," in Path("out/all.csv").read_text()


def test_one_correction_leaves_an_unreliable_specimen_among_the_worst():
    add("good")
    add("wrong", reliable=False, reason="it tears.")
    run(SAVED)
    header, first, second, *rest = Path("out/wrong.csv").read_text().splitlines()
    first = ",".join([first.split(",")[0], *second.split(",")[1:]])
    Path("out/wrong.csv").write_text("\n".join([header, first, second, *rest]))
    run(SAVED)
    page = Path("out/report.html").read_text()
    assert "Corrected since" in page and re.findall("<h3>(.*?).ply", page) == ["wrong", "good"]


def test_strict_fails_on_an_unreliable_map():
    add("wrong", reliable=False)
    assert [run(f"{SAVED} {flag}").exit_code for flag in ("", "--strict")] == [0, 3]


def test_missing_landmarks_stay_missing():
    mesh = add("b", lacking=TEMPLATE.faces[FACES[0]])
    write_csv("a.csv", [*truth(TEMPLATE)[:4], ["NA"] * 3])
    assert "no position for notch" in run(SAVED).stderr
    expected = truth(mesh)
    expected[[0, 4]] = np.nan
    np.testing.assert_allclose(read_csv("out/b.csv"), expected, atol=1e-7)
    assert Path("out/all.tps").read_text().count("NA NA NA") == 2


def test_a_missing_landmark_is_estimated_on_request_and_marked_until_it_is_moved():
    mesh = add("b", lacking=TEMPLATE.faces[FACES[0]])
    assert rows(SAVED)["b"]["missing"] == ["tip"]

    def estimated():
        row = rows(f"{SAVED} --estimate-missing")["b"]
        marks = [
            each["estimated"]
            for each in csv.DictReader(Path("out/all.csv").read_text().splitlines())
        ]
        assert marks == [str(label in row["estimated"]).lower() for label in LABELS]
        return row["estimated"]

    assert estimated() == ["tip"]
    np.testing.assert_allclose(points := read_csv("out/b.csv"), truth(mesh), atol=1e-5)
    write_csv("out/b.csv", points[[0, 2, 2, 3, 4]])
    assert estimated() == ["tip"]
    write_csv("out/b.csv", points[[1, 1, 2, 3, 4]])
    assert estimated() == []


def test_a_table_of_sides_settles_the_mirror():
    shapes.write_ply("a.ply", *(ball := shapes.icosphere(6)))
    write_csv("a.csv", ball.vertices[:5])
    for name in "bc":
        shapes.write_ply(f"many/{name}.ply", *ball)
    command = "a.ply a.csv many --specimens sides.csv --method rigid --no-refine --workers 1"
    Path("sides.csv").write_text("name,side\nb,L\nc,R\n")
    assert "does not give the side of the template a" in run(command).stderr
    Path("sides.csv").write_text("name,side\na,left\nb,L\nc,R\n")
    assert {name: row["mirrored"] for name, row in rows(command).items()} == {"b": False, "c": True}


def test_ras_landmarks_are_written_in_ras_whatever_each_mesh_is_in():
    untagged, tagged = add("untagged"), add("tagged", 2)
    path = Path("many/tagged.ply")
    path.write_bytes(path.read_bytes().replace(b"element", b"comment SPACE=RAS\nelement", 1))
    write_csv("a.csv", truth(TEMPLATE) * TURN, header="label,r,a,s")
    run(SAVED)
    np.testing.assert_allclose(read_csv("out/untagged.csv"), truth(untagged) * TURN, atol=1e-7)
    np.testing.assert_allclose(read_csv("out/tagged.csv"), truth(tagged), atol=1e-7)


def test_wrap_points_name_the_specimens_own_triangles():
    mesh, _ = shapes.shuffled(shapes.moved(TEMPLATE))
    shapes.write_ply("b.ply", *mesh)
    np.savetxt("map.txt", shapes.shuffled(TEMPLATE)[1], "%d")
    Path("a.json").write_text(json.dumps([[face, 0.5, 0.3] for face in FACES]))
    assert run("a.ply a.json b.ply --map map.txt").stderr == ""
    found = json.loads(Path("landmarks/b.json").read_text())
    points = [[u, v, 1 - u - v] @ mesh.vertices[mesh.faces[face]] for face, u, v in found]
    np.testing.assert_allclose(points, truth(shapes.moved(TEMPLATE)))
    with pytest.raises(InputError, match=r"b\.ply has other ones than a\.ply"):
        read_templates([Path("a.ply"), Path("b.ply")], "a.json")


def test_point_clouds_serve_on_both_sides():
    fine = shapes.creature(0, 12)
    shapes.write_ply("a.ply", fine.vertices)
    shapes.write_ply("b.ply", shapes.moved(fine).vertices)
    write_csv("a.csv", fine.vertices[FACES])
    np.savetxt("map.txt", np.arange(len(fine.vertices)), "%d")
    run("a.ply a.csv b.ply --map map.txt")
    np.testing.assert_allclose(read_csv("landmarks/b.csv"), shapes.moved(fine).vertices[FACES])


def test_several_templates_outvote_a_wrong_one_whatever_the_order_of_their_labels():
    mesh = add("b")
    for seed, (name, order) in enumerate([("t1", -1), ("t2", 1), ("t3", 1)]):
        own = shapes.moved(TEMPLATE, 5 + seed)
        save_map(shapes.write_ply(f"templates/{name}.ply", *own), "many/b.ply")
        points = own.vertices[:5] if name == "t2" else truth(own)
        write_csv(f"templates/{name}.csv", points[::order], LABELS[::order])
    assert rows("templates templates many --map maps")["b"]["spread"] > 0
    np.testing.assert_allclose(read_csv("landmarks/b.csv"), truth(mesh)[::-1], atol=1e-6)

    write_csv("templates/t3.csv", truth(own), [*LABELS[:4], "other"])
    assert "t3.csv: its 5 landmarks are not" in run("templates templates many").stderr


def test_a_second_run_does_only_what_is_new_or_changed():
    for name in ("kept", "changed", "deleted"):
        add(name)
    run(SAVED)
    mesh = add("changed", 2)
    add("new")
    Path("out/deleted.csv").unlink()
    assert [name for name, row in rows(SAVED).items() if row["resumed"]] == ["kept"]
    np.testing.assert_allclose(read_csv("out/changed.csv"), truth(mesh), atol=1e-7)
    assert Path("out/all.tps").read_text().count("ID=") == 4

    write_csv("a.csv", truth(TEMPLATE)[::-1])
    assert not any(row["resumed"] for row in rows(SAVED).values())


def test_corrections_reach_the_combined_files_and_are_never_replaced():
    add("b")
    run(SAVED)
    write_csv("out/b.csv", [[1, 2, 3], *read_csv("out/b.csv")[1:]])
    corrected = Path("out/b.csv").read_text()
    assert rows(f"{SAVED} --dense")["b"]["corrected"]
    assert Path("out/all.tps").read_text().startswith("LM3=5\n1 2 3\n")

    add("b", 2)
    assert "out/b.csv: its landmarks are not on many/b.ply" in run(SAVED).stderr
    assert Path("out/b.csv").read_text() == corrected


def test_later_runs_say_what_they_leave_out_and_keep_the_aligned_files_current():
    add("b"), add("c", 2)
    run(f"{SAVED} --dense")
    before = Path("out/aligned/landmarks.tps").read_text()
    write_csv("out/b.csv", [[100, 2, 3], *read_csv("out/b.csv")[1:]])
    assert "out/b.csv: landmark tip lies" in run(SAVED).stderr
    assert Path("out/aligned/landmarks.tps").read_text() != before
    said = run("a.ply a.csv many/c.ply --map maps -o out").stderr
    assert "leave out 1 earlier specimens, such as b" in said


def test_a_specimen_that_pins_corrected_survives_runs_without_them():
    mesh = add("b")
    goal = mesh.vertices[TEMPLATE.faces[FACES[0], 1]]
    np.savetxt("pins.csv", [[*truth(TEMPLATE)[0], *goal]], delimiter=",")
    run("a.ply a.csv many --method rigid --pins pins.csv -o out")
    pinned = read_csv("out/b.csv")
    assert np.linalg.norm(pinned[0] - truth(mesh)[0]) > 0.1
    for options in ("", "--dense"):
        assert run(f"a.ply a.csv many --method rigid -o out {options}").exit_code == 0
        np.testing.assert_array_equal(read_csv("out/b.csv"), pinned)

    write_csv("a.csv", truth(TEMPLATE)[[0, 0, 2, 3, 4]])
    run("a.ply a.csv many --method rigid -o out")
    np.testing.assert_allclose(read_csv("out/b.csv"), pinned[[0, 0, 2, 3, 4]])
    shapes.write_ply("t.ply", *(other := shapes.moved(TEMPLATE, 4)))
    write_csv("t.csv", truth(other)[[0, 0, 2, 3, 4]])
    save_map("t.ply", "many/b.ply")
    assert rows("t.ply t.csv many --map maps -o out")["b"]["corrected"]
    np.testing.assert_allclose(read_csv("out/b.csv"), pinned[[0, 0, 2, 3, 4]])


def test_copies_of_the_template_align_on_it_and_an_unreliable_one_stays_out_of_the_mean():
    add("left")
    add("right", 2, mirrored=True)
    add("wrong", 3, reliable=False)
    wrong = load_map("maps/a__wrong.npz")
    replace(wrong, points=wrong.points[::-1]).save("maps/a__wrong.npz")
    run(f"{SAVED} --dense")
    for name in ("mean", "specimens/left", "specimens/right"):
        aligned = load(f"out/aligned/{name}.ply")
        np.testing.assert_allclose(aligned.vertices, TEMPLATE.vertices, atol=1e-7)
        assert (aligned.faces == TEMPLATE.faces).all()
    lines = Path("out/aligned/landmarks.tps").read_text().splitlines()
    np.testing.assert_allclose(np.loadtxt(lines[8:13]), truth(TEMPLATE), atol=1e-7)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda points: points * TURN, "one file is in LPS and the other in RAS"),
        (lambda points: points / 1000, "multiplied by 1000"),
        (lambda points: points + 17, "belong to this mesh"),
        (lambda points: [*points[:4], [9, 9, 9]], "landmark notch lies"),
    ],
)
def test_landmarks_off_the_surface_are_refused_with_the_likely_cause(change, cause):
    add("b")
    write_csv("a.csv", change(truth(TEMPLATE)))
    result = run(SAVED)
    assert (result.exit_code, Path("out").exists()) == (2, False)
    assert re.match(f"error: a.csv: .*{cause}", result.stderr)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.ply none.csv many", "none.csv: no such landmark file"),
        ("a.ply many many", "many: holds no landmark files named like a.ply"),
        ("a.ply a.csv none.ply --map maps", "none.ply: no such file"),
        ("a.ply a.csv many b.ply", "b.ply: has the same stem"),
        ("a.ply a.csv all.ply", "all.ply: its landmarks would be written to"),
        ("a.ply a.csv a.ply -o .", "a.csv: is also an input"),
        ("a.ply a.csv a.ply --map maps/a__b.npz", "maps/a__b.npz: was made for other shapes"),
        ("a.ply a.csv many a.ply --map maps/a__b.npz", "a map belongs to one pair"),
        ("a.ply a.csv a.ply --map maps --pins a.csv", "pins cannot change a saved map"),
        ("a.ply a.csv many a.ply --pins a.csv", "pins belong to one pair"),
        ("a.ply a.csv many a.ply --method best", "method 'best'"),
        ("a.ply a.csv many --workers 0", "workers must be"),
    ],
)
def test_bad_input_ends_in_one_message_and_no_file(arguments, cause):
    add("b")
    before = sorted(Path().rglob("*"))
    result = run(arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    (message,) = result.stderr.splitlines()
    assert message.startswith(f"error: {cause}")
    assert sorted(Path().rglob("*")) == before


def test_curves_and_the_frame_reach_the_combined_files():
    write_mesh("a.ply", *TEMPLATE, "RAS")
    add("femur")
    Path("a.tps").write_text(tps_record("a", truth(TEMPLATE), [3]))
    assert run("a.ply a.tps many --map maps -o out --dense").exit_code == 0
    for name in "all.tps", "aligned/landmarks.tps":
        keys = re.findall(".*=.*", Path("out", name).read_text())
        assert keys == ["LM3=2", "CURVES=1", "POINTS=3", "ID=femur"]
    assert {load(path).space for path in Path("out/aligned").rglob("*.ply")} == {"RAS"}


@pytest.mark.parametrize("name", ["all.csv", "all.tps", "report.html", "aligned/mean.ply"])
def test_a_file_of_the_users_stops_the_run_before_it_starts(name):
    add("b")
    (mine := Path("out", name)).parent.mkdir(parents=True)
    mine.write_text("mine")
    result = run(f"{SAVED} --dense")
    assert result.exit_code == 2 and f"{mine}: is not as shapecorr wrote it" in result.stderr
    assert [path.read_text() for path in Path("out").rglob("*.*")] == ["mine"]

"""Output folders as the commits 0477342 and c66bed2 wrote them, with their inputs.

The archive lacks two of their reports, which are large.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import shapecorr
from shapecorr.formats.landmarks.tps import read_tps
from shapecorr.groupwise import rounds
from shapecorr.workflows.groupwise import report, writing
from shapecorr.workflows.groupwise.atlas_folder import AtlasFolder
from tests.faults import visible
from tests.landmark_files import points_in, save_map, write_points

pytestmark = pytest.mark.usefixtures("prepared_once")


@pytest.fixture(autouse=True)
def unpacked(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("folders.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


def correct(folder):
    """Move the first landmark of b to a vertex."""
    points = points_in(path := Path(folder, "b.csv"))
    points[0] = shapecorr.load("bones/b.ply").vertices[7]
    write_points(path, points)
    return points, path.read_bytes()


def in_tps(path):
    text = Path(path).read_text()
    names = [line[3:] for line in text.splitlines() if line.startswith("ID=")]
    return {name: read_tps(text, name).points for name in names}


@pytest.mark.parametrize("folder", ["landmarks-0477342", "landmarks-c66bed2"])
def test_a_correction_survives_the_upgrade_and_then_a_changed_template(folder):
    def run():
        shapecorr.transfer_landmarks(
            "template.ply", "template.csv", "bones", output=folder, map="maps"
        )
        assert Path(folder, "b.csv").read_bytes() == saved
        return in_tps(f"{folder}/all.tps")

    (points, saved), before = correct(folder), visible(folder)
    shutil.copyfile("bones/c.ply", "bones/e.ply")
    for name in "bcde":
        save_map(f"bones/{name}.ply", "template")
    found = run()
    assert [*found] == [*"bcde"]
    assert_allclose(found["b"], points)
    assert_allclose(found["c"], points_in(f"{folder}/c.csv"))
    aligned = in_tps(f"{folder}/aligned/landmarks.tps")["b"]
    assert_allclose(aligned[0], shapecorr.load(f"{folder}/aligned/specimens/b.ply").vertices[7])
    copies = [path.read_bytes() for path in Path(folder, ".shapecorr").rglob("all.tps")]
    assert copies == [before["all.tps"]] * (folder == "landmarks-0477342")

    template = points_in("template.csv")
    template[1] = shapecorr.load("template.ply").vertices[30]
    write_points("template.csv", template)
    points[1] = shapecorr.load("bones/b.ply").vertices[30]
    with pytest.warns(shapecorr.ShapecorrWarning, match="and spur as placed now"):
        assert_allclose(run()["b"], points, atol=1e-6)


def test_a_file_that_only_looks_like_one_of_the_first_release_is_the_users():
    shutil.rmtree("landmarks-0477342/.shapecorr")
    with pytest.raises(shapecorr.InputError, match=r"all\.tps: is not as shapecorr wrote it"):
        shapecorr.transfer_landmarks(
            "template.ply", "template.csv", "bones", output="landmarks-0477342"
        )


def test_an_atlas_keeps_its_correction_and_never_mixes_two_runs(monkeypatch):
    def run():
        inputs = {"template": "template.ply", "landmarks": "template.csv"}
        shapecorr.atlas("bones", output=out, method="rigid", semilandmarks=4, **inputs)
        assert (out / "landmarks/b.csv").read_bytes() == saved
        carried, exported = in_tps(out / "landmarks/all.tps"), in_tps(out / "geomorph/points.tps")
        assert carried.keys() == exported.keys()
        assert_allclose(exported["b"][:5], carried["b"])
        assert_allclose(carried["b"][0], points[0])
        return carried

    monkeypatch.setattr(rounds, "ROUNDS", 1)
    for picture in "mode_picture", "landmark_pictures":
        monkeypatch.setattr(report, picture, lambda *_: b"")
    monkeypatch.setattr(writing, "score_pdf", lambda _: b"%PDF")
    points, saved = correct((out := Path("atlas-c66bed2")) / "landmarks")
    Path("bones/d.ply").rename("bones/e.ply")
    found = run()
    assert [*found] == [*"bce"] and not [n for n in visible(out) if Path(n).name.startswith("d.")]
    assert_allclose(found["b"], points)

    # The template's second landmark takes the place of its third, and c's file is damaged.
    write_points("template.csv", points_in("template.csv")[[0, 2, 2, 3, 4]])
    (out / "landmarks/c.csv").write_text("label,x,y,z\ntip,1,2")
    with pytest.warns(shapecorr.ShapecorrWarning, match="and spur as placed now"):
        found = run()
    assert [*found] == [*"be"]
    assert np.linalg.norm(found["b"][1] - points[2]) < 0.1 * np.linalg.norm(points[1] - points[2])

    (edited := out / "slicermorph/e.mrk.json").write_text(edited.read_text() + "\n")
    shutil.copyfile("bones/c.ply", "bones/f.ply")
    before = visible(out)
    with pytest.raises(shapecorr.InputError, match=r"e\.mrk\.json: is not as shapecorr wrote it"):
        run()
    assert visible(out) == before


def test_an_atlas_without_a_model_file_scores_a_member_as_it_did():
    folder = AtlasFolder("atlas-c66bed2")
    for name, row in folder.specimens.items():
        assert_allclose(folder.model.project(folder.points(name)), row.scores, atol=0.002)
    (row,) = shapecorr.fit(folder.path, "bones/b.ply", method="rigid").specimens
    assert_allclose(row.scores, folder.specimens["b"].scores, atol=0.002)

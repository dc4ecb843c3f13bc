import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

import shapecorr
from shapecorr.cli import app
from shapecorr.correspondence import of_vertex_map
from shapecorr.datasets.collection import open_collection
from shapecorr.models.pair.shipped import PAIR_MODEL
from shapecorr.training import pair_task
from shapecorr.training.collection_families import CollectionFamilies
from shapecorr.training.fine_tuning import training_pairs
from tests import shapes
from tests.layouts import piece, save, write_landmarks, write_part

pytestmark = pytest.mark.usefixtures("no_doubles_on_the_device")

WHOLE = shapes.creature(resolution=10)
X = WHOLE.vertices[:, 0]
A, B = Path("set/a.ply"), Path("set/b.ply")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pair_task, "WINDOW", 1)
    monkeypatch.setattr(pair_task, "VALIDATION_EXAMPLES", 1)


def members(source=B, target=A):
    families = CollectionFamilies(open_collection("set"), [(source, target)])
    return families(np.random.default_rng(0)).members


def misfit(member):
    """How far, after the best rigid motion, its vertices lie from their twins on the template."""
    placed = np.abs(member.template[:, 1]) < 1.5
    points, twins = (
        x[placed] - x[placed].mean(0) for x in (member.vertices, member.template[:, :3])
    )
    turn = Rotation.align_vectors(twins, points)[0]
    return np.linalg.norm(turn.apply(points) - twins, axis=1).mean()


def test_a_mirrored_part_in_another_unit_is_laid_on_its_whole():
    part = piece(WHOLE, X < 0.3)
    shapes.write_ply(A, *WHOLE)
    shapes.write_ply(B, *shapes.moved((part.mesh.vertices * [-1, 1, 1], part.mesh.faces[:, ::-1])))
    save("set/b.txt", part.origin)
    ours, whole, *copies = members()
    assert whole.area == pytest.approx(1) and ours.area < 0.8
    assert misfit(ours) < 0.01
    assert all(misfit(copy) > 0.01 for copy in copies)


def test_beyond_the_overlap_a_part_has_twins_only_on_its_own_copies():
    ours, theirs = piece(WHOLE, X < 0.3), piece(WHOLE, X > -0.3)
    shapes.write_ply(A, *theirs.mesh)
    shapes.write_ply(B, *ours.mesh)
    save("set/b.txt", ours.onto(theirs))
    first, second, copy, _ = members()
    known = np.isfinite(first.template[:, 0])
    gaps = KDTree(second.template[:, :3]).query(first.template[known, :3])[0]
    assert 0.2 < np.mean(gaps < 0.02) < 0.8 and np.all((gaps < 0.02) | (gaps > 1))
    assert known.mean() > 0.8 and misfit(first) < 0.01
    np.testing.assert_array_equal(copy.template, first.template)


def test_the_gaps_of_a_vts_file_are_filled():
    for path, each in {A: piece(WHOLE), B: piece(WHOLE, seed=1)}.items():
        shapes.write_ply(path, *each.mesh)
        save(path.with_suffix(".vts"), np.argsort(each.origin)[::2] + 1)
    ours = members()[0]
    assert np.abs(ours.template).max() <= 1 and misfit(ours) < 0.03


def test_landmarks_are_spread_over_the_surface():
    marks = np.random.default_rng(0).permutation(len(X))[:8]
    for path, mesh in {A: WHOLE, B: shapes.moved(WHOLE)}.items():
        shapes.write_ply(path, *shapes.shuffled(mesh, path == A)[0])
        write_landmarks(path.with_suffix(".csv"), mesh.vertices[marks])
    ours = members()[0]
    assert np.isfinite(ours.template).all() and misfit(ours) < 0.02


@pytest.mark.parametrize("reliable", [True, False])
def test_without_ground_truth_only_a_reliable_map_is_learned(monkeypatch, tmp_path, reliable):
    part = piece(WHOLE, X < 0.3)
    shapes.write_ply(A, *WHOLE)
    shapes.write_ply(B, *part.mesh)
    found = replace(of_vertex_map(part.origin), reliable=reliable)
    monkeypatch.setenv("SHAPECORR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(shapecorr.Matcher, "match", lambda *_, **__: found)
    assert len({len(member.vertices) for member in members()}) == 1 + reliable


def test_no_test_shape_is_trained_on_as_a_target():
    for name in "abc":
        shapes.write_ply(f"set/{name}.ply", *WHOLE)
    for name in ("a_b", "a_c", "c_b"):
        save(f"set/maps/{name}.txt", np.arange(len(X)))
    assert training_pairs(open_collection("set", test=["c"])) == [(A, B)]


def commands_after(arguments):
    ran = CliRunner().invoke(app, f"train set -o m {arguments}", catch_exceptions=False)
    assert ran.exit_code == 0, ran.output
    assert ": pair, " in ran.stdout
    return [shlex.split(line)[1:] for line in ran.stdout.partition("Next:\n")[2].splitlines()]


def test_parts_of_several_wholes_train_the_pair_network():
    for name in ("cat", "dog"):
        shapes.write_ply(f"set/null/{name}.ply", *WHOLE)
        write_part(f"set/cuts/{name}_1.ply", piece(WHOLE, X < 0.3), WHOLE)
    assert commands_after("--steps 1 --batch 1") == [
        ["match", "set/cuts/dog_1.ply", "set/null/dog.ply", "--model", "m"],
        ["evaluate", "set", "--model", "m", "--protocol", "held-out"],
    ]
    with pytest.raises(shapecorr.InputError, match="Choose one with --reference"):
        shapecorr.train("set", arch="multiscale", steps=1)


def test_a_folder_of_meshes_is_enough_and_a_run_resumes():
    shapes.write_ply(A, *WHOLE)
    shapes.write_ply(B, *shapes.creature(1, 9))

    def interrupt(stage, done, remark):
        if stage == "training" and done > 0.5:
            raise KeyboardInterrupt

    options = {"arch": "pair", "steps": 2, "batch": 1}
    assert shapecorr.train("set", output="straight", **options).train_shapes == (A, B)
    with pytest.raises(KeyboardInterrupt):
        shapecorr.train("set", output="m", progress=interrupt, **options)
    assert [words[0] for words in commands_after("--arch pair --resume")] == ["match"]
    shipped, straight, resumed = (
        torch.nn.utils.parameters_to_vector(shapecorr.load_model(path).network.parameters())
        for path in (PAIR_MODEL, "straight", "m")
    )
    assert torch.equal(straight, resumed)
    assert 0 < torch.dist(shipped, resumed) < 0.01 * shipped.norm()


def test_a_point_cloud_is_refused():
    shapes.write_ply(A, *WHOLE)
    shapes.write_ply(B, WHOLE.vertices[1:])
    with pytest.raises(shapecorr.InputError, match=r"b\.ply: is a point cloud"):
        shapecorr.train("set", arch="pair", steps=1)

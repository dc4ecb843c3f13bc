from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from shapecorr import InputError, Shape, ShapecorrWarning, load, transfer_morphs
from shapecorr.cli import app
from shapecorr.geometry.triangles import edge_lengths, vertex_normals
from shapecorr.transfer.morphing import expressions
from tests import heads, shapes
from tests.characters import arm, bulge, write_character
from tests.player import Player
from tests.scene_commands import same_vertices

TURN = Rotation.from_rotvec([2, -1, 0.5])
OTHER = heads.Head(*heads.PARTS, warp=heads.wide_eyed)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    heads.write_source(tmp_path / "actor.glb")


@pytest.fixture(scope="module")
def acted(tmp_path_factory):
    """The result, and the other head at each second. Its file is turned, and in metres."""
    heads.write_source(source := tmp_path_factory.mktemp("acted") / "actor.glb")
    target = Shape(TURN.apply(OTHER.vertices) / 1000 + 2, OTHER.faces)
    facts = transfer_morphs(source, target, output=source.with_name("out.glb"))
    frames = (Player(facts.output).vertices(0, second) for second in range(3))
    return facts, [TURN.inv().apply(1000 * (each - 2)) for each in frames]


def test_a_blink_shuts_a_wider_eye_and_only_that(acted):
    facts, (blink, _, _) = acted
    assert (facts.morph_targets, facts.animations) == (["blink", "jaw", "gaze"], ["acting"])
    faces = OTHER.faces[OTHER.faces[:, 0] < OTHER.rows["glasses"][0]]
    for name, least, most in ("eye", 0, 0.1), ("other eye", 0.99, 1.01):
        before, after = (
            heads.pixels_of(OTHER.rows[name], x, faces) for x in (OTHER.vertices, blink)
        )
        assert least <= after / before <= most
    still = (OTHER.plain[:, 1] > 65) | (np.arange(len(blink)) >= OTHER.rows["eye"][0])
    assert blink[still] == pytest.approx(OTHER.vertices[still], abs=0.02)
    assert facts.checks[0].eye_left_open < 0.1 and facts.checks[1].eye_left_open is None


def test_each_lip_and_row_of_teeth_goes_with_its_jaw(acted):
    drops = (OTHER.vertices - acted[1][1])[:, 1]
    lips = np.flatnonzero((np.abs(heads.MASK.vertices[:, :2] - [0, heads.MOUTH]) < 8).all(axis=1))
    assert drops[lips] == pytest.approx(15 * heads.LOWER_LIP[lips], abs=2)
    assert drops[OTHER.rows["lower teeth"]] == pytest.approx(15, abs=1.5)
    assert np.abs(drops[[*OTHER.rows["upper teeth"], *OTHER.rows["glasses"]]]).max() < 0.02


def test_an_eyeball_turns_rigidly_about_its_own_centre(acted):
    before, after = (each[OTHER.rows["eye"]] for each in (OTHER.vertices, acted[1][2]))
    assert pdist(after) == pytest.approx(pdist(before), abs=0.01)
    turn = Rotation.align_vectors(after - after.mean(axis=0), before - before.mean(axis=0))[0]
    assert turn.as_rotvec() == pytest.approx([0, np.arcsin(0.28), 0], abs=0.02)
    assert after.mean(axis=0) == pytest.approx(before.mean(axis=0), abs=0.3)


def test_normals_follow_the_surface(acted):
    player = Player(acted[0].output)
    (primitive,) = player.json["meshes"][0]["primitives"]
    normals = player.attribute("NORMAL") + player.array(primitive["targets"][0]["NORMAL"])
    true = vertex_normals(player.vertices(0, 0), OTHER.faces)
    assert (
        np.vecdot(normals, true).min() > 0.999 > np.vecdot(player.attribute("NORMAL"), true).min()
    )


def test_sealed_lips_are_cut_apart():
    """The target is a sheet over the face, as a scanner sees it."""
    head, step = heads.bare(), 2.0
    depths = heads.draw_triangles(
        head.vertices / [step, step, 1] + [40, 45, 0], head.faces, 90, 80
    )[1]
    points = np.column_stack(
        [(np.indices(depths.shape)[::-1].reshape(2, -1).T - [40, 45]) * step, depths.ravel()]
    )
    cells = np.arange(depths.size).reshape(depths.shape)[:-1, :-1].reshape(-1, 1)
    faces = np.vstack([cells + np.array(each) for each in ([0, 1, 81], [0, 81, 80])])
    used, faces = np.unique(faces[np.isfinite(points[faces, 2]).all(axis=1)], return_inverse=True)
    shapes.write_ply("scan.ply", points[used], faces.reshape(-1, 3))
    result = CliRunner().invoke(app, ["transfer", "morphs", "actor.glb", "scan.ply"])
    assert "are cut apart" in result.stdout and Path("scan_morphs_preview.png").exists()
    assert "gaze move nothing" in result.stderr
    cut, opened = load("scan_morphs.glb"), Player("scan_morphs.glb").vertices(0, 1)
    assert cut.vertices[: len(used)] == pytest.approx(points[used], abs=1e-4)
    assert (edge_lengths(opened, cut.faces) - edge_lengths(cut.vertices, cut.faces)).max() < 7
    assert (cut.vertices - opened)[len(used) :, 1].max() > 13


def test_an_eye_that_stays_open_is_named(monkeypatch):
    monkeypatch.setattr(expressions, "closed_alike", lambda source, target, theirs, ours: ours / 2)
    with pytest.warns(ShapecorrWarning, match=r"still shows under blink \(\d\d%\)"):
        transfer_morphs("actor.glb", OTHER.shape)


def test_any_mesh_keeps_its_own_rig_and_morph_beside_the_new_one():
    meshes = Player(write_character("hero.glb")).json["meshes"]
    meshes[0]["extras"] = {"targetNames": ["stout"]}
    before = Player(write_character("other.glb", meshes=meshes))
    facts = transfer_morphs("hero.glb", "other.glb", map=same_vertices("other.glb", "hero.glb"))
    after, count = Player(facts.output), len(arm(6).vertices)
    assert not facts.faces_matched and after.json["materials"] == before.json["materials"]
    assert after.vertices(0, 1) == pytest.approx(before.vertices(0, 1), abs=1e-6)
    moved = (after.vertices(1, 1) - before.vertices())[-count:]
    assert moved == pytest.approx(bulge(arm(6).vertices), abs=1e-3)


def test_offsets_turn_and_grow_with_the_target():
    hero = load(write_character("hero.glb"))
    target = Shape(30 * TURN.apply(hero.vertices.copy()), hero.faces)
    facts = transfer_morphs("hero.glb", target, map=same_vertices(target, hero))
    moved = (Player(facts.output).vertices(0, 1) - target.vertices)[-len(arm(6).vertices) :]
    assert moved == pytest.approx(30 * TURN.apply(bulge(arm(6).vertices)), abs=0.05)


@pytest.mark.parametrize(
    ("source", "target", "options", "cause"),
    [
        ("arm.ply", "actor.glb", {}, r"arm\.ply: has no morph targets"),
        ("actor.glb", "arm.ply", {}, "shows no face .* blink, jaw, gaze. .* --pins"),
        ("actor.glb", "cloud.ply", {}, "is a point cloud"),
        ("actor.glb", "arm.ply", {"output": "out.obj"}, r"out\.obj: .* written to a \.glb"),
    ],
)
def test_bad_input(source, target, options, cause):
    shapes.write_ply("arm.ply", *arm(6))
    shapes.write_ply("cloud.ply", arm(6).vertices)
    with pytest.raises(InputError, match=cause):
        transfer_morphs(source, target, **options)
    assert not [*Path().glob("*morphs*")]

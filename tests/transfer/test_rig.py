"""Rigs are written by hand, carried along true maps, and played by an independent player."""

from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from shapecorr import InputError, Shape, ShapecorrWarning, load, register, transfer_rig
from shapecorr.cli import app
from shapecorr.correspondence.surface_map import closest_map
from shapecorr.geometry.closest_points import AABBTree
from tests import shapes
from tests.characters import ELBOW, arm, bent, write_character
from tests.player import Player

COPY = arm(9)
LIGHTS = [{"type": "directional"}, {"type": "point"}]


@pytest.fixture(autouse=True)
def hero(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_character("hero.glb")


def rigged(vertices, faces=COPY.faces, twins=COPY.vertices, matched=None):
    """`twins` are where the vertices lie on the hero."""
    target, matched = (
        Shape(vertices, faces),
        np.ones(len(twins), bool) if matched is None else matched,
    )
    true = closest_map(Shape(twins, faces), load("hero.glb"), matched)
    true = replace(true, source_fingerprint=target.fingerprint, method="given", reliable=True)
    return transfer_rig("hero.glb", target, output="out.glb", map=true), Player("out.glb")


def test_a_remeshed_copy_moves_as_the_original_does():
    facts, player = rigged(COPY.vertices)
    assert (facts.joints, facts.morph_targets) == (["shoulder", "elbow"], ["bulge"])
    assert facts.animations == ["flex"]
    assert player.vertices() == pytest.approx(COPY.vertices, abs=1e-5)
    hero = load("hero.glb")
    twins = AABBTree(hero.vertices, hero.faces)(COPY.vertices)
    true = twins.interpolate(Player("hero.glb").vertices(0, 1), hero.faces)
    assert np.linalg.norm(player.vertices(0, 1) - true, axis=1).mean() < 0.01
    weights = player.array(player.json["meshes"][0]["primitives"][0]["attributes"]["WEIGHTS_0"])
    assert (weights.sum(axis=1) == 1).all()


def test_the_target_keeps_its_frame_units_and_proportions():
    def placed(points):  # z up, in millimetres, and far from the origin
        return 1000 * points @ [[1, 0, 0], [0, 0, 1], [0, -1, 0]] + [500, 0, -9000]

    longer = COPY.vertices * [1, 1.5, 1]
    _, player = rigged(placed(longer))
    assert player.joints()["elbow"] == pytest.approx(placed(1.5 * ELBOW), abs=30)
    tip = COPY.vertices[:, 1].argmax()
    assert player.vertices(0, 1)[tip] == pytest.approx(placed(np.array([-3.0, 3, 0])), abs=120)


def test_a_target_in_another_pose_is_straightened_by_the_clip():
    _, player = rigged(posed := bent(COPY.vertices))
    assert player.vertices() == pytest.approx(posed, abs=1e-5)
    start, ends = player.vertices(0, 0), COPY.vertices[:, 1].argsort()[[0, -1]]
    assert np.linalg.norm(np.subtract(*start[ends])) == pytest.approx(4, abs=0.1)
    assert np.linalg.norm(np.subtract(*posed[ends])) < 3


def test_a_prop_moves_with_what_holds_it_and_not_with_what_it_passes():
    stick = shapes.icosphere(3).vertices * [0.05, 1.9, 0.05]
    stick = stick @ [[1, 0, 0], [-0.15, 1, 0], [0, 0, 1]] + [0.58, 1.9, 0]  # held near the tip
    vertices, faces = shapes.joined(COPY, (stick, shapes.icosphere(3).faces))
    own = np.arange(len(vertices)) < len(COPY.vertices)
    facts, player = rigged(vertices, faces, vertices, own)
    assert facts.borrowed == len(stick)
    rigidly = (stick - ELBOW) @ [[0, 1, 0], [-1, 0, 0], [0, 0, 1]] + ELBOW
    assert player.vertices(0, 1)[~own] == pytest.approx(rigidly, abs=0.1)


def test_a_scene_keeps_its_parts_materials_and_own_morph():
    write_character("other.glb", resolution=5)
    other = load("other.glb")
    true = closest_map(other, load("hero.glb"), np.ones(len(other.vertices), bool))
    with (
        pytest.warns(ShapecorrWarning, match="takes the place of its skeleton, animations"),
        pytest.warns(ShapecorrWarning, match="keeps its own morph targets bulge"),
    ):
        transfer_rig(
            "hero.glb",
            "other.glb",
            output="out.glb",
            map=replace(true, method="given", reliable=True),
        )
    player = Player("out.glb")
    assert load("out.glb").part_names == ("Hat", "Body")
    assert player.json["materials"] == Player("other.glb").json["materials"]
    assert player.vertices(0, 1) == pytest.approx(Player("other.glb").vertices(0, 1), abs=0.05)


def test_a_registered_template_brings_its_rig_along():
    hero, scan = load("hero.glb"), Shape(2 * COPY.vertices + 5, COPY.faces)
    true = closest_map(Shape(2 * hero.vertices + 5), scan, np.ones(len(hero.vertices), bool))
    true = replace(true, source_fingerprint=hero.fingerprint, method="given", reliable=True)
    fit = register("hero.glb", scan, output="out.glb", map=true, exclude="hat")
    player = Player("out.glb")
    assert player.vertices() == pytest.approx(fit.positions, abs=1e-4)
    gaps = player.vertices(0, 1) - (2 * Player("hero.glb").vertices(0, 1) + 5)
    assert np.linalg.norm(gaps, axis=1).mean() < 0.1


def onto_itself(path):
    shape = load(path)
    true = closest_map(shape, shape, np.ones(len(shape.vertices), bool))
    return replace(true, method="given", reliable=True)


def test_what_hangs_from_a_joint_comes_along_with_its_camera_and_light():
    nodes = Player("hero.glb").json["nodes"]
    nodes[2] |= {"children": [4, 5], "extras": {"twist": 1}}
    light, lights = ({"KHR_lights_punctual": each} for each in ({"light": 1}, {"lights": LIGHTS}))
    nodes += [{"name": "socket", "translation": [0, 100, 0], "camera": 1, "extensions": light}]
    cameras = [{"type": "perspective", "perspective": {"yfov": k, "znear": 0.1}} for k in (1, 2)]
    write_character("hero.glb", nodes=nodes, cameras=cameras, extensions=lights)
    _, player = rigged(COPY.vertices)
    named = {node["name"]: node for node in player.json["nodes"]}
    assert named["elbow"]["extras"] == {"twist": 1}
    assert player.json["cameras"][named["socket"]["camera"]] == cameras[1]
    own = named["socket"]["extensions"]["KHR_lights_punctual"]["light"]
    assert player.json["extensions"]["KHR_lights_punctual"]["lights"][own] == LIGHTS[1]
    assert player.joints()["socket"] == pytest.approx([0, 3, 0], abs=0.05)


def test_a_morph_that_no_clip_drives_keeps_its_default_weight():
    meshes = Player("hero.glb").json["meshes"]
    meshes[0] |= {"extras": {"targetNames": ["stout"]}, "weights": [0.75]}
    write_character("other.glb", meshes=meshes)
    with pytest.warns(ShapecorrWarning, match="takes the place"):
        transfer_rig("hero.glb", "other.glb", output="out.glb", map=onto_itself("hero.glb"))
    player = Player("out.glb")
    weights = player.array(player.json["animations"][0]["samplers"][-1]["output"])
    assert weights.ravel().tolist() == [0.75, 0, 0.75, 1]


def test_a_joint_of_no_size_is_named():
    nodes = Player("hero.glb").json["nodes"]
    nodes[2]["scale"] = [0, 0, 0]
    with pytest.raises(InputError, match=r"flat\.glb: the joint 'elbow' has a scale of zero"):
        transfer_rig(write_character("flat.glb", nodes=nodes), "hero.glb")


def test_the_command_matches_and_says_what_it_wrote():
    shapes.write_ply("scan.ply", load("hero.glb").vertices, load("hero.glb").faces)
    result = CliRunner().invoke(app, ["transfer", "rig", "hero.glb", "scan.ply"])
    assert result.stdout.startswith("Wrote scan_rigged.glb, with joints: 2, morph targets: 1, ")
    gaps = Player("scan_rigged.glb").vertices(0, 1) - Player("hero.glb").vertices(0, 1)
    assert np.abs(gaps).max() < 1e-4


@pytest.mark.parametrize(
    ("source", "target", "options", "cause"),
    [
        ("scan.ply", "hero.glb", {}, "scan.ply: has no skin"),
        ("hero.glb", "cloud.ply", {}, "is a point cloud"),
        ("hero.glb", "scan.ply", {"exclude": "Hair"}, "'Hair' is no part .* Hat, Body"),
        ("hero.glb", "scan.ply", {"output": "out.obj"}, r"out\.obj: .* written to a \.glb"),
        ("hero.glb", "scan.ply", {"mirror": "yes"}, "no animation could play"),
        ("hero.glb", "scan.ply", {"exclude": "Hat", "map": [0]}, "--map makes none"),
        ("hero.fbx", "scan.ply", {}, "Blender"),
    ],
)
def test_bad_input(source, target, options, cause):
    shapes.write_ply("scan.ply", *COPY).with_name("hero.fbx").write_bytes(b"Kaydara")
    shapes.write_ply("cloud.ply", COPY.vertices)
    with pytest.raises(InputError, match=cause):
        transfer_rig(source, target, **options)


def test_a_pinned_joint_lies_at_its_pin_though_the_map_passes_it_by(monkeypatch):
    """The pin says that the target's elbow is at y = 3, and the map that it is at 2."""
    target = Shape(*COPY)
    blind = closest_map(target, load("hero.glb"), np.ones(len(COPY.vertices), bool))
    blind = replace(blind, method="given", reliable=True)
    monkeypatch.setattr("shapecorr.workflows.transfer_rig.backward_map", lambda *_, **__: blind)
    heights = []
    for pins in None, [[0, 2, 0.3, 0, 2, 0.3]], [[0, 2, 0.3, 0, 3, 0.26]]:
        transfer_rig("hero.glb", target, output="out.glb", pins=pins)
        heights.append(Player("out.glb").joints()["elbow"][1])
    assert heights[:2] == pytest.approx([2, 2], abs=0.02)
    assert heights[2] == pytest.approx(3, abs=0.45)  # half again the arm's thickness

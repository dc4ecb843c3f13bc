"""A doll's rig is carried along maps that are wrong in known ways."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from shapecorr import InputError, Shape, ShapecorrWarning, load, transfer_rig
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.formats.scenes.gltf_rig import read_rig
from shapecorr.formats.scenes.scene import Scene
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.transfer.rigging import checks
from shapecorr.transfer.rigging.skin import Skin
from tests import shapes
from tests.figures import BONE, DOLL, JOINTS, NAMES, on, write_doll
from tests.player import Player

GROWTH = np.array([1.15, 0.9, 1.2])
STOUT, SAME = DOLL.vertices * GROWTH, np.arange(len(BONE))
SOUND = {"outside": [], "unweighted": [], "unequal": [], "distorted": []}


@pytest.fixture(autouse=True)
def doll(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_doll(Path("doll.glb"))


def carried(target, images, **options):
    """The facts, the joints, and the joint that each vertex follows most."""
    shape = target if isinstance(target, Shape) else load(target)
    given = placed(of_vertex_map(images), shape, load("doll.glb"), "")
    given = replace(given, method="given", reliable=True)
    facts = transfer_rig("doll.glb", target, output="out.glb", map=given, **options)
    player = Player("out.glb")
    rows = KDTree(player.vertices()).query(shape.vertices)[1]
    joints, names = player.joints(), options.get("weights_only") and facts.joints
    numbers = np.array([(names or NAMES).index(name) for name in joints])
    bones = numbers[player.attribute("JOINTS_0")[rows, 0]]
    return facts, np.array([joints[name] for name in names or NAMES]), bones


def test_joints_are_centred_and_symmetric_though_one_arm_slips_and_a_finger_is_lost():
    images, arm = SAME.copy(), on("arm", "forearm", side="L")
    images[arm] = KDTree(DOLL.vertices).query(DOLL.vertices[arm] + [-0.6, 0.3, 0])[1]
    images[on("base0.R", "tip0.R")] = SAME[on("base1.R", "tip1.R")]
    facts, joints, bones = carried(Shape(STOUT, DOLL.faces), images)
    assert facts.faults == SOUND
    # A slip along a limb does not show in its surface, so the other side can only halve it.
    assert (np.abs(joints - JOINTS * GROWTH) < [0.4, 0.1, 0.1]).all()
    assert joints[1:13] * [-1, 1, 1] == pytest.approx(joints[13:], abs=1e-3)
    assert np.mean((bones == BONE)[on("tip")]) > 0.9
    assert facts.preview.read_bytes().startswith(b"\x89PNG")


def test_twin_bones_are_equal_in_a_pose_that_is_not_symmetric():
    vertices, arm = STOUT.copy(), on("arm", "fore", "hand", "base", "tip", side="L")
    shoulder = JOINTS[1] * GROWTH
    vertices[arm] = (vertices[arm] - shoulder) @ [[0, 0, 1], [0, 1, 0], [-1, 0, 0]] + shoulder
    images, forearm = SAME.copy(), on("arm.R", "forearm.R")
    images[forearm] = KDTree(DOLL.vertices).query(DOLL.vertices[forearm] + [0.5, 0, 0])[1]
    _, joints, _ = carried(Shape(vertices, DOLL.faces), images)
    left, right = (np.linalg.norm(np.diff(joints[k : k + 3], axis=0), axis=1) for k in (1, 13))
    assert left == pytest.approx(right, rel=0.005)
    assert joints[3] == pytest.approx(np.add(shoulder, [0, 0, 6.8 * GROWTH[0]]), abs=0.25)


def test_parts_that_the_map_leaves_out_get_their_joints_and_weights():
    left_out = on("foot", "hand", "base", "tip")
    facts, joints, bones = carried(Shape(STOUT, DOLL.faces), np.where(left_out, -1, SAME))
    assert facts.faults == SOUND
    assert joints == pytest.approx(JOINTS * GROWTH, abs=0.2)
    assert np.mean((bones == BONE)[on("foot", "tip")]) > 0.85


def test_a_hand_on_the_hip_does_not_take_the_thigh_along():
    vertices, arm = DOLL.vertices.copy(), on("arm", "fore", "hand", "base", "tip", side="L")
    lowered = Rotation.from_euler("z", -82, degrees=True)
    vertices[arm] = lowered.apply(vertices[arm] - JOINTS[1]) + JOINTS[1]
    patch = on("thigh.L") & (np.linalg.norm(vertices - [2, 6.5, 0], axis=1) < 1.1)
    images, hand = SAME.copy(), np.flatnonzero(on("hand.L", "base1.L"))
    images[patch] = hand[KDTree(vertices[hand]).query(vertices[patch])[1]]
    assert patch.sum() > 3
    carried(Shape(vertices, DOLL.faces), images)
    player = Player("out.glb")
    assert player.vertices(0, 1)[patch] == pytest.approx(player.vertices(0, 0)[patch], abs=0.01)


def test_given_joints_are_exact_and_the_other_side_follows():
    Path("joints.csv").write_text("My doll\nname;x;y;z\nFOREARM.l;6,5;12,6;0\nshin.L;NA;NA;NA\n")
    _, joints, _ = carried(Shape(STOUT, DOLL.faces), SAME, joints="joints.csv")
    assert joints[2] == pytest.approx([6.5, 12.6, 0], abs=1e-6)
    assert joints[14] == pytest.approx([-6.5, 12.6, 0], abs=0.01)


def test_faults_are_named():
    kept = ~on("fore", "hand", "base", "tip", side="R")
    faces = (np.cumsum(kept) - 1)[DOLL.faces[kept[DOLL.faces[:, 0]]]]
    given = {"shin.L": [1.2, 5.9, 0], "shin.R": [-1.2, 4.4, 0], "foot.L": [4, 1, 0]}
    with pytest.warns(ShapecorrWarning) as caught:
        facts, *_ = carried(Shape(DOLL.vertices[kept], faces), SAME[kept], joints=given)
    assert {"foot.L", "tip1.R"} <= set(facts.faults.outside)
    assert "tip1.R" in facts.faults.unweighted
    assert not any(name.endswith("L") for name in facts.faults.unweighted)
    assert ["shin.L", "shin.R"] in facts.faults.unequal
    assert any("outside the mesh: foot.L" in str(each.message) for each in caught)


def test_a_rig_that_faces_backward_is_warned_of():
    turned = write_doll(Path("turned.glb"), (-1, 1, -1), bound=False)
    with pytest.warns(ShapecorrWarning, match="facing the other way"):
        carried(turned, SAME)


def test_a_web_that_the_clip_stretches_is_named():
    corners = KDTree(DOLL.vertices).query([[2.8, 13.4, 0], [2, 12.4, 0], [1.2, 12.4, 1.6]])[1]
    source = load("doll.glb")
    rig = read_rig(Scene.read(Path("doll.glb")), len(BONE))
    web = Shape(DOLL.vertices, [*DOLL.faces, *[corners] * 3])
    rig.clips[0].nodes[1, "rotation"].values[1] = Rotation.from_rotvec([0, 0, 2]).as_quat()
    player = checks.Player(rig, web)
    (found,) = checks.distorted_joints(rig, player.moments(), checks.Player(rig, source))
    assert (found.joint, found.animation, found.time) == ("arm.L", "doll", 1)
    assert not checks.distorted_joints(rig, player.moments(), player)


@pytest.mark.parametrize("bound", [True, False])
def test_weights_only_keeps_the_skeleton_and_its_clips(bound):
    names = [f"own:{name}" if name != "tip0.L" else "claw" for name in NAMES]
    own = write_doll(Path("own.glb"), GROWTH, 0 * BONE, names, bound)
    facts, joints, bones = carried(own, SAME, weights_only=True)
    player = Player("out.glb")
    assert (facts.joints, facts.animations) == ([*player.joints()], [])
    assert [each["name"] for each in player.json["animations"]] == ["own"]
    assert player.vertices() == pytest.approx(STOUT, abs=1e-4)
    assert joints == pytest.approx(JOINTS[[*map(names.index, facts.joints)]] * GROWTH, abs=1e-5)
    found = np.array(facts.joints)[bones]
    assert np.mean(found[on("tip0.L")] == "claw") > 0.8
    assert np.mean(found == np.array(names)[BONE]) > 0.85


@pytest.mark.parametrize("bound", [True, False])
def test_weights_only_pairs_joints_of_other_names_by_their_places(bound):
    names = [f"Bone.{number:03}" for number in range(len(NAMES))]
    names[NAMES.index("thigh.L") + 1] = "thigh.L"  # as one rig's leg is another's shin
    own = write_doll(Path("own.glb"), GROWTH, 0 * BONE, names, bound)
    facts, _, bones = carried(own, SAME, weights_only=True)
    assert facts.paired_by_place == dict(zip(NAMES, names, strict=True))
    right = np.array(facts.joints)[bones] == np.array(names)[BONE]
    assert min(right[bone == BONE].mean() for bone in np.unique(BONE)) > 0.5
    assert right.mean() > 0.85


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ("forarm.L,5,14,0", {}, "'forarm.L' is no joint of doll.glb. Did you mean forearm.L"),
        ("zzz,5,14,0", {}, "Choose from: trunk, arm.L"),
        ("5,14,0", {}, "point 1 has no name"),
        ("arm.L,1,14,0\nARM.L,2,14,0", {}, "two places"),
        ("arm.L,120,1400,0", {}, "own frame and units"),
        ("", {"joints": {"arm.L": [1, 2]}}, "three numbers"),
        ("", {"joints": "absent.csv"}, "absent.csv"),
        ("", {"weights_only": True}, "Drop one"),
        ("", {"weights_only": True, "joints": None}, "has no skeleton"),
    ],
)
def test_bad_joints(rows, options, cause):
    Path("joints.csv").write_text(rows)
    with pytest.raises(InputError, match=cause):
        transfer_rig("doll.glb", Shape(*DOLL), **{"joints": "joints.csv"} | options)


def test_rays_find_the_inside_of_an_open_mesh_however_it_is_wound():
    ball, faces = shapes.icosphere(6)
    faces = faces[ball[faces[:, 0], 2] < 0.9]
    faces[::2] = faces[::2, ::-1]
    points = np.array([[0, 0, 0], [0.9, 0, 0], [1.05, 0, 0], [0, 0, 1.2]])
    assert Skin(Shape(ball, faces)).holds(points).tolist() == [True, True, False, False]
    lengths = AABBTree(ball, faces).cast(points, np.tile([-2.0, 0.01, 0.01], (4, 1)))
    assert lengths == pytest.approx([0.5, 0.95, 0.025, np.inf], abs=0.01)

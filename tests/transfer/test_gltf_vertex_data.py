"""Joints, weights, weight tracks and custom attributes, as the glTF specification has them."""

import DracoPy
import numpy as np
import pytest

from shapecorr import InputError, Shape, ShapecorrWarning, load, transfer_attributes, transfer_rig
from shapecorr.formats.scenes.tracks import Track, side_by_side
from tests import scene_commands
from tests.player import Player
from tests.scenes import COUNT, FLAT, SHEET, Builder, write_sheet

SAME = np.arange(COUNT)
ONE_JOINT = {"JOINTS_0": np.zeros((COUNT, 4)), "WEIGHTS_0": np.tile([1, 0, 0, 0], (COUNT, 1))}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def two_skinned_sheets(*tracks):
    """Each has a skin of one joint, and a morph target called Key with one of these tracks."""
    builder = Builder()
    builder.json["nodes"] = [{"name": "hip", "children": [1]}, {"name": "knee"}]
    for k in 0, 1:
        primitive = builder.primitive(SHEET + np.array([2 * k, 0, 0]), **ONE_JOINT)
        primitive["targets"] = [{"POSITION": builder.accessor(np.tile([0, 0, 0.1], (COUNT, 1)))}]
        skin, mesh = builder.add("skins", {"joints": [k]}), {"extras": {"targetNames": ["Key"]}}
        builder.node(primitive, mesh=mesh, skin=skin, name=f"sheet{k}")
    if tracks:
        targets = ({"node": node, "path": "weights"} for node in (2, 3))
        builder.animation(
            "clip", *((each, [0, 1], *t) for each, t in zip(targets, tracks, strict=True))
        )
    return load(builder.save("a.glb"))


def test_the_joints_of_two_skins_stay_apart():
    shape = two_skinned_sheets()
    found = transfer_attributes(
        "a.glb", Shape(shape.vertices, shape.faces), map=np.arange(2 * COUNT)
    )
    assert found.arrays["joints"][:, 0].tolist() == [0] * COUNT + [1] * COUNT


@pytest.mark.parametrize(
    ("second", "names", "interpolation"),
    [
        (([0, 1], "LINEAR"), ["Key"], "LINEAR"),
        (([0, 1, 0, 0, 0, 0], "CUBICSPLINE"), ["Key", "Key_2"], "CUBICSPLINE"),
    ],
)
def test_morphs_of_one_name_are_one_only_if_their_tracks_agree(second, names, interpolation):
    shape = two_skinned_sheets(([0, 1], "LINEAR"), second)
    joined = Shape(shape.vertices, shape.faces)
    transfer_rig("a.glb", joined, output="out.glb", map=np.arange(2 * COUNT))
    out = Player("out.glb")
    assert sorted(out.json["meshes"][0]["extras"]["targetNames"]) == names
    assert out.json["animations"][0]["samplers"][0]["interpolation"] == interpolation
    for time in 0, 1:
        assert out.vertices(0, time) == pytest.approx(Player("a.glb").vertices(0, time), abs=1e-5)


def played(track, time):
    """By the formulas of the specification's appendix C."""
    k = np.clip(np.searchsorted(track.times, time, "right") - 1, 0, len(track.times) - 2)
    span = track.times[k + 1] - track.times[k]
    t = np.clip((time - track.times[k]) / span, 0, 1)
    if track.interpolation != "CUBICSPLINE":
        t = np.floor(t) if track.interpolation == "STEP" else t
        return (1 - t) * track.values[k] + t * track.values[k + 1]
    _, start, leaving, arriving, end, _ = track.values[3 * k : 3 * k + 6]
    tangents = (t**3 - 2 * t**2 + t) * leaving + (t**3 - t**2) * arriving
    return (2 * t**3 - 3 * t**2 + 1) * start + (3 * t**2 - 2 * t**3) * end + span * tangents


@pytest.mark.parametrize(
    "kinds", ["STEP STEP", "STEP LINEAR", "CUBICSPLINE LINEAR STEP CUBICSPLINE"]
)
def test_tracks_side_by_side_play_as_each_does_alone(kinds):
    random = np.random.default_rng(0)
    tracks = [
        Track(
            np.sort(random.random(4, "f4")), random.random((12 if kind[0] == "C" else 4, 1)), kind
        )
        for kind in kinds.split()
    ]
    joined = side_by_side(tracks)
    for time in np.linspace(0, 1, 101):
        alone = np.hstack([played(track, time) for track in tracks])
        assert played(joined, time) == pytest.approx(alone, abs=1e-5)


def test_a_target_keeps_an_animation_of_its_own_morph():
    two_skinned_sheets()
    target = Builder()
    primitive = target.primitive(targets := SHEET)
    primitive["targets"] = [{"POSITION": target.accessor(0.1 * targets)}]
    node = target.node(primitive, mesh={"extras": {"targetNames": ["grow"]}}, translation=[0, 0, 1])
    target.animation("own", ({"node": node, "path": "weights"}, [0, 1], [0, 1], "STEP"))
    onto_first = np.append(SAME, np.full(COUNT, -1))
    transfer_rig("a.glb", target.save("b.glb"), output="out.glb", map=onto_first)
    out = Player("out.glb")
    assert out.json["meshes"][0]["extras"]["targetNames"] == ["grow", "Key"]
    assert out.array(out.json["animations"][0]["samplers"][0]["output"]).size == 4
    assert out.vertices(0, 1) == pytest.approx(Player("b.glb").vertices(0, 1), abs=1e-6)


def test_what_draco_has_rounded_is_valid_again():
    weights = np.random.default_rng(0).dirichlet(np.ones(4), COUNT).round(2).astype("<f4")
    assert np.abs(weights.sum(axis=1) - 1).max() > 0.005
    content = DracoPy.encode(
        SHEET.astype("<f4"), FLAT.faces, generic_attributes={7: weights}, preserve_order=True
    )
    ids = {each["data"].shape[1]: each["unique_id"] for each in DracoPy.decode(content).attributes}
    builder = Builder()
    own = {"POSITION": builder.accessor(SHEET), "WEIGHTS_0": builder.accessor(weights)}
    primitive = {"attributes": own, "indices": builder.accessor(FLAT.faces.ravel(), "<u2")}
    for accessor in builder.json["accessors"]:
        del accessor["bufferView"]
    packed = {
        "bufferView": builder.view(content),
        "attributes": {"POSITION": ids[3], "WEIGHTS_0": ids[4]},
    }
    builder.node(primitive | {"extensions": {"KHR_draco_mesh_compression": packed}})
    builder.json["extensionsRequired"] = ["KHR_draco_mesh_compression"]
    scene_commands.attributes(builder.save("in.glb"), "out.glb")
    out = Player("out.glb")
    assert out.attribute("WEIGHTS_0").sum(axis=1) == pytest.approx(1, abs=2e-7)
    assert out.attribute("WEIGHTS_0") == pytest.approx(weights, abs=0.02)
    assert "draco" not in str(out.json)


def test_names_that_differ_in_case_and_large_labels_come_back():
    ramp, sheet = np.linspace(0.5, 1.5, COUNT, dtype="f4"), Shape(SHEET, FLAT.faces)
    data = {"T": ramp, "t": -ramp, "ids": 2**24 + SAME, "wide": 2**40 + SAME, "part": SAME}
    with pytest.warns(ShapecorrWarning, match=r"add _\w+ and _\w+_REMAINDER"):
        transfer_attributes(sheet, sheet, data=data, map=SAME, output="a.glb")
    back = transfer_attributes("a.glb", sheet, map=SAME).arrays
    assert {name: back[name].tolist() for name in back} == {n: data[n].tolist() for n in data}
    assert "_PART_REMAINDER" not in str(Player("a.glb").json)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"ids": 2**60 + SAME}, "labels too large"),
        ({"ids": 2**24 + SAME, "ids_remainder": SAME}, "would both be _IDS_REMAINDER"),
    ],
)
@pytest.mark.filterwarnings("ignore::shapecorr.ShapecorrWarning")
def test_what_a_glb_cannot_hold_is_refused(data, cause):
    sheet = Shape(SHEET, FLAT.faces)
    with pytest.raises(InputError, match=cause):
        transfer_attributes(sheet, sheet, data=data, map=SAME, output="a.glb")


def test_a_vrm_is_read_as_the_glb_that_it_is():
    assert load(write_sheet("avatar.VRM")).vertices == pytest.approx(SHEET, abs=1e-6)

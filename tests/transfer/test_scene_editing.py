"""Generated scenes go through each command that writes a GLB. What it need not change, stays.

`python -m tools.validate_gltf` gives the same outputs to the Khronos validator.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from shapecorr import ShapecorrWarning, load
from tests import scene_commands as commands
from tests.player import Player
from tests.scenes import UNKNOWN, Builder, RandomScene, extension_names

pytestmark = pytest.mark.filterwarnings("ignore::shapecorr.ShapecorrWarning")

SEEDS = range(9)
KINDS = {"mesh": "meshes", "skin": "skins", "camera": "cameras", "material": "materials"}
KINDS |= {"index": "textures", "source": "images", "sampler": "samplers"}
ACCESSORS = "indices", "inverseBindMatrices", "input", "output"
POSE = "matrix", "translation", "rotation", "scale"


@pytest.fixture(params=SEEDS)
def seed(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RandomScene(request.param).save("in.glb")
    return request.param


def facts(path):
    """Every value by its path. An index gives way to what it stands for, and a node to its name.

    Also how many accessors, textures and images nothing uses.
    """
    file, found, used = Player(path), {}, set()
    document = file.json

    def visit(value, path):
        key = path[-1]
        if "extras" in path or UNKNOWN in path or key in ("variants", "mode", *POSE):
            found[path] = value
        elif key in ("node", "nodes", "children", "joints"):
            found[path] = [document["nodes"][k]["name"] for k in np.ravel(value)]
        elif key in ACCESSORS or (key.isupper() and isinstance(value, int)):
            labels = {k: document["accessors"][value].get(k) for k in ("name", "normalized")}
            found[path] = file.array(value).tolist()
            used.add(("accessors", value))
            found[*path, "labels"] = labels
        elif key == "bufferView":
            found[path] = file.view(value)
        elif key in KINDS:
            used.add((KINDS[key], value))
            visit(document[KINDS[key]][value], (*path, ""))
        elif isinstance(value, dict | list) and value:
            for own, each in value.items() if isinstance(value, dict) else enumerate(value):
                visit(each, (*path, str(own)))
        else:
            found[path] = value

    for node in document["nodes"]:
        visit(node, (f"node {node['name']}",))
    for animation in document.get("animations", []):
        for channel in animation["channels"]:
            node = channel["target"].get("node")
            track = animation["name"], "" if node is None else document["nodes"][node]["name"]
            own = channel["target"] | animation["samplers"][channel["sampler"]]
            visit(own, ("track", *track, channel["target"]["path"] + " keys"))
    document["asset"].pop("generator", None)
    for key in "asset", "scenes", "scene", "extensions", "extensionsUsed", "extensionsRequired":
        visit(document.get(key), (key,))
    kinds = "accessors", "textures", "images"
    return found, [len(document[kind]) - sum(own == kind for own, _ in used) for kind in kinds]


def changes(output="out.glb"):
    """The paths of the facts that differ. The output also has no unused entry that is new."""
    before, after = Player("in.glb").json, Player(output).json
    assert extension_names(after) == set(after["extensionsUsed"])
    (old, unused), (new, left_over) = facts("in.glb"), facts(output)
    if not {UNKNOWN, "KHR_animation_pointer"} & extension_names(before):
        assert left_over == unused
    else:  # it may refer to any entry by its index
        assert after["accessors"][: len(before["accessors"])] == before["accessors"]
        assert after["textures"][: len(before["textures"])] == before["textures"]
        assert np.array_equal(Player(output).array(0), Player("in.glb").array(0))
    return {path for path in old.keys() | new.keys() if old.get(path) != new.get(path)}


def other_than(paths, *words):
    """Those in another scene, and those with none of these words."""
    return {p for p in paths if p[0] == "node elsewhere" or not set(p) & set(words)}


def test_the_seeds_have_every_kind_of_scene():
    scenes = [RandomScene(seed).json for seed in SEEDS]
    for word in (
        UNKNOWN,
        "pointer",
        "elsewhere",
        "twin",
        "JOINTS_1",
        "armature",
        "'mode': 5",
        "STEP",
    ):
        assert 0 < sum(word in str(scene) for scene in scenes) < len(SEEDS)
    assert {len(scene.get("skins", [])) for scene in scenes} == {0, 1, 2}


def test_attributes_add_one_attribute(seed):
    commands.attributes("in.glb", "out.glb")
    assert (changed := changes()) and not other_than(changed, "_HEIGHT")


def test_a_bake_changes_only_base_colours(seed):
    commands.texture("in.glb", "out.glb")
    assert (changed := changes()) and not other_than(changed, "baseColorTexture")
    assert not {path for path in changed if {"texCoord", "KHR_texture_transform"} & set(path)}


def test_new_uvs_leave_each_corner_its_other_values(seed):
    commands.texture("in.glb", "out.glb", replace_uvs=True)
    assert not other_than(changes(), "primitives", "extensionsUsed", "extensionsRequired")
    before, after = Player("in.glb"), Player("out.glb")
    for key in "POSITION", "NORMAL", "TEXCOORD_1", "_ID":
        assert np.array_equal(
            before.attribute(key)[load("in.glb").faces], after.attribute(key)[load("out.glb").faces]
        )
    for clip in range(len(before.json.get("animations", []))):
        old, new = (Player(f).vertices(clip, 0.5)[load(f).faces] for f in ("in.glb", "out.glb"))
        assert new == pytest.approx(old, abs=1e-6)


def test_register_changes_only_positions_and_what_follows_from_them(seed):
    place = list(commands.SCANS)[seed % 3]
    fit = commands.register("in.glb", "out.glb", place)
    changed = {path for path in changes() if path[0] != "node rig"}
    moved = {path for path in changed if len(path) == 2 and path[1] in POSE}
    assert {path[0][5:] for path in moved} <= {
        "socket",
        "armature",
        *(f"joint{k}" for k in range(8)),
    } | ({"group", "twin"} if place == "far" else set())
    rerooted = {path for path in changed if path[0] == "scenes" and place != "near"}
    words = "POSITION", "NORMAL", "TANGENT", "inverseBindMatrices", "output"
    assert not other_than(changed - moved - rerooted, *words)
    assert {path[3] for path in changed if path[0] == "track"} <= {"translation keys"}
    assert not {path for path in changed if path[-1] == "labels"}

    before, after = Player("in.glb"), Player("out.glb")
    assert np.array_equal(load("out.glb").faces, load("in.glb").faces)
    assert load("out.glb").vertices == pytest.approx(fit.positions, abs=1e-4, rel=0)
    for clip in range(len(before.json.get("animations", []))):
        expected = commands.on_scan(before.vertices(clip, 0.5), place)
        assert after.vertices(clip, 0.5) == pytest.approx(expected, abs=0.02, rel=0)


def test_a_new_rig_leaves_materials_other_scenes_and_what_stands_still(seed):
    if "skins" not in (before := Player("in.glb")).json:
        pytest.skip("the scene is its own source, and has no rig")
    commands.rig("in.glb", "out.glb")
    after = Player("out.glb")
    ours = "POSITION", "NORMAL", "TANGENT", "skin", "indices", "mode", "children", "track", *POSE
    ours += (
        "JOINTS_0",
        "JOINTS_1",
        "WEIGHTS_0",
        "WEIGHTS_1",
        "scenes",
        "node rig",
        "node part3_holder",
    )
    assert not {p for p in changes() if not set(p) & set(ours) and "joint" not in p[0]}
    assert not {p for p in changes() if p[0] in ("node elsewhere", "node eye") or "glow" in p}
    for name in "marker", "eye":
        assert after.placement(name) == pytest.approx(before.placement(name))
    old, new = load("in.glb"), load("out.glb")
    assert new.vertices == pytest.approx(old.vertices, abs=1e-5)
    assert np.array_equal(new.faces, old.faces)


@pytest.mark.parametrize(("uri", "cause"), [("gone.png", "missing"), ("notes.txt", "no format")])
def test_what_is_no_image_keeps_its_uri(tmp_path, monkeypatch, uri, cause):
    monkeypatch.chdir(tmp_path)
    Path("notes.txt").write_text("private")
    builder, image = Builder(), {"uri": uri, "mimeType": "image/png"}
    texture = {"index": builder.add("textures", {"source": builder.add("images", image)})}
    builder.node(builder.primitive(material={"occlusionTexture": texture}))
    with pytest.warns(ShapecorrWarning, match=cause):
        commands.attributes(builder.save("in.glb"), "out.glb")
    assert Player("out.glb").json["images"] == [image]


def test_a_gltf_with_its_files_beside_it_becomes_one_glb(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = Player(RandomScene(1).save("in.glb"))
    for number, image in enumerate(file.json["images"]):
        Path(f"my image {number}").write_bytes(file.view(image.pop("bufferView")))
        image |= {"uri": f"my%20image%20{number}"}
        del image["mimeType"]
    Path("data.bin").write_bytes(file.buffer)
    file.json["buffers"][0]["uri"] = "data.bin"
    Path("in.gltf").write_text(json.dumps(file.json))
    commands.attributes("in.gltf", "out.glb")
    old, new = facts("in.glb")[0], facts("out.glb")[0]
    assert {path: new[path] for path in old} == old

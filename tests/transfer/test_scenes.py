"""All of a material, and all of a scene that is not being changed."""

import io
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

from shapecorr import ShapecorrWarning, load, transfer_attributes, transfer_texture
from shapecorr.correspondence.surface_map import closest_map
from tests import shapes, textures
from tests.characters import arm, write_character
from tests.player import Player

SHEET = shapes.plane(5)
UVS = SHEET.vertices[SHEET.faces, :2]
MAPS = {"norm": (204, 128, 230), "map_Pr": (51,) * 3, "map_Pm": (153,) * 3, "map_Ke": (0, 90, 0)}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def true_map(start, end):
    start = load(start)
    found = closest_map(start, load(end), np.ones(len(start.vertices), bool))
    return replace(found, method="given", reliable=True)


def write_sheet(maps=MAPS):
    textures.write_obj("a.obj", *SHEET, UVS, [np.full((4, 4, 3), 200, np.uint8)])
    for keyword, color in maps.items():
        Image.new("RGB", (4, 4), color).save(f"{keyword}.png")
    Path("a.mtl").write_text(Path("a.mtl").read_text() + "".join(f"{k} {k}.png\n" for k in maps))


def texel(image):
    return np.asarray(image.convert("RGB"))[1, 1].astype(int)


@pytest.mark.parametrize(
    ("uvs", "lean"),
    [(None, (204, 128)), (UVS[..., ::-1], (128, 204)), (1 - UVS, (51, 127))],
    ids=["carried", "mirrored", "turned"],
)
def test_every_map_arrives_and_normals_lean_the_same_way_in_space(uvs, lean):
    write_sheet()
    textures.write_obj("b.obj", *SHEET, uvs)
    transfer_texture("a.obj", "b.obj", output="b.glb", size=16, map=true_map("b.obj", "a.obj"))
    material = trimesh.load_scene("b.glb").dump()[0].visual.material
    assert texel(material.normalTexture) == pytest.approx([*lean, 230], abs=1)
    assert texel(material.metallicRoughnessTexture)[1:].tolist() == [51, 153]
    assert texel(material.emissiveTexture).tolist() == [0, 90, 0]

    transfer_texture("b.glb", "a.obj", output="back.obj", size=16, map=true_map("a.obj", "b.glb"))
    named = dict(line.split()[:2] for line in Path("back.mtl").read_text().splitlines() if line)
    for keyword, color in MAPS.items():
        image = Image.open(named[keyword.replace("norm", "map_Bump")])
        assert texel(image) == pytest.approx(color, abs=1)


def test_a_height_map_and_a_missing_map_are_named_and_left_out():
    write_sheet({"bump": (90, 90, 90), "map_Pr": (9, 9, 9)})
    Path("map_Pr.png").unlink()
    with pytest.warns(ShapecorrWarning) as caught:
        transfer_texture("a.obj", "a.obj", output="b.glb", size=16, map=true_map("a.obj", "a.obj"))
    assert ["heights" in str(caught[0].message), "missing" in str(caught[1].message)] == [True] * 2
    assert len(Player("b.glb").json["images"]) == 1


@pytest.mark.parametrize("unwrapped", [True, False])
def test_vertex_colours_are_baked_to_an_image(unwrapped):
    sphere, copy = shapes.icosphere(12), shapes.icosphere(5)
    colors = textures.waves(sphere.vertices).astype(np.uint8)
    trimesh.Trimesh(*sphere, vertex_colors=colors, process=False).export("a.ply")
    textures.write_obj("b.obj", *copy, textures.cube_map(*copy)[0] if unwrapped else None)
    facts = transfer_texture(
        "a.ply", "b.obj", output="c.obj", size=256, map=true_map("b.obj", "a.ply")
    )
    assert not facts.checker and textures.color_errors("c.obj")[0] < 0.02


@pytest.mark.parametrize("unwrapped", [True, False])
def test_a_textured_scene_keeps_its_parts_skin_morph_and_animation(unwrapped):
    skin = arm(6)
    write_character("b.glb", (skin.vertices[:, :2] + [0.5, 0]) / [1, 4] if unwrapped else None)
    uvs = textures.cube_map(*shapes.icosphere(6))[0]
    textures.write_obj("a.obj", *skin, uvs, [np.full((4, 4, 3), [9, 200, 9], np.uint8)])
    with pytest.warns(ShapecorrWarning, match="UV") if unwrapped else nullcontext():
        transfer_texture("a.obj", "b.glb", output="c.glb", size=16, map=true_map("b.glb", "a.obj"))
    before, after = Player("b.glb"), Player("c.glb")
    assert load("c.glb").part_names == ("Hat", "Body")
    played = [np.unique(each.vertices(0, 1).round(4), axis=0) for each in (before, after)]
    assert played[0] == pytest.approx(played[1], abs=2e-4)
    image = after.json["bufferViews"][after.json["images"][0]["bufferView"]]
    content = after.buffer[image["byteOffset"] :][: image["byteLength"]]
    assert texel(Image.open(io.BytesIO(content))).tolist() == [9, 200, 9]
    assert any("emissiveFactor" in each for each in after.json["materials"]) == unwrapped

    with pytest.warns(ShapecorrWarning) as caught:
        transfer_texture("a.obj", "b.glb", output="c.obj", size=16, map=true_map("b.glb", "a.obj"))
    assert "cannot hold the skin, morph targets, animations" in str(caught[-1].message)


def test_attributes_go_into_a_scene_and_a_hat_takes_those_of_the_head():
    write_character("b.glb", extensionsUsed=["EXT_unheard_of"])
    skin, scene = arm(8), load("b.glb")
    shapes.write_ply("a.ply", *skin)
    mapping = closest_map(
        scene, load("a.ply"), scene.vertex_parts == scene.part_names.index("Body")
    )
    mapping, heights = replace(mapping, method="given", reliable=True), skin.vertices[:, 1]
    transfer_attributes("a.ply", "b.glb", output="c.glb", data={"height": heights}, map=mapping)
    assert Player("c.glb").json["extensionsUsed"] == ["EXT_unheard_of"]
    found = transfer_attributes("c.glb", "c.glb", map=true_map("c.glb", "c.glb")).arrays["height"]
    assert found == pytest.approx(scene.vertices[:, 1].clip(max=4), abs=0.25)
    assert Player("c.glb").vertices(0, 1) == pytest.approx(Player("b.glb").vertices(0, 1))


def test_a_second_set_of_colours_stays_after_a_white_first():
    meshes = Player(write_character("hero.glb")).json["meshes"]
    own = meshes[0]["primitives"][0]["attributes"]
    own |= dict.fromkeys(["COLOR_0", "COLOR_1"], own["WEIGHTS_0"])
    write_character("tinted.glb", meshes=meshes)
    same = true_map("tinted.glb", "hero.glb")
    transfer_texture("hero.glb", "tinted.glb", output="out.glb", size=16, checker=True, map=same)
    out = Player("out.glb")
    new = out.json["meshes"][0]["primitives"][0]["attributes"]
    assert (out.array(new["COLOR_0"]) == 1).all()
    assert np.array_equal(out.array(new["COLOR_1"]), out.array(new["WEIGHTS_0"]))

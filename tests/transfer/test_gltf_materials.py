"""A glTF source's material arrives whole, whether it is copied or baked."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from shapecorr import InputError, ShapecorrWarning, load, register, transfer_texture
from tests import shapes, textures
from tests.player import Player
from tests.scene_commands import same_vertices
from tests.scenes import COUNT, FLAT, UVS, Builder, picture, write_sheet

RED, LEANING = (200, 60, 60), np.array([170, 190, 230])
METAL = "pbrMetallicRoughness"
TURNED_UVS = UVS[:, ::-1] * [1, -1] + [0, 1]  # u runs along -y, and the image's top is at +x
MODES = pytest.mark.parametrize("uvs", [None, TURNED_UVS], ids=["carried", "baked"])


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def transferred(output="out.glb"):
    transfer_texture("a.glb", "b.glb", output=output, size=16, map=same_vertices("b.glb", "a.glb"))
    return Player(output) if output.endswith("glb") else None


def texel(file, reference):
    pixels = np.asarray(Image.open(io.BytesIO(file.image(reference))))
    return pixels[len(pixels) // 2, len(pixels) // 2].astype(int)


def colored(builder, **texture):
    return {METAL: {"baseColorTexture": builder.texture(RED, **texture)}}


@MODES
def test_extensions_their_textures_and_filters_arrive(uvs):
    plain = {
        "KHR_materials_emissive_strength": {"emissiveStrength": 9},
        "KHR_materials_transmission": {"transmissionFactor": 1},
    }

    def material(builder):
        sheen = {"KHR_materials_sheen": {"sheenRoughnessTexture": builder.texture([1, 2, 3, 99])}}
        own = colored(builder, sampler={"magFilter": 9728, "minFilter": 9984})
        return own | {"emissiveFactor": [1, 0, 0], "extensions": plain | sheen}

    write_sheet("a.glb", material), write_sheet("b.glb", uvs=uvs)
    (made,) = (out := transferred()).json["materials"]
    sheen = made["extensions"].pop("KHR_materials_sheen")
    assert (made["extensions"], made["emissiveFactor"]) == (plain, [1, 0, 0])
    assert texel(out, sheen["sheenRoughnessTexture"]).tolist() == [1, 2, 3, 99]
    texture = out.json["textures"][made[METAL]["baseColorTexture"]["index"]]
    sampler = out.json["samplers"][texture["sampler"]]
    assert (sampler["magFilter"], sampler["minFilter"]) == (9728, 9984)
    assert out.json["extensionsUsed"] == sorted([*plain, "KHR_materials_sheen"])


@MODES
def test_an_unlit_source_stays_unlit_and_is_no_metal_in_an_obj(uvs):
    unlit = {"extensions": {"KHR_materials_unlit": {}}}
    write_sheet("a.glb", lambda builder: colored(builder) | unlit), write_sheet("b.glb", uvs=uvs)
    assert transferred().json["materials"][0]["extensions"] == unlit["extensions"]
    with pytest.warns(ShapecorrWarning, match="cannot hold KHR_materials_unlit"):
        transferred("out.obj")
    assert "Pm" not in Path("out.mtl").read_text()


def test_a_bake_gives_glass_and_skin_a_material_each_and_one_image():
    source, glass = Builder(), {"KHR_materials_transmission": {"transmissionFactor": 1}}
    whole = source.primitive()
    parts = (FLAT.faces[:8], {"extensions": glass}), (FLAT.faces[8:], {})
    source.node(
        *(
            whole
            | {
                "indices": source.accessor(faces.ravel(), "<u2"),
                "material": source.add("materials", colored(source) | own),
            }
            for faces, own in parts
        )
    )
    source.save("a.glb"), write_sheet("b.glb", {"name": "head"})
    out = transferred()
    found = {}
    for primitive in out.json["meshes"][0]["primitives"]:
        material = out.json["materials"][primitive["material"]]
        found[material["name"]] = material.get("extensions"), out.array(primitive["indices"]).size
    assert found == {"head": (None, 3 * 24), "head_2": (glass, 3 * 8)}
    assert (len(out.json["images"]), len(load("out.glb").vertices)) == (1, COUNT)


def test_a_bake_does_not_blend_the_texels_of_a_palette():
    def material(builder):
        own = colored(builder, sampler={"magFilter": 9728})
        Image.fromarray(np.uint8([[[0] * 3, [255] * 3]])).save(file := io.BytesIO(), "PNG")
        builder.json["images"][0]["bufferView"] = builder.view(file.getvalue())
        return own

    write_sheet("a.glb", material), write_sheet("b.glb")
    out = transferred()
    image = out.image(out.json["materials"][0][METAL]["baseColorTexture"])
    assert np.unique(Image.open(io.BytesIO(image))).tolist() == [0, 255]


def normal_in_space(path):
    """By the specification, on a flat sheet. With no TANGENT, the frame follows the UVs."""
    file = Player(path)
    own, reference = (
        file.json["meshes"][0]["primitives"][0]["attributes"],
        file.json["materials"][0]["normalTexture"],
    )
    if "TANGENT" in own:
        *tangent, side = file.array(own["TANGENT"])[0]
        frame = np.array([tangent, side * np.cross([0, 0, 1], tangent)])
    else:
        flat = np.column_stack([file.array(own["TEXCOORD_0"]), np.ones(COUNT)])
        frame = np.linalg.lstsq(flat, file.array(own["POSITION"]))[0][:2] * [[1], [-1]]
        frame /= np.linalg.norm(frame, axis=1, keepdims=True)
    x, y, z = texel(file, reference) / 127.5 - 1
    local = reference.get("scale", 1) * np.array([x, y]) @ frame + [0, 0, z]
    return file.placements()[1][0][:3, :3] @ local


def write_flat(path, material=None, tangent=None, uvs=UVS, turned=False):
    """A `turned` one is stored a quarter turn off, under a node that turns it back."""
    builder = Builder()
    arrays = {} if tangent is None else {"TANGENT": np.tile(tangent, (COUNT, 1))}
    points = FLAT.vertices @ [[0, -1, 0], [1, 0, 0], [0, 0, 1]] if turned else FLAT.vertices
    primitive = builder.primitive(points, uvs, material and material(builder), **arrays)
    builder.node(primitive, rotation=[0, 0, 0.5**0.5, 0.5**0.5] if turned else [0, 0, 0, 1])
    builder.save(path)


@pytest.mark.parametrize("scale", [1, -1])
@pytest.mark.parametrize("tangent", [None, [1, 0, 0, -1], [0.6, 0.8, 0, 1]])
@pytest.mark.parametrize(
    "target",
    [
        {"uvs": None, "turned": True},
        {"uvs": TURNED_UVS},
        {"tangent": [0, 1, 0, -1], "turned": True},
    ],
    ids=["carried", "baked", "baked along its tangents"],
)
def test_normals_lean_the_same_way_in_space(scale, tangent, target):
    write_flat("a.glb", lambda b: {"normalTexture": b.texture(LEANING) | {"scale": scale}}, tangent)
    write_flat("b.glb", **target)
    transferred()
    assert normal_in_space("out.glb") == pytest.approx(normal_in_space("a.glb"), abs=0.02)


def test_an_obj_that_would_need_the_tangents_says_so():
    write_flat("a.glb", lambda b: {"normalTexture": b.texture(LEANING)}, [1, 0, 0, -1])
    write_flat("b.glb", uvs=None)
    with pytest.warns(ShapecorrWarning, match="cannot hold the tangents"):
        transferred("out.obj")


def test_baked_anisotropy_runs_the_same_way_in_space():
    brushed = {"extensions": {"KHR_materials_anisotropy": {"anisotropyStrength": 1}}}
    write_flat("a.glb", lambda builder: colored(builder) | brushed, [1, 0, 0, 1])
    write_flat("b.glb", uvs=TURNED_UVS)
    (made,) = (out := transferred()).json["materials"]
    direction = texel(out, made["extensions"]["KHR_materials_anisotropy"]["anisotropyTexture"])
    assert direction == pytest.approx([128, 255, 255], abs=1)  # +x, which is up in the image
    assert made["normalTexture"]["scale"] == 0  # it only calls for tangents


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "AVIF"])
def test_a_carried_image_keeps_its_bytes_and_its_type(kind):
    if kind == "AVIF" and ".avif" not in Image.registered_extensions():
        pytest.skip("this Pillow has no AVIF")
    source = Player(write_sheet("a.glb", lambda builder: colored(builder, kind=kind)))
    write_sheet("b.glb", uvs=None)
    out = transferred()
    assert out.image(out.json["materials"][0][METAL]["baseColorTexture"]) == picture(RED, kind)
    assert out.json["images"][0]["mimeType"] == f"image/{kind.lower()}"
    assert out.json.get("extensionsRequired") == source.json.get("extensionsRequired")


def test_a_ktx2_image_is_named_in_a_source_and_kept_in_a_target():
    content = b"\xabKTX 20\xbb\r\n\x1a\n" + bytes(80)

    def material(builder):
        image = builder.add(
            "images", {"bufferView": builder.view(content), "mimeType": "image/ktx2"}
        )
        texture = builder.add("textures", {"extensions": {"KHR_texture_basisu": {"source": image}}})
        return {
            METAL: {"baseColorTexture": {"index": texture}},
            "occlusionTexture": {"index": texture},
        }

    write_sheet("a.glb", material), write_sheet("b.glb", material)
    with pytest.raises(InputError, match=r"a\.glb: an embedded texture is a KTX2 image"):
        transferred()
    write_sheet("a.glb", colored)
    out = transferred()
    assert out.image(out.json["materials"][0]["occlusionTexture"]) == content
    assert out.json["images"][0]["mimeType"] == "image/ktx2"


def test_vertex_colours_that_tint_a_carried_image_come_along():
    (
        write_sheet("a.glb", colored, COLOR_0=(tints := FLAT.vertices * 0.8)),
        write_sheet("b.glb", uvs=None),
    )
    assert transferred().attribute("COLOR_0") == pytest.approx(tints, abs=0.01)


@pytest.mark.filterwarnings("ignore:seams of scan.obj")
@pytest.mark.parametrize("suffix", ["glb", "obj"])
def test_a_fitted_template_keeps_its_material_names_and_gets_one_image(suffix):
    ball, image = shapes.icosphere(3), np.full((4, 4, 3), RED, np.uint8)
    count, same = len(ball.faces), np.arange(len(ball.vertices))
    uvs = textures.cube_map(*ball)[0]
    textures.write_obj("scan.obj", *ball, uvs, [image] * 11, np.arange(count) % 11)
    template = textures.write_obj("base.obj", *ball, slots=4 * np.arange(count) // count)
    template.write_text(
        "mtllib base.mtl\n" + template.read_text().replace("usemtl m", "usemtl cloth")
    )
    names = [f"cloth{k}" for k in range(4)]
    Path("base.mtl").write_text("".join(f"newmtl {name}\nKd 1 1 1\n" for name in names))
    fit = register(template, "scan.obj", output=f"fit.{suffix}", texture=True, map=same)
    if suffix == "glb":
        out = Player(fit.textured[0]).json
        assert (len(out["images"]), [each["name"] for each in out["materials"]]) == (1, names)
    else:
        lines = Path("fit_textured.mtl").read_text().splitlines()
        assert [line[7:] for line in lines if line.startswith("newmtl")] == names
        assert [file.suffix for file in fit.textured] == [".obj", ".mtl", ".png"]

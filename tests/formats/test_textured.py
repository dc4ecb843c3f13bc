import base64
import io
import json
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
import trimesh
from PIL import Image

from shapecorr import InputError, ShapecorrWarning, load
from shapecorr.formats.materials.appearance import Wrap
from shapecorr.formats.scenes.attributes import gathered, read_mesh_attributes
from shapecorr.formats.scenes.textured import painted, read_layout, read_paints
from shapecorr.geometry.closest_points import SurfacePoints
from shapecorr.transfer.baking import colors_at
from tests.textures import write_textured_glb, write_textured_obj

PIXELS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 255]]], np.uint8)
UVS = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75]]
SHOWN = [[0, 0, 255], [255, 255, 255], [255, 0, 0]]  # at those UVs
OBJ = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt .25 .25\nvt .75 .25 0\nvt .25 .75\nvn 0 0 1\n"
FACE = "f 1/1 2/2 3/3\n"


@pytest.fixture(autouse=True)
def one_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("Textures").mkdir()
    Image.fromarray(PIXELS).save("Textures/My skin.png")


def read(path):
    layout = read_layout(Path(path), len(load(path).faces))
    return painted(Path(path), layout, read_paints(Path(path), layout)[0])


def read_obj(faces="usemtl m\n" + FACE, library="newmtl m\nmap_Kd Textures/My skin.png"):
    Path("a.obj").write_text(OBJ + faces)
    Path("a.mtl").write_text(library, encoding="utf-8-sig")
    return read("a.obj")


def at_corners(look, face=0):
    return colors_at(look, SurfacePoints(np.full(3, face), np.eye(3)))[:, :3].tolist()


@pytest.mark.parametrize(
    "faces", [FACE, "USEMTL M\nf 1/1/1 2/2/1 3/3/1", "usemtl m # skin\nf -3/-3 \\\n-2/-2 -1/-1"]
)
def test_every_way_to_write_a_textured_face(faces):
    assert at_corners(read_obj(faces)) == SHOWN


@pytest.mark.parametrize(
    "statement",
    [
        "map_Kd textures\\my SKIN.PNG",
        'MAP_KD "Textures/My skin.png"\r\nKd 0 0 0',
        "\tmap_Kd -bm 0.5 -blendu on -s 1 1 1 Textures/My skin.png # diffuse",
        "map_Kd C:\\Users\\ann\\My skin.png",
        "map_Kd /home/ann/My skin.png",
    ],
)
def test_every_way_to_name_an_image(statement):
    assert at_corners(read_obj(library=f"# a comment\nnewmtl m\n{statement}\n")) == SHOWN


def test_an_image_may_be_moved_and_clamped():
    look = read_obj(library="newmtl m\nmap_Kd -o 0.5 0 -clamp on Textures/My skin.png")
    assert at_corners(look) == [[255, 255, 255], [255, 255, 255], [0, 255, 0]]


def test_materials_with_hashes_in_their_names_and_faces_without_uvs():
    faces = f"usemtl M #1\n{FACE}usemtl M #2\nf 1//1 2//1 3//1\nusemtl M #1\nf 1 2 3\nusemtl x\n"
    library = "newmtl M #1\nmap_Kd My skin.png\nnewmtl M #2\nKd 0,2 0,4 1"
    with pytest.warns(ShapecorrWarning, match="lacks the material 'x'"):
        look = read_obj(faces + FACE, library)
    firsts = [at_corners(look, face)[0] for face in range(4)]
    assert firsts == [SHOWN[0], [124, 170, 255], [160] * 3, [160] * 3]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"faces": "f 1/1 2/2 3/4\n"}, "line 9.*a UV that does not exist"),
        ({"faces": "f 1/1 2 3/3\n"}, "line 9.*only some corners"),
        ({"library": "newmtl m\nKd red"}, "line 2 of a.mtl.*not a colour"),
        ({"library": ""}, "a.mtl has no 'newmtl'"),
    ],
)
def test_bad_lines_are_named(changes, message):
    with pytest.raises(InputError, match=f"^a.obj: .*{message}"):
        read_obj(**changes)


def test_sixteen_bit_images_are_not_clipped():
    Image.fromarray(np.full((2, 2), 0x4000, np.uint16)).save("deep.png")
    assert at_corners(read_obj(library="newmtl m\nmap_Kd deep.png"))[0] == [64] * 3


@pytest.mark.parametrize("at_vertices", [True, False])
def test_ply_uvs(at_vertices):
    vertex = "property float s\nproperty float t\n" * at_vertices
    face = "property list uchar float texcoord\n" * (not at_vertices)
    rows = "".join(f"{u} {v} 0" + f" {u} {v}" * at_vertices + "\n" for u, v in UVS)
    rows += "3 0 1 2" + " 6 .25 .25 .75 .25 .25 .75" * (not at_vertices)
    Path("a.ply").write_text(
        "ply\nformat ascii 1.0\ncomment TextureFile My skin.png\nelement vertex 3\n"
        f"property float x\nproperty float y\nproperty float z\n{vertex}element face 1\n"
        f"property list uchar int vertex_indices\n{face}end_header\n{rows}\n"
    )
    assert at_corners(read("a.ply")) == SHOWN
    assert read_mesh_attributes(Path("a.ply")) == []


def test_a_glb_as_trimesh_writes_it_with_a_factor_in_linear_light():
    material = trimesh.visual.material.PBRMaterial(
        baseColorTexture=Image.fromarray(PIXELS), baseColorFactor=[255, 255, 128, 255]
    )
    visual = trimesh.visual.TextureVisuals(UVS, material)
    trimesh.Trimesh(np.eye(3), [[0, 1, 2]], visual=visual).export("a.glb")
    assert at_corners(read("a.glb")) == [[0, 0, 188], [255, 255, 188], [255, 0, 0]]


def write_gltf(attributes, reference=(), **changes):
    """One triangle. Its image has the rows of PIXELS, and glTF counts them from the top."""
    arrays = {"POSITION": np.eye(3, dtype="<f4")} | attributes
    content = io.BytesIO()
    Image.fromarray(PIXELS).save(content, "PNG")
    primitive = {"attributes": {key: k for k, key in enumerate(arrays)}, "material": 0}
    document = {
        "asset": {"version": "2.0"},
        "meshes": [{"primitives": [primitive]}],
        "materials": [
            {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, **dict(reference)}}}
        ],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{}],
        "images": [{"uri": data_uri(content.getvalue())}],
        "buffers": [{"uri": data_uri(each.tobytes())} for each in arrays.values()],
        "bufferViews": [
            {"buffer": k, "byteLength": a.nbytes} for k, a in enumerate(arrays.values())
        ],
        "accessors": [
            {
                "bufferView": k,
                "count": len(each),
                "type": f"VEC{each.shape[1]}",
                "componentType": 5126 if each.dtype.kind == "f" else 5121,
            }
            for k, each in enumerate(arrays.values())
        ],
    }
    Path("a.gltf").write_text(json.dumps(document | changes))
    return Path("a.gltf")


def data_uri(content):
    return "data:;base64," + base64.b64encode(content).decode()


def test_a_second_set_of_uvs_with_a_transform_and_a_mirroring_sampler():
    # By KHR_texture_transform, a quarter turn takes (u, v) to (v, -u).
    transform = {"rotation": np.pi / 2, "scale": [2, 2], "offset": [0, 2]}
    reference = {"texCoord": 1, "extensions": {"KHR_texture_transform": transform}}
    uvs = np.array([[3, 1], [3, 3], [1, 1]], "<f4") / 8
    changes = {"samplers": [{"wrapT": Wrap.MIRROR}], "images": [{"uri": "Textures/My%20skin.png"}]}
    assert at_corners(read(write_gltf({"TEXCOORD_1": uvs}, reference, **changes))) == SHOWN


def test_a_gltf_with_too_few_uvs_is_damaged():
    with pytest.raises(InputError, match="3 vertices has 2 of TEXCOORD_0"):
        read(write_gltf({"TEXCOORD_0": np.eye(2, dtype="<f4")}))


def test_gltf_skins_with_eight_influences():
    joints = np.arange(24, dtype="u1").reshape(3, 8)
    weights = (joints / 32).astype("<f4")
    sets = {"JOINTS_1": joints[:, 4:], "JOINTS_0": joints[:, :4]}
    sets |= {"WEIGHTS_0": weights[:, :4], "WEIGHTS_1": weights[:, 4:]}
    found = dict(read_mesh_attributes(write_gltf(sets)))
    assert (found["joints"].tolist(), found["weights"].tolist()) == (
        joints.tolist(),
        weights.tolist(),
    )


def test_colours_in_an_off_file_come_after_its_normals():
    Path("a.off").write_text("CNOFF\n2 0 0\n0 0 0 0 0 1 255 0 51 255\n1 0 0 0 0 1 0 9 0 255\n")
    found = gathered(read_mesh_attributes(Path("a.off")), "a.off")
    assert found["color"].tolist() == [[255, 0, 51, 255], [0, 9, 0, 255]]


def through(suffix, look, source):
    write = write_textured_glb if suffix == ".glb" else write_textured_obj
    write(Path("out" + suffix), load(source), np.eye(3), look)
    return read("out" + suffix).materials[0]


def glb_material():
    data = Path("out.glb").read_bytes()
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])["materials"][0]


@pytest.fixture
def glossy():
    Image.fromarray(np.dstack([PIXELS, np.uint8([[30, 160], [255, 100]])])).save("glossy.png")
    Image.fromarray(np.uint8([[0, 10], [20, 255]])).save("grey.png")


@pytest.mark.parametrize(
    ("statements", "mode", "opacity"),
    [
        ("map_Kd glossy.png\nd 1\nTr 1", "OPAQUE", [255] * 4),
        ("map_d glossy.png\nmap_Kd glossy.png", "BLEND", [30, 160, 255, 100]),
        ("map_Kd glossy.png\nmap_d grey.png", "BLEND", [0, 10, 20, 255]),
        ("Kd 1 0 0\nmap_d grey.png", "BLEND", [0, 10, 20, 255]),
        ("d 0.2\nmap_Kd glossy.png", "BLEND", [51] * 4),
        ("d 0.2\nKd 1 0 0", "BLEND", [51]),
    ],
)
def test_an_obj_is_see_through_only_where_it_says_so(glossy, statements, mode, opacity):
    look = read_obj(library=f"newmtl m\n{statements}")
    for suffix in ".obj", ".glb":
        assert through(suffix, look, "a.obj").pixels[..., 3].ravel().tolist() == opacity
    assert glb_material()["alphaMode"] == mode


@pytest.mark.parametrize(
    ("alpha", "opacity"),
    [
        ({"alphaMode": "OPAQUE"}, [255] * 4),
        ({"alphaMode": "BLEND"}, [30, 160, 255, 100]),
        ({"alphaMode": "MASK"}, [0, 255, 255, 0]),
        ({"alphaMode": "MASK", "alphaCutoff": 0.2}, [0, 255, 255, 255]),
    ],
)
def test_a_gltf_keeps_its_kind_of_transparency(glossy, alpha, opacity):
    materials = [alpha | {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
    uvs = {"TEXCOORD_0": np.float32(UVS)}
    look = read(write_gltf(uvs, materials=materials, images=[{"uri": "glossy.png"}]))
    for suffix in ".obj", ".glb":
        assert through(suffix, look, "a.gltf").pixels[..., 3].ravel().tolist() == opacity
    assert glb_material()["alphaMode"] == alpha["alphaMode"]
    assert look.masked == (alpha["alphaMode"] == "MASK")


def test_kd_is_linear_like_a_base_colour_factor():
    look = read_obj(library="newmtl m\nKd 0.8 0.2 0.1")
    through(".glb", look, "a.obj"), through(".obj", look, "a.obj")
    factor = glb_material()["pbrMetallicRoughness"]["baseColorFactor"]
    kd = [float(word) for word in Path("out.mtl").read_text().split("Kd")[1].split()[:3]]
    assert np.allclose([factor[:3], kd], [0.8, 0.2, 0.1], atol=0.004)


def test_vertex_colours_of_a_gltf_are_linear_but_for_their_opacity():
    path = write_gltf({"COLOR_0": np.full((3, 4), 0.2158, "<f4")})
    assert gathered(read_mesh_attributes(path), "")["color"][0].tolist() == [128, 128, 128, 55]


def test_an_image_is_read_at_its_full_path(tmp_path):
    """Except on Windows, C: is a folder like any other."""
    folder = tmp_path / "art" if tmp_path.drive else Path("C:/art")
    folder.mkdir(parents=True)
    image = Path("Textures/My skin.png").replace(folder / "skin.png")
    assert at_corners(read_obj(library=f"newmtl m\nmap_Kd {PureWindowsPath(str(image))}")) == SHOWN
    uvs = {"TEXCOORD_0": np.float32([[u, 1 - v] for u, v in UVS])}
    for uri in image.as_posix(), f"file:///{image.as_posix()}", image.absolute().as_uri():
        assert at_corners(read(write_gltf(uvs, images=[{"uri": uri}]))) == SHOWN

"""A damaged file is read or refused with a message. Set FUZZ_ROUNDS for a longer search."""

import contextlib
import copy
import json
import os
import random
import re
import struct
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from shapecorr import InputError, Shape, load, load_map, transfer_rig
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.formats.graph_data.graph_tables import read_graph_tables
from shapecorr.formats.landmarks.files import read_landmarks
from shapecorr.formats.meshes.depth_images import write_depth_image
from shapecorr.formats.scenes.attributes import read_mesh_attributes
from shapecorr.formats.scenes.textured import painted, read_layout, read_paints
from shapecorr.formats.tables.indices import read_indices
from shapecorr.formats.tables.pins import read_pins
from shapecorr.formats.tables.vertex_tables import read_vertex_table
from shapecorr.range_map import Camera
from tests import shapes, textures
from tests.characters import write_character
from tests.formats.test_gltf import DOCUMENT, skinned
from tests.formats.test_landmarks import FILES
from tests.formats.test_meshes import as_text
from tests.graphs.samples import TABLES, write_tables

pytestmark = pytest.mark.filterwarnings("error", "ignore::shapecorr.ShapecorrWarning")

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 20))
CUBE = Shape(*shapes.cube(), name="a.ply")
WORDS = [b"", b"0", b"-1", b"nan", b"1e999", b"4294967296", b"9" * 30, b"0x10", b"1_0", b"\xff"]
WORDS += [b"\0", b'"', b"/", b"\\\n", b"#", b"list", b"1.5", b"\xc2\xb2", b"[" * 5000, b"9" * 5000]
VALUES = [None, True, -1, 0, 1, 2**40, 10**400, 0.5, float("nan"), "", "\0", [], [[]], {}, [0] * 3]


def whole_mesh(path):
    shape = load(path)
    assert shape.faces.min(initial=0) >= 0
    assert shape.faces.max(initial=-1) < len(shape.vertices)
    with contextlib.suppress(InputError):
        read_mesh_attributes(path)
    layout = read_layout(path, len(shape.faces))
    assert len(layout.uvs) == len(shape.faces)
    painted(path, layout, read_paints(path, layout)[0])


def whole_scene(path):
    """All that `transfer rig` does with a source, and with a target."""
    transfer_rig(path, path, output=path.with_name("rigged.glb"), map=identity(load(path)))


def identity(shape):
    found = placed(of_vertex_map(np.arange(len(shape.vertices))), shape, shape, "")
    return replace(found, method="given", reliable=True)


def landmarks(path):
    found = read_landmarks(path, CUBE)
    assert found.points.shape == (len(found.labels), 3)


def graph(path):
    read_graph_tables(path.parent)


# A name, then the file's content or else None if `written` makes it, and its reader.
CASES = {
    **{f"text{s}": (f"a{s}", as_text(s), whole_mesh) for s in (".obj", ".off", ".ply")},
    **{name: (file, text.encode(), landmarks) for name, (file, text, *_) in FILES.items()},
    **{
        name: (name, None, whole_mesh)
        for name in ("skin.obj", "skin.glb", "skin.ply", "binary.ply", "binary.stl", "text.stl")
    },
    "pts": ("a.pts", b"x y z r g b\n2\n0 1 2.5 9 9 9\n3 4 5 0 0 255\n", whole_mesh),
    "gltf": ("a.gltf", json.dumps(DOCUMENT).encode(), whole_mesh),
    "skinned": ("a.gltf", json.dumps(skinned()).encode(), whole_mesh),
    "scene": ("hero.glb", None, whole_scene),
    "mtl": ("skin.mtl", None, lambda path: whole_mesh(path.with_suffix(".obj"))),
    "texture": ("skin0.png", None, lambda path: whole_mesh(path.with_name("skin.obj"))),
    "depth": ("view.png", None, load),
    "camera": ("view.camera.json", None, lambda path: load(path.with_name("view.png"))),
    "wrap": ("a.json", b'{"tip": [3, 0.25, 0.5], "base": [0, 1, 0]}', landmarks),
    "pins": ("a.csv", b"ax,ay,az,bx,by,bz\n0,1,2,3,4,5\n1.5,1,2,3,4,5\n", read_pins),
    "indices": ("a.txt", b"3\n-1\n20\n", read_indices),
    "pairs": ("a.txt", b"to,from\n3,0\n-1,2\n20,1\n", read_indices),
    "indexed table": ("a.csv", b"sep=;\n;0;1\n0;0,5;1,200\n1;2;3\n", read_vertex_table),
    "features": ("features.csv", TABLES["features"].encode(), graph),
    "table": ("a.csv", b"vertex,weight,part\n0,0.5,arm\n1,2,leg\n", read_vertex_table),
    "map": ("map.npz", None, load_map),
}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, image = tmp_path_factory.mktemp("fuzz"), np.full((4, 4, 3), 99, np.uint8)
    uvs = np.random.default_rng(0).random((12, 3, 2))
    skin = trimesh.load(textures.write_obj(folder / "skin.obj", *shapes.cube(), uvs, [image]))
    skin.export(folder / "skin.glb")
    skin.export(folder / "skin.ply", encoding="ascii")
    skin.export(folder / "binary.stl")
    skin.export(folder / "text.stl", "stl_ascii")
    shapes.write_ply(folder / "binary.ply", *shapes.cube())
    write_depth_image(folder / "view.png", np.full((4, 4), 900, np.uint16), Camera(90, 90, 2, 2))
    of_vertex_map(np.arange(4)).save(folder / "map.npz")
    write_character(folder / "hero.glb", np.zeros((12, 2)), resolution=1)
    return write_tables(folder)


def damaged(data, dice):
    if data.startswith(b"glTF") and dice.random() < 0.7:
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        text = json.dumps(with_another_value(json.loads(data[20:end]), dice)).encode()
        sizes = struct.pack("<2I", len(data) - end + 20 + len(text), len(text))
        return data[:8] + sizes + b"JSON" + text + data[end:]
    if data.startswith(b"{") and dice.random() < 0.7:
        return json.dumps(with_another_value(json.loads(data), dice)).encode()
    for _ in range(dice.randint(1, 3)):
        data = with_other_bytes(data, dice) or b"x"
    return data


def with_other_bytes(data, dice):
    place, lines = dice.randrange(len(data)), data.split(b"\n")
    words, line = [*re.finditer(rb"[\w.+-]+|^", data)], dice.randrange(len(lines))
    start, stop = dice.choice(words).span()
    return dice.choice(
        [
            data[:place],
            data[:place] + dice.randbytes(1) + data[place + 1 :],
            data[:place] + dice.randbytes(dice.randrange(4)) + data[place + dice.randrange(10) :],
            data[:place] + b"\xff\xff\xff\x7f" + data[place + 4 :],
            data[:start] + dice.choice(WORDS) + data[stop:],
            data[:start] + dice.choice(words).group() + data[stop:],
            b"\n".join(
                [*lines[:line], *dice.choices(lines, k=dice.randrange(3)), *lines[line + 1 :]]
            ),
        ]
    )


def with_another_value(document, dice):
    def places(parent):
        for key, child in parent.items() if isinstance(parent, dict) else enumerate(parent):
            yield parent, key
            if isinstance(child, dict | list):
                yield from places(child)

    parent, key = dice.choice([*places(document)])
    parent[key] = copy.deepcopy(dice.choice(VALUES))
    if dice.random() < 0.15:
        del parent[key]
    return document


@pytest.mark.parametrize("case", CASES)
def test_damage_is_read_or_refused_by_name(written, case):
    name, content, read = CASES[case]
    path, dice, refused = written / name, random.Random(case), 0
    sound = content or path.read_bytes()
    try:
        for _ in range(ROUNDS):
            path.write_bytes(data := damaged(sound, dice))
            try:
                read(path)
            except InputError as error:
                assert str(written) in str(error), data
                refused += 1
            except Exception as error:
                error.add_note(repr(data))
                raise
    finally:
        path.write_bytes(sound)
    read(path)
    assert refused > 0

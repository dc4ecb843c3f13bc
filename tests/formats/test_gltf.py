import base64
import json
import struct

import numpy as np
import pytest

from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import load

POINTS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]])
# Four positions, each followed by four bytes of something else, then indices.
BUFFER = np.c_[POINTS, [9] * 4].astype("<f4").tobytes() + struct.pack("<4H", 0, 1, 2, 4)
TRIANGLE = {"attributes": {"POSITION": 0}, "indices": 1}
POSITIONS = {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"}
INDICES = {"bufferView": 1, "componentType": 5123, "count": 3, "type": "SCALAR"}
DOCUMENT = {
    "asset": {"version": "2.0"},
    "scenes": [{"nodes": [0]}],
    "nodes": [{"mesh": 0}],
    "meshes": [{"primitives": [TRIANGLE]}],
    "accessors": [POSITIONS, INDICES],
    "bufferViews": [
        {"buffer": 0, "byteLength": 64, "byteStride": 16},
        {"buffer": 0, "byteOffset": 64, "byteLength": 8},
    ],
    "buffers": [
        {"uri": "data:application/gltf-buffer;base64," + base64.b64encode(BUFFER).decode()}
    ],
}


@pytest.fixture
def read(tmp_path):
    def write_and_load(**changes):
        path = tmp_path / "scene.gltf"
        path.write_text(json.dumps(DOCUMENT | changes), encoding="utf-8-sig")
        return load(path)

    return write_and_load


def test_a_buffer_in_a_data_uri_or_a_neighbouring_file(read, tmp_path):
    (tmp_path / "my scan.bin").write_bytes(BUFFER)
    for shape in read(), read(buffers=[{"uri": "my%20scan.bin"}]):
        assert shape.vertices.tolist() == POINTS.tolist()
        assert shape.faces.tolist() == [[0, 1, 2]]


def test_a_glb_is_read_whole_or_not_at_all(tmp_path):
    text = json.dumps(DOCUMENT | {"buffers": [{"byteLength": 72}]}).encode().ljust(1000)
    chunks = struct.pack("<I4s1000sI4s", 1000, b"JSON", text, 72, b"BIN\0") + BUFFER
    data = struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks
    path = tmp_path / "scene.glb"
    path.write_bytes(data)
    assert load(path).vertices.tolist() == POINTS.tolist()
    for length in 4, 19, 500, len(data) - 1:
        path.write_bytes(data[:length])
        with pytest.raises(InputError, match="cut short"):
            load(path)


def test_transforms_scale_then_rotate_then_move_from_child_to_parent(read):
    quarter_turn = [0, 0, 0.5**0.5, 0.5**0.5]
    parent = {"matrix": [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 7, 1], "children": [1]}
    child = {"mesh": 0, "scale": [3, 1, 1], "rotation": quarter_turn, "translation": [1, 0, 0]}
    expected = [[2, 0, 7], [2, 6, 7], [0, 0, 7], [0, 6, 7]]
    np.testing.assert_allclose(read(nodes=[parent, child]).vertices, expected, atol=1e-12)


def test_a_mirrored_node_keeps_its_faces_outward(read):
    shape = read(nodes=[{"mesh": 0, "scale": [-1, 1, 1]}])
    a, b, c = shape.vertices[shape.faces[0]]
    assert np.cross(b - a, c - a).tolist() == [0, 0, 1]


def test_nodes_of_the_default_scene_come_depth_first(read):
    nodes = [{"mesh": 0, "translation": [10 * index, 0, 0]} for index in range(5)]
    nodes[2]["children"] = [3, 0]
    shape = read(nodes=nodes, scene=1, scenes=[{"nodes": [4]}, {"nodes": [2, 1]}])
    assert shape.vertices[::4, 0].tolist() == [20, 50, 20, 10]
    assert shape.faces[:, 0].tolist() == [0, 4, 8, 12]


def test_strips_fans_and_points_share_their_positions(read):
    primitives = [{"attributes": {"POSITION": 0}, "mode": mode} for mode in (5, 6, 0, 1)]
    shape = read(meshes=[{"primitives": primitives}])
    assert len(shape.vertices) == 4
    assert shape.faces.tolist() == [[0, 1, 2], [1, 3, 2], [0, 1, 2], [0, 2, 3]]


def test_sparse_values_replace_their_rows(read):
    rows, values = {"bufferView": 1, "componentType": 5123}, {"bufferView": 0, "byteOffset": 48}
    sparse = {"count": 1, "indices": rows, "values": values}
    shape = read(accessors=[POSITIONS | {"sparse": sparse}, INDICES])
    assert shape.vertices.tolist() == POINTS[[3, 1, 2, 3]].tolist()


def test_quantised_positions_are_scaled(read):
    quantised = INDICES | {"type": "VEC3", "count": 1, "normalized": True}
    cloud = {"primitives": [{"attributes": {"POSITION": 0}, "mode": 0}]}
    shape = read(accessors=[quantised], meshes=[cloud])
    assert shape.vertices.tolist() == [[0, 1 / 65535, 2 / 65535]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"asset": {"version": "1.0"}}, "only version 2"),
        ({"buffers": [{"uri": "absent.bin"}]}, r"buffer .*absent\.bin is missing"),
        ({"buffers": [{"uri": "scheme:scan.bin"}]}, r"scheme:scan\.bin is missing"),
        ({"buffers": [{"uri": "data:;base64,AAAA"}]}, "cut short"),
        ({"accessors": [POSITIONS | {"count": 10**7}, INDICES]}, "do not fit"),
        ({"accessors": [POSITIONS, INDICES | {"byteOffset": 2}]}, "uses vertex 4"),
        ({"accessors": [POSITIONS, INDICES | {"count": 2}]}, "whole triangles"),
        ({"nodes": [{"mesh": 0, "children": [0]}]}, "ancestor"),
        ({"nodes": [{"mesh": -1}]}, "does not exist"),
        ({"nodes": [{"camera": 0}]}, "no mesh"),
        ({"meshes": [{"primitives": 3}]}, "wrong kind"),
    ],
)
def test_bad_files_are_explained(read, changes, message):
    with pytest.raises(InputError, match=message):
        read(**changes)


def test_a_sparse_accessor_without_a_view_starts_as_zeros(read):
    rows, values = {"bufferView": 1, "componentType": 5123}, {"bufferView": 0, "byteOffset": 48}
    zeros = {key: value for key, value in POSITIONS.items() if key != "bufferView"}
    sparse = {"count": 1, "indices": rows | {"byteOffset": 4}, "values": values}
    shape = read(accessors=[zeros | {"sparse": sparse}, INDICES])
    assert shape.vertices.tolist() == POINTS[[0, 0, 3, 0]].tolist()


def skinned():
    """The armature's scale is undone by the binding. The second joint has since risen by 3."""
    joints = np.tile(np.uint8([0, 1, 0, 0]), (4, 1))
    weights = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0.5, 0.5, 0, 0], [1, 0, 0, 0]], "<f4")
    unbinding = np.tile(np.diag([4, 4, 4, 1]).astype("<f4"), (2, 1, 1))
    unbinding[1, 3, 0] = -8  # by columns
    data = base64.b64encode(joints.tobytes() + weights.tobytes() + unbinding.tobytes()).decode()
    more = [(0, 5121, 4, "VEC4"), (16, 5126, 4, "VEC4"), (80, 5126, 2, "MAT4")]
    keys = "byteOffset", "componentType", "count", "type"
    accessors = [dict(zip(keys, each, strict=True), bufferView=2) for each in more]
    attributes = {"POSITION": 0, "JOINTS_0": 2, "WEIGHTS_0": 3}
    armature = {"children": [1, 2, 3], "scale": [0.25] * 3}
    return DOCUMENT | {
        "nodes": [
            armature,
            {"mesh": 0, "skin": 0, "scale": [-1, 1, 1]},
            {},
            {"translation": [8, 0, 12]},
        ],
        "skins": [{"joints": [2, 3], "inverseBindMatrices": 4}],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 1}]}],
        "accessors": [POSITIONS, INDICES, *accessors],
        "bufferViews": [*DOCUMENT["bufferViews"], {"buffer": 1, "byteLength": 208}],
        "buffers": [*DOCUMENT["buffers"], {"uri": f"data:;base64,{data}"}],
    }


def test_only_its_joints_place_a_skinned_mesh(read):
    shape = read(**skinned())
    assert shape.vertices.tolist() == [[0, 0, 0], [1, 0, 3], [0, 1, 1.5], [1, 1, 0]]
    assert shape.faces.tolist() == [[0, 1, 2]]


def test_parts_are_named_by_their_nodes_or_else_by_their_materials(read):
    nodes = [{"mesh": 0, "name": name} for name in ("hair", "body", "hair")]
    shape = read(nodes=nodes, scenes=[{"nodes": [0, 1, 2]}])
    assert shape.part_names == ("hair", "body")
    assert shape.vertex_parts.tolist() == [0, 0, 0, -1, 1, 1, 1, -1, 0, 0, 0, -1]
    meshes = [{"primitives": [TRIANGLE | {"material": index} for index in (1, 0)]}]
    shape = read(meshes=meshes, materials=[{"name": "skin"}, {"name": "eye"}])
    assert shape.part_names == ("eye", "skin")
    assert (read().part_names, read().vertex_parts) == ((), None)

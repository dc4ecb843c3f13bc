"""A small rigged character, written as a GLB file with none of shapecorr's code.

It is a bent-able arm along y in two named parts: the skin, and a hat that hangs from the last
joint. It has a morph target, and a clip that bends the elbow and raises the morph.
"""

import json
import struct
from pathlib import Path

import numpy as np

from tests import shapes

ELBOW = np.array([0.0, 2.0, 0.0])
QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]  # about z


def arm(resolution):
    """From y = 0 to 4, and flattened so that its twist shows."""
    sphere, faces = shapes.icosphere(resolution)
    return shapes.Mesh(sphere * [0.5, 2, 0.3] + ELBOW, faces)


def forearm_weight(points):
    return np.clip((points[:, 1] - 1.8) / 0.4, 0, 1)


def bulge(points):
    return np.outer(np.clip(1 - np.abs(points[:, 1] - 1) / 0.6, 0, 1) ** 2, [0, 0, 0.2])


def bent(points):
    """Linear blend skinning at the clip's last key, less the morph."""
    turned = (points - ELBOW) @ [[0, 1, 0], [-1, 0, 0], [0, 0, 1]] + ELBOW
    return points + forearm_weight(points)[:, None] * (turned - points)


def write_character(path, uvs=None, resolution=6, **changes):
    """Its armature is in centimetres, as many exporters leave it."""
    arrays = []

    def accessor(values, dtype="<f4"):
        arrays.append(np.asarray(values, dtype).reshape(len(values), -1))
        return len(arrays) - 1

    (vertices, faces), hat = arm(resolution), shapes.icosphere(1)
    share, none = forearm_weight(vertices), np.zeros(len(vertices))
    attributes = {
        "POSITION": accessor(vertices),
        "JOINTS_0": accessor(np.tile([0, 1, 0, 0], (len(vertices), 1)), "<u2"),
        "WEIGHTS_0": accessor(np.column_stack([1 - share, share, none, none])),
    }
    attributes |= {} if uvs is None else {"TEXCOORD_0": accessor(uvs)}
    skin = {"attributes": attributes, "indices": accessor(faces.ravel(), "<u4"), "material": 0}
    skin["targets"] = [{"POSITION": accessor(bulge(vertices))}]
    cap = {"attributes": {"POSITION": accessor(20 * hat.vertices + [0, 205, 0])}}
    cap["indices"] = accessor(hat.faces.ravel(), "<u4")
    binds = np.array([np.diag([100.0, 100, 100, 1])] * 2)
    binds[1, 3, :3] = -100 * ELBOW
    times = accessor([0, 1])
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 3]}],
        "nodes": [
            {"name": "Armature", "scale": [0.01] * 3, "children": [1]},
            {"name": "shoulder", "children": [2]},
            {"name": "elbow", "translation": (100 * ELBOW).tolist(), "children": [4]},
            {"name": "Body", "mesh": 0, "skin": 0},
            {"name": "Hat", "mesh": 1},
        ],
        "meshes": [
            {"primitives": [skin], "extras": {"targetNames": ["bulge"]}},
            {"primitives": [cap]},
        ],
        "materials": [{"name": "skin", "emissiveFactor": [0.25, 0, 0]}],
        "skins": [{"joints": [1, 2], "inverseBindMatrices": accessor(binds)}],
        "animations": [
            {
                "name": "flex",
                "channels": [
                    {"sampler": 0, "target": {"node": 2, "path": "rotation"}},
                    {"sampler": 1, "target": {"node": 3, "path": "weights"}},
                ],
                "samplers": [
                    {"input": times, "output": accessor([[0, 0, 0, 1], QUARTER_TURN])},
                    {"input": times, "output": accessor([0, 1])},
                ],
            }
        ],
    }
    return write_glb(path, document | changes, arrays)


def write_glb(path, document, arrays):
    kinds = {"<f4": 5126, "<u2": 5123, "<u4": 5125}
    types = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
    starts = np.cumsum([0, *(each.nbytes for each in arrays)]).tolist()
    views = zip(starts, arrays, strict=False)
    document = document | {
        "buffers": [{"byteLength": starts[-1]}],
        "bufferViews": [{"buffer": 0, "byteOffset": at, "byteLength": a.nbytes} for at, a in views],
        "accessors": [
            {
                "bufferView": at,
                "componentType": kinds[a.dtype.str],
                "count": len(a),
                "type": types[a.shape[1]],
            }
            for at, a in enumerate(arrays)
        ],
    }
    text = json.dumps(document).encode()
    chunks = {
        b"JSON": text + b" " * (-len(text) % 4),
        b"BIN\0": b"".join(map(np.ndarray.tobytes, arrays)),
    }
    body = b"".join(struct.pack("<I4s", len(each), kind) + each for kind, each in chunks.items())
    Path(path).write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
    return Path(path)

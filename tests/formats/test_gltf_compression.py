import base64
import json
import sys

import DracoPy
import meshopt
import numpy as np
import pytest

from shapecorr import InputError, load
from tests import shapes

POINTS, FACES = (shapes.icosphere(3)[k].astype(kind) for k, kind in enumerate(("<f4", "<u4")))
ACCESSORS = [
    {"componentType": 5126, "count": len(POINTS), "type": "VEC3"},
    {"componentType": 5125, "count": FACES.size, "type": "SCALAR"},
]
PRIMITIVE = {"attributes": {"POSITION": 0}, "indices": 1}


def draco():
    content = DracoPy.encode(POINTS, FACES, quantization_bits=20)
    packed = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}}
    views = [{"buffer": 0, "byteLength": len(content)}]
    return content, views, ACCESSORS, PRIMITIVE | {"extensions": packed}, [*packed]


def optimized():
    content, views, name = b"", [], "EXT_meshopt_compression"
    for rows, mode in (POINTS, "ATTRIBUTES"), (FACES.ravel(), "TRIANGLES"):
        own = bytes(meshopt.encode_gltf_buffer(rows, mode))
        packed = {"buffer": 0, "byteOffset": len(content), "byteLength": len(own), "mode": mode}
        packed |= {"count": len(rows), "byteStride": rows[0].nbytes}
        views.append({"buffer": 1, "byteLength": rows.nbytes, "extensions": {name: packed}})
        content += own
    accessors = [each | {"bufferView": view} for view, each in enumerate(ACCESSORS)]
    return content, views, accessors, PRIMITIVE, [name]


def written(folder, content, views, accessors, primitive, required):
    document = {
        "asset": {"version": "2.0"},
        "extensionsRequired": required,
        "meshes": [{"primitives": [primitive]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"uri": "data:;base64," + base64.b64encode(content).decode()}, {}],
    }
    (folder / "a.gltf").write_text(json.dumps(document))
    return folder / "a.gltf"


@pytest.mark.parametrize("compressed", [draco, optimized])
def test_the_triangles_are_those_that_were_compressed(tmp_path, compressed):
    shape = load(written(tmp_path, *compressed()))
    centers = (x[f].mean(axis=1) for x, f in ((shape.vertices, shape.faces), (POINTS, FACES)))
    ours, theirs = (np.sort(each @ [1, 2**0.5, 3**0.5]) for each in centers)
    assert ours == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize("compressed", [draco, optimized])
def test_damage_and_a_missing_library_are_named(tmp_path, compressed, monkeypatch):
    content, *rest = compressed()
    with pytest.raises(InputError, match="cannot be decoded"):
        load(written(tmp_path, bytes(len(content)), *rest))
    for name in "DracoPy", "meshopt":
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=r"shapecorr\[compressed\]"):
        load(written(tmp_path, content, *rest))

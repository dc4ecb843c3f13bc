"""Write a textured mesh as one GLB file, with a primitive for each material."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray
from shapecorr.formats.materials.appearance import Appearance, Material, to_linear, translucent
from shapecorr.formats.materials.images import encode_png
from shapecorr.formats.meshes.gltf_document import COMPONENT_TYPES, WIDTHS, Json
from shapecorr.formats.output import write_whole
from shapecorr.shape import Shape

VERTEX_DATA, INDEX_DATA = 34962, 34963
FAR_OFF = 100  # times its own size from the origin, a mesh loses detail in float32


def write_textured_glb(path: Path, shape: Shape, normals: FloatArray, look: Appearance) -> None:
    """glTF has one UV a vertex, so vertices split at seams. It cannot hold NaN vertices."""
    finite = np.all(np.isfinite(shape.vertices), axis=1)[shape.faces].all(axis=1)
    used = shape.vertices[shape.faces[finite].ravel()]
    center = np.median(used, axis=0)
    center *= np.abs(center).max() > FAR_OFF * np.ptp(used, axis=0).max()

    file = _Builder(shape.space)
    for pixels in look.images:
        file.add("images", {"bufferView": file.view(encode_png(pixels)), "mimeType": "image/png"})
    primitives, (uvs, corner_uvs) = [], look.layout.shared_uvs()
    for slot, (name, material) in enumerate(zip(look.layout.names, look.materials, strict=True)):
        if (own := finite & (look.layout.slots == slot)).any():
            pairs = shape.faces[own] * len(uvs) + corner_uvs[own]
            distinct, corners = np.unique(pairs, return_inverse=True)
            vertices, which_uv = np.divmod(distinct, len(uvs))
            arrays = {
                "POSITION": shape.vertices[vertices] - center,
                "NORMAL": normals[vertices],
                "TEXCOORD_0": uvs[which_uv] * [1, -1] + [0, 1],  # glTF counts from the top
            }
            attributes = {key: file.accessor(each.astype("<f4")) for key, each in arrays.items()}
            indices = file.accessor(corners.astype("<u4").reshape(-1, 1))
            paint = file.add("materials", _material(file, name, material, look))
            primitives.append({"attributes": attributes, "indices": indices, "material": paint})
    mesh = file.add("meshes", {"primitives": primitives})
    node = file.add("nodes", {"mesh": mesh, "translation": center.tolist()})
    file.add("scenes", {"nodes": [node]})
    write_whole(path, file.glb())


def _material(file: "_Builder", name: str, material: Material, look: Appearance) -> Json:
    model: Json = {"metallicFactor": 0}
    if material.plain:
        color = material.pixels[0, 0] / 255
        model["baseColorFactor"] = [*to_linear(color[:3]).tolist(), color[3]]
    else:
        sampler = file.add("samplers", {"wrapS": material.wrap[0], "wrapT": material.wrap[1]})
        texture = {"source": look.image_number(material), "sampler": sampler}
        model["baseColorTexture"] = {"index": file.add("textures", texture)}
    mode = "MASK" if material.masked else "BLEND" if translucent(material.pixels) else "OPAQUE"
    return {"name": name, "pbrMetallicRoughness": model, "alphaMode": mode, "doubleSided": True}


class _Builder:
    """A document and its one buffer. Each method returns the index of what it added."""

    def __init__(self, space: str) -> None:
        self._json: Json = {"asset": {"version": "2.0", "generator": "shapecorr"}, "scene": 0}
        if space:
            self._json["asset"]["extras"] = {"frame": f"SPACE={space}"}
        self._buffer = bytearray()

    def add(self, kind: str, entry: Json) -> int:
        self._json.setdefault(kind, []).append(entry)
        return len(self._json[kind]) - 1

    def view(self, content: bytes, **fields: int) -> int:
        place = {"buffer": 0, "byteOffset": len(self._buffer), "byteLength": len(content)}
        self._buffer += content + bytes(-len(content) % 4)
        return self.add("bufferViews", place | fields)

    def accessor(self, rows: NDArray[Any]) -> int:
        target = VERTEX_DATA if rows.dtype.kind == "f" else INDEX_DATA
        accessor = {
            "bufferView": self.view(rows.tobytes(), target=target),
            "componentType": next(c for c, kind in COMPONENT_TYPES.items() if rows.dtype == kind),
            "type": next(name for name, width in WIDTHS.items() if width == rows.shape[1]),
            "count": len(rows),
            "min": rows.min(axis=0).tolist(),
            "max": rows.max(axis=0).tolist(),
        }
        return self.add("accessors", accessor)

    def glb(self) -> bytes:
        text = json.dumps(self._json | {"buffers": [{"byteLength": len(self._buffer)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON")
            + text
            + struct.pack("<I4s", len(self._buffer), b"BIN\0")
            + self._buffer
        )
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks

"""glTF 2 and GLB: the default scene as one mesh, with its UVs, materials and attributes.

Our own, because trimesh drops skins, morph targets and animations, and takes as long to import as
a match takes. See tools/check_formats.py.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.materials.appearance import UNPAINTED, Layout, Paint, to_srgb
from shapecorr.formats.meshes.base import COLOR, Attributes, MeshFile, damaged
from shapecorr.formats.meshes.gltf_document import WIDTHS, Document, schema_errors
from shapecorr.formats.meshes.gltf_materials import material_of, placement, read_paint, uv_source
from shapecorr.formats.meshes.gltf_scene import Part, flatten

ATTRIBUTE_NAMES = {"COLOR_0": COLOR, "JOINTS_0": "joints", "WEIGHTS_0": "weights"}
REMAINDER = "_REMAINDER"  # after the name of an attribute: what float32 rounded off its labels


class GltfFile(MeshFile):
    @schema_errors()
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.document = Document.read(self)
        self.vertices, self.parts = flatten(self.document)

    def geometry(self) -> tuple[FloatArray, IntArray]:
        return self.vertices, np.concatenate([p.block.start + p.triangles for p in self.parts])

    def divisions(self) -> Iterator[tuple[list[str], IntArray]]:
        pieces = np.repeat(range(len(self.parts)), [len(part.triangles) for part in self.parts])
        yield [part.name for part in self.parts], pieces
        with schema_errors():
            materials = (material_of(self.document, p.primitive) for p in self.parts)
            yield [str(material.get("name", "")) for material in materials], pieces

    @schema_errors()
    def layout(self) -> Layout:
        used = self._materials()
        uvs = np.concatenate([_corner_uvs(self.document, part) for part in self.parts])
        slots = [used[part.primitive.get("material")] for part in self.parts]
        materials = ({} if i is None else self.document.entry("materials", i) for i in used)
        names = [str(material.get("name", "")) for material in materials]
        counts, tangents = [len(part.triangles) for part in self.parts], None
        if any("TANGENT" in part.primitive["attributes"] for part in self.parts):
            tangents = np.concatenate([_corner_tangents(self.document, p) for p in self.parts])
        return Layout(uvs, np.repeat(slots, counts), names, np.zeros(len(uvs), bool), tangents)

    @schema_errors()
    def paints(self, names: list[str]) -> list[Paint]:
        return [UNPAINTED if i is None else read_paint(self.document, i) for i in self._materials()]

    @schema_errors()
    def attributes(self) -> Attributes:
        """Colours, skin joints and weights, and custom attributes, each (n, k)."""
        found, joint_numbers = Attributes(), self._joint_numbers()
        for part in self.parts:
            for key, accessor in part.primitive["attributes"].items():
                kind = self.document.entry("accessors", accessor)["type"]
                if key.startswith(("COLOR_0", "JOINTS_", "WEIGHTS_", "_")) and kind in WIDTHS:
                    values = _values(self.document, part, key, kind)
                    values = _srgb(values) if key == "COLOR_0" else values
                    if key.startswith("JOINTS_") and part.node in joint_numbers:
                        values = joint_numbers[part.node].take(values.astype(int), mode="clip")
                    # A part that lacks the attribute is white, and bound to no joint.
                    if (known := found.get(key)) is None:
                        known = np.full((len(self.vertices), values.shape[1]), key == "COLOR_0")
                    found[key] = known.astype(np.result_type(known, values), copy=False)
                    found[key][part.block.start : part.block.stop] = values
        for kind in "JOINTS_", "WEIGHTS_":  # four influences to a set
            if sets := sorted(key for key in found if key.startswith(kind)):
                found[f"{kind}0"] = np.hstack([found.pop(key) for key in sets])
        for key in [key for key in found if key + REMAINDER in found]:
            if np.abs(found[key]).max() >= 2**24:  # or else the name means something else
                found[key] = found[key].astype(int) + found.pop(key + REMAINDER).astype(int)
        return dict(zip(_attribute_names(list(found)), found.values(), strict=True))

    def has_materials(self) -> bool:
        return bool(self.document.json.get("materials"))

    def belongings(self) -> list[str]:
        found = {
            "skin": self.document.json.get("skins"),
            "morph targets": any("targets" in part.primitive for part in self.parts),
            "animations": self.document.json.get("animations"),
        }
        return [name for name, present in found.items() if present]

    def _materials(self) -> dict[int | None, int]:
        """The slot of each that is used."""
        indices = dict.fromkeys(part.primitive.get("material") for part in self.parts)
        return {index: slot for slot, index in enumerate(indices)}

    def _joint_numbers(self) -> dict[int, NDArray[np.uint16]]:
        """For each skinned node, its skin's joints in one list: the first skin's, then new ones."""
        nodes = self.document.json.get("nodes")
        skins = {p.node: nodes[p.node].get("skin") for p in self.parts} if nodes else {}
        numbers, of_skin = dict[int, int](), {}
        for skin in sorted(set(skins.values()) - {None}):
            joints = self.document.entry("skins", skin)["joints"]
            of_skin[skin] = np.array([numbers.setdefault(j, len(numbers)) for j in joints], "u2")
        return {node: of_skin[skin] for node, skin in skins.items() if skin is not None}


def _attribute_names(keys: list[str]) -> list[str]:
    """In lower case, unless two would then have one name."""
    names = [ATTRIBUTE_NAMES.get(key, key.lstrip("_").lower()) for key in keys]
    uses = Counter(names)
    clash = (uses[name] > 1 and key[0] == "_" for key, name in zip(keys, names, strict=True))
    return [key[1:] if own else name for key, name, own in zip(keys, names, clash, strict=True)]


def _values(document: Document, part: Part, key: str, kind: str) -> NDArray[Any]:
    values = document.array(part.primitive["attributes"][key], kind)
    if len(values) != len(part.block):
        raise damaged(f"a primitive with {len(part.block)} vertices has {len(values)} of {key}")
    return values


def _srgb(colors: NDArray[Any]) -> FloatArray:
    """(n, 4) from 0 to 1. glTF keeps vertex colours in linear light, unlike PLY and OBJ."""
    linear = np.ones((len(colors), 4))
    linear[:, : colors.shape[1]] = colors / (
        1 if colors.dtype.kind == "f" else np.iinfo(colors.dtype).max
    )
    return np.column_stack([to_srgb(linear[:, :3].clip(0, 1)), linear[:, 3].clip(0, 1)])


def _corner_tangents(document: Document, part: Part) -> FloatArray:
    """(k, 3, 2, 3), with the bitangents. By the specification, they count only beside normals."""
    if not part.primitive["attributes"].keys() >= {"TANGENT", "NORMAL"}:
        return np.full((len(part.triangles), 3, 2, 3), np.nan, np.float32)
    tangents, sides = np.hsplit(_values(document, part, "TANGENT", "VEC4"), [3])
    bitangents = sides * np.cross(_values(document, part, "NORMAL", "VEC3"), tangents)
    frames = np.stack([tangents, bitangents], axis=1) @ part.matrices[:, :3, :3].mT
    return (frames / np.linalg.norm(frames, axis=2, keepdims=True)).astype(np.float32)[
        part.triangles
    ]


def _corner_uvs(document: Document, part: Part) -> FloatArray:
    number, transform = uv_source(placement(material_of(document, part.primitive)))
    key = f"TEXCOORD_{number}"
    if key not in part.primitive["attributes"]:
        return np.full((len(part.triangles), 3, 2), np.nan)
    angle = transform.get("rotation", 0)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    uvs = (_values(document, part, key, "VEC2") * transform.get("scale", 1)) @ turn
    uvs += transform.get("offset", 0)
    return (uvs * [1, -1] + [0, 1])[part.triangles]  # glTF counts from the top

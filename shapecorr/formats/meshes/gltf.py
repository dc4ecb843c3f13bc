"""glTF 2 and GLB: the default scene as one mesh, with its UVs, materials and attributes.

Our own, because trimesh drops skins, morph targets and animations, and takes as long to import as
a match takes. See tools/check_formats.py.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import warn
from shapecorr.formats.materials.appearance import UNPAINTED, Layout, Paint, Wrap, to_srgb
from shapecorr.formats.meshes.base import COLOR, Attributes, MeshFile, damaged
from shapecorr.formats.meshes.gltf_document import WIDTHS, Document, Json, schema_errors
from shapecorr.formats.meshes.gltf_scene import Part, flatten

ATTRIBUTE_NAMES = {"COLOR_0": COLOR, "JOINTS_0": "joints", "WEIGHTS_0": "weights"}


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
            materials = (_material(self.document, p.primitive.get("material")) for p in self.parts)
            yield [str(material.get("name", "")) for material in materials], pieces

    @schema_errors()
    def layout(self) -> Layout:
        used = self._materials()
        uvs = np.concatenate([_corner_uvs(self.document, part) for part in self.parts])
        slots = [used[part.primitive.get("material")] for part in self.parts]
        names = [str(_material(self.document, index).get("name", "")) for index in used]
        counts = [len(part.triangles) for part in self.parts]
        return Layout(uvs, np.repeat(slots, counts), names, np.zeros(len(uvs), bool))

    @schema_errors()
    def paints(self, names: list[str]) -> list[Paint]:
        return [UNPAINTED if i is None else _paint(self.document, i) for i in self._materials()]

    @schema_errors()
    def attributes(self) -> Attributes:
        """Colours, skin joints and weights, and custom attributes, each (n, k)."""
        found: Attributes = {}
        for part in self.parts:
            for key, accessor in part.primitive["attributes"].items():
                kind = self.document.entry("accessors", accessor)["type"]
                if key.startswith(("COLOR_0", "JOINTS_", "WEIGHTS_", "_")) and kind in WIDTHS:
                    values = _values(self.document, part, key, kind)
                    values = _srgb(values) if key == "COLOR_0" else values
                    # A part that lacks the attribute is white, and bound to no joint.
                    if (known := found.get(key)) is None:
                        known = np.full((len(self.vertices), values.shape[1]), key == "COLOR_0")
                    found[key] = known.astype(np.result_type(known, values), copy=False)
                    found[key][part.block.start : part.block.stop] = values
        for kind in "JOINTS_", "WEIGHTS_":  # four influences to a set
            if sets := sorted(key for key in found if key.startswith(kind)):
                found[f"{kind}0"] = np.hstack([found.pop(key) for key in sets])
        return {ATTRIBUTE_NAMES.get(key, key.lstrip("_").lower()): found[key] for key in found}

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


def _material(document: Document, index: int | None) -> Json:
    return {} if index is None else document.entry("materials", index)


def _base_color(material: Json) -> tuple[Json, list[float]]:
    """The reference to a texture, which may be empty, and the factor."""
    older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness")
    model, prefix = (
        (older, "diffuse") if older else (material.get("pbrMetallicRoughness", {}), "baseColor")
    )
    return model.get(f"{prefix}Texture", {}), model.get(f"{prefix}Factor", [1] * 4)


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


def _maps(material: Json) -> dict[str, tuple[Json, Paint]]:
    """Each other map's reference to a texture, which may be empty, and how it is read."""
    model = material.get("pbrMetallicRoughness", {})
    normal, occlusion = material.get("normalTexture", {}), material.get("occlusionTexture", {})
    finish, glow = model.get("metallicRoughnessTexture", {}), material.get("emissiveFactor")

    def data(factor: float, pivot: float, channel: int) -> Paint:
        return Paint(tint=(*[float(factor)] * 3, 1), pivot=pivot, channel=channel)

    maps = {}
    if model and "KHR_materials_pbrSpecularGlossiness" not in material.get("extensions", {}):
        maps["roughness"] = finish, data(model.get("roughnessFactor", 1), 0, 1)
        maps["metalness"] = finish, data(model.get("metallicFactor", 1), 0, 2)
    if normal:
        maps["normal"] = normal, Paint(tint=(*[float(normal.get("scale", 1))] * 2, 1, 1), pivot=0.5)
    if occlusion:
        maps["occlusion"] = occlusion, data(occlusion.get("strength", 1), 1, 0)
    if glow and any(glow):
        tint = *np.array(glow, np.float64).reshape(3), 1
        maps["emission"] = material.get("emissiveTexture", {}), Paint(tint=tint)
    return maps


def _placement(material: Json) -> Json:
    """The reference whose UVs are the material's: that of its colour, or else of another map."""
    references = _base_color(material)[0], *(each for each, _ in _maps(material).values())
    return next(filter(None, references), {})


def _uv_source(reference: Json) -> tuple[int, Json]:
    return reference.get("texCoord", 0), reference.get("extensions", {})


def _corner_uvs(document: Document, part: Part) -> FloatArray:
    reference = _placement(_material(document, part.primitive.get("material")))
    transform = reference.get("extensions", {}).get("KHR_texture_transform", {})
    key = f"TEXCOORD_{transform.get('texCoord', reference.get('texCoord', 0))}"
    if key not in part.primitive["attributes"]:
        return np.full((len(part.triangles), 3, 2), np.nan)
    angle = transform.get("rotation", 0)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    uvs = (_values(document, part, key, "VEC2") * transform.get("scale", 1)) @ turn
    uvs += transform.get("offset", 0)
    return (uvs * [1, -1] + [0, 1])[part.triangles]  # glTF counts from the top


def _paint(document: Document, index: int) -> Paint:
    material = _material(document, index)
    reference, factor = _base_color(material)
    mode, color = material.get("alphaMode", "OPAQUE"), np.array(factor, np.float64).reshape(4)
    cutoff = float(material.get("alphaCutoff", 0.5)) if mode == "MASK" else None
    paint = Paint(tint=(*color[:3], 1 if mode == "OPAQUE" else color[3]), cutoff=cutoff)
    maps = []
    for kind, (own, reading) in _maps(material).items():
        if own and _uv_source(own) != _uv_source(_placement(material)):
            message = f"the {kind} map of material {index} has UVs of its own, and is not carried."
            warn(message)
        else:
            maps.append((kind, reading._replace(image=_image(document, own)[0] if own else None)))
    paint = paint._replace(maps=tuple(maps))
    if placement := _placement(material):
        paint = paint._replace(wrap=_image(document, placement)[1])
    if not reference:
        return paint
    source = _image(document, reference)[0]
    return paint._replace(image=source, opacity=None if mode == "OPAQUE" else source)


def _image(document: Document, reference: Json) -> tuple[Path | bytes, tuple[Wrap, ...]]:
    texture = document.entry("textures", reference["index"])
    sampler = document.entry("samplers", texture["sampler"]) if "sampler" in texture else {}
    wrap = tuple(Wrap(sampler.get(axis, Wrap.REPEAT)) for axis in ("wrapS", "wrapT"))
    holders = [texture, *texture.get("extensions", {}).values()]  # WebP comes as an extension
    sources = [each["source"] for each in holders if "source" in each]
    return document.image(sources[0]), wrap

"""The materials of a glTF file, as paints."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from shapecorr.errors import warn
from shapecorr.formats.materials.appearance import (
    ANISOTROPY,
    GltfMaterial,
    Paint,
    Texture,
    Wrap,
    is_normal_map,
)
from shapecorr.formats.meshes.gltf_document import Document, Json

METAL, GLOSS = "pbrMetallicRoughness", "KHR_materials_pbrSpecularGlossiness"
UNLIT, TRANSFORM = "KHR_materials_unlit", "KHR_texture_transform"
COLOR_PATHS = f"extensions/{GLOSS}/diffuseTexture", f"{METAL}/baseColorTexture"
# The kind of map that each texture gives. That of an extension's texture is its path.
MAP_KINDS = dict.fromkeys(COLOR_PATHS, "color") | {
    f"{METAL}/metallicRoughnessTexture": "roughness",
    "normalTexture": "normal",
    "occlusionTexture": "occlusion",
    "emissiveTexture": "emission",
}


def material_of(document: Document, primitive: Json) -> Json:
    return document.entry("materials", primitive["material"]) if "material" in primitive else {}


def texture_references(entry: Json, prefix: str = "") -> Iterator[tuple[str, Json, str]]:
    """The path to each in a material, such as "normalTexture", what holds it, and its key there."""
    for key, value in list(entry.items()):
        if isinstance(value, dict) and key != "extras":
            if "index" in value and prefix != "extensions/":
                yield prefix + key, entry, key
            else:
                yield from texture_references(value, f"{prefix}{key}/")


def uses_uvs(path: str) -> bool:
    """A matcap, as VRM has, is looked up by the normal."""
    return not path.endswith("matcapTexture")


def placement(material: Json) -> Json:
    """The reference whose UVs are the material's: that of its colour, or else of another map."""
    references = _base_color(material)[0], *(each for each, _ in _maps(material).values())
    return next(filter(None, references), {})


def uv_source(reference: Json) -> tuple[int, Json]:
    """The number of a reference's set of UVs, and their transform."""
    transform = dict(reference.get("extensions", {}).get(TRANSFORM, {}))
    return transform.pop("texCoord", reference.get("texCoord", 0)), transform


def read_paint(document: Document, index: int) -> Paint:
    material = document.entry("materials", index)
    (reference, factor), placed = _base_color(material), placement(material)
    mode, color = material.get("alphaMode", "OPAQUE"), np.array(factor, np.float64).reshape(4)
    maps = []
    for kind, (own, reading) in _maps(material).items():
        if own and uv_source(own) != uv_source(placed):
            warn(f"the {kind} map of material {index} has UVs of its own, and is not carried.")
        else:
            image = _texture(document, own).image if own else None
            opacity = image if kind.startswith("extensions/") else None  # some keep data there
            maps.append((kind, reading._replace(image=image, opacity=opacity)))
    image = _texture(document, reference).image if reference else None
    sampler = _texture(document, placed).sampler if placed else {}
    return Paint(
        image,
        tint=(*color[:3], 1 if mode == "OPAQUE" else color[3]),
        wrap=tuple(Wrap(sampler.get(axis, Wrap.REPEAT)) for axis in ("wrapS", "wrapT")),
        opacity=None if mode == "OPAQUE" else image,
        cutoff=float(material.get("alphaCutoff", 0.5)) if mode == "MASK" else None,
        maps=tuple(maps),
        filters=tuple((k, int(sampler[k])) for k in ("magFilter", "minFilter") if k in sampler),
        gltf=_standing_alone(document, index),
    )


def _base_color(material: Json) -> tuple[Json, list[float]]:
    """The reference to a texture, which may be empty, and the factor."""
    older = material.get("extensions", {}).get(GLOSS)
    model, prefix = (older, "diffuse") if older else (material.get(METAL, {}), "baseColor")
    return model.get(f"{prefix}Texture", {}), model.get(f"{prefix}Factor", [1] * 4)


def _maps(material: Json) -> dict[str, tuple[Json, Paint]]:
    """Each other map's reference to a texture, which may be empty, and how it is read."""
    model, extensions = material.get(METAL, {}), material.get("extensions", {})
    finish, glow = model.get("metallicRoughnessTexture", {}), material.get("emissiveFactor")

    def data(factor: float, pivot: float, channel: int) -> Paint:
        return Paint(tint=(*[float(factor)] * 3, 1), pivot=pivot, channel=channel)

    def normals(reference: Json) -> Paint:
        return Paint(tint=(*[float(reference.get("scale", 1))] * 2, 1, 1), pivot=0.5)

    maps = {}
    if model and not extensions.keys() & {GLOSS, UNLIT}:
        maps["roughness"] = finish, data(model.get("roughnessFactor", 1), 0, 1)
        maps["metalness"] = finish, data(model.get("metallicFactor", 1), 0, 2)
    if normal := material.get("normalTexture"):
        maps["normal"] = normal, normals(normal)
    if occlusion := material.get("occlusionTexture"):
        maps["occlusion"] = occlusion, data(occlusion.get("strength", 1), 1, 0)
    if glow and any(glow):
        tint = *np.array(glow, np.float64).reshape(3), 1
        maps["emission"] = material.get("emissiveTexture", {}), Paint(tint=tint)
    if "KHR_materials_anisotropy" in extensions:  # with no texture, it runs along the tangent
        maps[ANISOTROPY] = {}, Paint(tint=(1, 0.5, 1, 1), pivot=0)
    for path, holder, key in texture_references(material):
        if path not in MAP_KINDS and path.startswith("extensions/") and uses_uvs(path):
            maps[path] = holder[key], normals(holder[key]) if is_normal_map(path) else Paint()
    return maps


def _standing_alone(document: Document, index: int) -> GltfMaterial:
    """With its textures in place of their indices, on UVs that need no transform."""
    material = deepcopy(document.entry("materials", index))
    placed, extensions = uv_source(placement(material)), material.get("extensions", {})
    # These refer by index to more than textures: to other materials, or to a list at the root.
    for name in sorted(extensions.keys() & {"MSFT_lod", *document.json.get("extensions", {})}):
        warn(f"the extension {name} of material {index} is not carried.")
        del extensions[name]
    for path, holder, key in texture_references(material):
        reference = holder.pop(key)
        if uv_source(reference) == placed or not uses_uvs(path):
            rest = {k: each for k, each in reference.items() if k not in ("texCoord", "extensions")}
            holder[key] = rest | {"index": _texture(document, reference)}
    if not extensions:
        material.pop("extensions", None)
    return GltfMaterial(material)


def _texture(document: Document, reference: Json) -> Texture:
    texture = document.entry("textures", reference["index"])
    sampler = document.entry("samplers", texture["sampler"]) if "sampler" in texture else {}
    holders = [texture, *texture.get("extensions", {}).values()]  # WebP comes as an extension
    source = [each["source"] for each in holders if "source" in each][0]  # noqa: RUF015
    return Texture(document.image(source), sampler, document.entry("images", source).get("name"))

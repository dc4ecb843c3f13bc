"""Materials, as the JSON, textures and images of a glTF document."""

from copy import deepcopy
from pathlib import Path

import numpy as np
from PIL import Image

from shapecorr.formats.materials.appearance import (
    ANISOTROPY,
    PLAIN_MAPS,
    Appearance,
    Material,
    Paint,
    Pixels,
    Texture,
    is_normal_map,
    is_plain,
    to_linear,
    translucent,
)
from shapecorr.formats.materials.companions import read_companion
from shapecorr.formats.materials.images import encode_png, media_type, pixels_of
from shapecorr.formats.meshes.gltf_document import Json
from shapecorr.formats.meshes.gltf_materials import (
    GLOSS,
    MAP_KINDS,
    METAL,
    TRANSFORM,
    placement,
    texture_references,
    uses_uvs,
)
from shapecorr.formats.scenes.gltf_editor import Editor, remove_extensions

# The extension that a texture needs for each type of image. Any other type is converted to PNG.
IMAGE_EXTENSIONS = {
    "image/png": "",
    "image/jpeg": "",
    "image/webp": "EXT_texture_webp",
    "image/avif": "EXT_texture_avif",
}


class MaterialWriter:
    """Each image, sampler and texture is added once, however many materials have it."""

    def __init__(self, document: Editor) -> None:
        self._document, self._images = document, dict[bytes, int]()
        self._encoded: dict[tuple[int, ...], bytes] = {}  # by the identities of the pixels

    def material(self, look: Appearance, slot: int, former: Json | None) -> Json:
        """A glTF material that was not baked is copied. Any other lies over `former`."""
        material, name = look.materials[slot], look.layout.names[slot]
        if material.gltf and not look.baked:
            made = {"doubleSided": True} | self._copied(material, material.gltf.json)
        else:
            made = self._painted(material, {"doubleSided": True} if former is None else former)
        return made | ({"name": name} if name else {})

    def ensure_tangent_space(self, material: Json) -> None:
        """Where a primitive has no tangents, only a normal map makes a viewer compute them."""
        paths = (path for path, *_ in texture_references(material))
        if "normalTexture" not in material and (
            ANISOTROPY.split("/")[1] in material.get("extensions", {})
            or any(map(is_normal_map, paths))
        ):
            flat = self._drawn(Material.gray(), material, PLAIN_MAPS["normal"])
            material["normalTexture"] = flat | {"scale": 0}

    def _copied(self, material: Material, entry: Json) -> Json:
        """Less the maps that could not be read."""
        for path, holder, key in texture_references(entry := deepcopy(entry)):
            if MAP_KINDS.get(path, path) in ("color", *material.maps) or not uses_uvs(path):
                holder[key]["index"] = self._texture(holder[key]["index"])
            else:
                del holder[key]
        return entry

    def _painted(self, material: Material, former: Json) -> Json:
        def texture(*layers: Pixels) -> Json:
            return self._drawn(material, former, *layers)

        made, maps = _without(former, "alphaCutoff"), material.maps
        blended = "BLEND" if translucent(material.pixels) else "OPAQUE"
        made["alphaMode"] = "MASK" if material.masked else blended
        remove_extensions(made, GLOSS)
        model = _without(former.get(METAL, {"metallicFactor": 0}), "baseColor")
        if material.plain:
            color = material.pixels[0, 0] / 255
            model["baseColorFactor"] = [*to_linear(color[:3]).tolist(), color[3]]
        else:
            model["baseColorTexture"] = texture(material.pixels)
        if maps.keys() & {"roughness", "metalness"}:
            model = _without(model, "metallic", "roughness")
            rough, metal = (maps.get(kind, PLAIN_MAPS[kind]) for kind in ("roughness", "metalness"))
            if is_plain(rough) and is_plain(metal):
                model["roughnessFactor"] = rough[0, 0, 0] / 255
                model["metallicFactor"] = metal[0, 0, 0] / 255
            else:
                model["metallicRoughnessTexture"] = texture(rough, metal)
        for kind in "normal", "occlusion":
            if kind in maps and not is_plain(maps[kind]):
                made[f"{kind}Texture"] = texture(maps[kind])
        if (glow := maps.get("emission")) is not None:
            made = _without(made, "emissive") | {"emissiveFactor": [1, 1, 1]}
            remove_extensions(made, "KHR_materials_emissive_strength")
            if is_plain(glow):
                made["emissiveFactor"] = to_linear(glow[0, 0, :3] / 255).tolist()
            else:
                made["emissiveTexture"] = texture(glow)
        if extensions := self._baked_extensions(material, former):
            made["extensions"] = made.get("extensions", {}) | extensions
        return made | {METAL: model}

    def _baked_extensions(self, material: Material, former: Json) -> Json:
        """Those of the source's material, with the baked maps in place of their textures."""
        extensions = deepcopy(_without(material.gltf.extensions if material.gltf else {}, GLOSS))
        if ANISOTROPY in material.maps and (name := ANISOTROPY.split("/")[1]) in extensions:
            extensions[name].setdefault("anisotropyTexture", {"index": None})
        for path, holder, key in texture_references({"extensions": extensions}):
            if not uses_uvs(path):
                holder[key]["index"] = self._texture(holder[key]["index"])
            elif path in material.maps:
                holder[key] = self._drawn(material, former, material.maps[path])
            else:
                del holder[key]
        return extensions

    def _drawn(self, material: Material, former: Json, *layers: Pixels) -> Json:
        """A reference to an image of these pixels, on the UVs that the `former` material has."""
        if (key := tuple(map(id, layers))) not in self._encoded:
            self._encoded[key] = encode_png(_packed(*layers) if layers[1:] else layers[0])
        sampler = {"wrapS": material.wrap[0], "wrapT": material.wrap[1], **dict(material.filters)}
        reference: Json = {"index": self._texture(Texture(self._encoded[key], sampler))}
        placed = placement(former)
        reference |= {"texCoord": placed["texCoord"]} if "texCoord" in placed else {}
        if transform := placed.get("extensions", {}).get(TRANSFORM):
            reference["extensions"] = {TRANSFORM: deepcopy(transform)}
        return reference

    def _texture(self, texture: Texture) -> int:
        document, image = self._document, texture.image
        content = read_companion(image, "texture") if isinstance(image, Path) else image
        if media_type(content) not in IMAGE_EXTENSIONS:
            content = encode_png(pixels_of(Paint(content, opacity=content)))
        if content not in self._images:
            named = {"name": texture.name} if texture.name else {}
            self._images[content] = document.add_image(content, **named)
        entry: Json = {"source": self._images[content]}
        if extension := IMAGE_EXTENSIONS[str(media_type(content))]:
            entry = {"extensions": {extension: entry}}
            document.require(extension)
        sampler = (
            {"sampler": document.add_once("samplers", texture.sampler)} if texture.sampler else {}
        )
        return document.add_once("textures", entry | sampler)


def _packed(rough: Pixels, metal: Pixels) -> Pixels:
    """glTF keeps roughness in the green of one image, and metalness in its blue."""
    size = max(rough.shape[1], metal.shape[1]), max(len(rough), len(metal))
    middle = [np.asarray(Image.fromarray(each[..., 0]).resize(size)) for each in (rough, metal)]
    return np.dstack([full := np.full_like(middle[0], 255), *middle, full])


def _without(entry: Json, *prefixes: str) -> Json:
    return {key: each for key, each in entry.items() if not key.startswith(prefixes)}

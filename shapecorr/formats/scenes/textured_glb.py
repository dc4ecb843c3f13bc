"""Paint a scene: a primitive for each material, with its vertices split at the seams of its UVs."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image

from shapecorr.formats.materials.appearance import (
    PLAIN_MAPS,
    Appearance,
    Material,
    Pixels,
    is_plain,
    to_linear,
    translucent,
)
from shapecorr.formats.materials.images import encode_png
from shapecorr.formats.meshes.gltf_document import Json
from shapecorr.formats.scenes.scene import Piece, Scene

METAL = "pbrMetallicRoughness"


def paint_scene(scene: Scene, look: Appearance) -> None:
    """What a piece's own material has and `look` lacks is kept, as long as its UVs stay."""
    uvs, corner_uvs = look.layout.shared_uvs()
    uvs = uvs * [1, -1] + [0, 1]  # glTF counts from the top
    materials, pieces = _Materials(look), []
    for piece in scene.pieces:
        slots = look.layout.slots[piece.faces]
        pieces += [piece] if len(slots) == 0 else []
        for slot in np.unique(slots):
            chosen = np.flatnonzero(slots == slot)
            own, first = piece.subset(chosen, sides := corner_uvs[piece.faces[chosen]])
            _paint(own, uvs[sides.ravel()[first]], partial(materials.of, slot))
            pieces.append(own)
    scene.pieces = pieces


def _paint(piece: Piece, uvs: np.ndarray, material_over: Callable[[Json | None], Json]) -> None:
    primitive, attributes = piece.primitive, piece.primitive["attributes"]
    same = "TEXCOORD_0" in attributes and np.allclose(attributes["TEXCOORD_0"], uvs, atol=1e-5)
    primitive["material"] = material_over(primitive.get("material") if same else None)
    primitive.pop("extensions", None)  # variants of the former material
    colors = [key for key in attributes if key.startswith("COLOR_")]  # they must count from 0
    for key in colors if same else [*colors, "TANGENT"]:
        for each in attributes, *primitive.get("targets", []):
            each.pop(key, None)
    attributes["TEXCOORD_0"] = uvs


class _Materials:
    """Each material and image is made once."""

    def __init__(self, look: Appearance) -> None:
        self._look, self._made = look, dict[tuple[int, ...], Json]()

    def of(self, slot: int, former: Json | None) -> Json:
        if (key := (slot, id(former))) not in self._made:
            name, material = self._look.layout.names[slot], self._look.materials[slot]
            self._made[key] = self._material(material, former or {}) | {"name": name}
        return self._made[key]

    def _material(self, material: Material, former: Json) -> Json:
        mode = "MASK" if material.masked else "BLEND" if translucent(material.pixels) else "OPAQUE"
        found: Json = {"doubleSided": True, **_without(former, "alphaCutoff"), "alphaMode": mode}
        extensions = _without(found.pop("extensions", {}), "KHR_materials_pbrSpecularGlossiness")
        found |= {"extensions": extensions} if extensions else {}
        model = _without(former.get(METAL, {"metallicFactor": 0}), "baseColor")
        if material.plain:
            color = material.pixels[0, 0] / 255
            model["baseColorFactor"] = [*to_linear(color[:3]).tolist(), color[3]]
        else:
            model["baseColorTexture"] = self._texture(material, material.pixels)

        maps = material.maps
        if maps.keys() & {"roughness", "metalness"}:
            model = _without(model, "metallic", "roughness") | self._finish(material)
        for kind in maps.keys() & {"normal", "occlusion"}:
            if not is_plain(maps[kind]):
                found[f"{kind}Texture"] = self._texture(material, maps[kind])
        if (glow := maps.get("emission")) is not None:
            found = _without(found, "emissive") | {"emissiveFactor": [1, 1, 1]}
            if is_plain(glow):
                found["emissiveFactor"] = to_linear(glow[0, 0, :3] / 255).tolist()
            else:
                found["emissiveTexture"] = self._texture(material, glow)
        return found | {METAL: model}

    def _finish(self, material: Material) -> Json:
        """glTF keeps roughness in the green of one image, and metalness in its blue."""
        rough, metal = (material.maps.get(k, PLAIN_MAPS[k]) for k in ("roughness", "metalness"))
        if is_plain(rough) and is_plain(metal):
            return {"roughnessFactor": rough[0, 0, 0] / 255, "metallicFactor": metal[0, 0, 0] / 255}
        return {"metallicRoughnessTexture": self._texture(material, rough, metal)}

    def _texture(self, material: Material, *layers: Pixels) -> Json:
        if (key := (-1, *map(id, layers))) not in self._made:
            self._made[key] = {"content": encode_png(_packed(*layers) if layers[1:] else layers[0])}
        sampler = {"wrapS": material.wrap[0], "wrapT": material.wrap[1]}
        return {"index": {"source": self._made[key], "sampler": sampler}}


def _packed(green: Pixels, blue: Pixels) -> Pixels:
    size = max(green.shape[1], blue.shape[1]), max(len(green), len(blue))
    middle = [np.asarray(Image.fromarray(each[..., 0]).resize(size)) for each in (green, blue)]
    return np.dstack([full := np.full_like(middle[0], 255), *middle, full])


def _without(entry: Json, *prefixes: str) -> Json:
    return {key: each for key, each in entry.items() if not key.startswith(prefixes)}

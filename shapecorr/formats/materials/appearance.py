"""How a mesh is coloured, in terms that every format shares."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.formats.distinct_names import distinct_names
from shapecorr.formats.polygons import ranks, split_into_fans

Pixels = NDArray[np.uint8]  # (height, width, 4): sRGB and opacity, top row first
GRAY = 160, 160, 160, 255  # of whatever has no colour, or no match
UV_STEPS = 10**7  # to the unit, as written


# The other maps of a material, each as it is where a material has none.
PLAIN_MAPS: dict[str, Pixels] = {
    kind: np.array([[[*color, 255]]], np.uint8)
    for kind, color in {
        "normal": (128, 128, 255),
        "roughness": (255, 255, 255),
        "metalness": (0, 0, 0),
        "occlusion": (255, 255, 255),
        "emission": (0, 0, 0),
    }.items()
}
# A map of a glTF extension has the path to its texture as its kind.
ANISOTROPY = "extensions/KHR_materials_anisotropy/anisotropyTexture"
NEAREST = "magFilter", 9728


def is_normal_map(kind: str) -> bool:
    return kind == "normal" or kind.endswith("NormalTexture")


def holds_directions(kind: str) -> bool:
    """Its red and green count along the tangent and the bitangent."""
    return is_normal_map(kind) or kind == ANISOTROPY


def plain_map(kind: str) -> Pixels:
    """A map of an extension multiplies a factor, so it is white where there is none."""
    return PLAIN_MAPS.get("normal" if is_normal_map(kind) else kind, np.full((1, 1, 4), 255, "u1"))


def is_plain(pixels: Pixels) -> bool:
    return pixels.shape[:2] == (1, 1)


def to_linear(srgb: ArrayLike) -> FloatArray:
    value = np.clip(srgb, 0.0, 1.0)
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: FloatArray) -> FloatArray:
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def translucent(pixels: Pixels) -> bool:
    return bool(pixels[..., 3].min() < 255)


class Wrap(IntEnum):
    """What an image shows outside the unit square, in the codes of OpenGL and glTF."""

    REPEAT = 10497
    CLAMP = 33071
    MIRROR = 33648


@dataclass(frozen=True)
class Layout:
    """Where each of a mesh's m triangles lies in an image, and in which."""

    uvs: FloatArray  # (m, 3, 2), from the bottom left; NaN for a triangle that has none
    slots: IntArray  # (m,), each triangle's place in `names`
    names: list[str]  # of the materials in use
    in_fan: BoolArray  # (m,), the triangle continues the polygon of the one before
    # (m, 3, 2, 3), the file's own tangent and bitangent at each corner; NaN where it gives none.
    tangents: FloatArray | None = None

    @classmethod
    def bare(cls, count: int) -> "Layout":
        uvs = np.full((count, 3, 2), np.nan)
        return cls(uvs, np.zeros(count, np.int64), [""], np.zeros(count, bool))

    @classmethod
    def of_polygons(
        cls, sizes: IntArray, corner_uvs: FloatArray, slots: IntArray, names: list[str]
    ) -> "Layout":
        counts, fans = np.maximum(sizes - 2, 0), split_into_fans(np.arange(sizes.sum()), sizes)
        return cls(corner_uvs[fans], np.repeat(slots, counts), names, ranks(counts) > 0)

    def divided(self, labels: IntArray) -> tuple["Layout", IntArray]:
        """With each material divided by its triangles' (m,) labels, and the label of each new one.

        The largest share of a material keeps its name.
        """
        low, span = labels.min(), np.ptp(labels) + 1
        pairs, slots = np.unique(self.slots * span + labels - low, return_inverse=True)
        names, sizes = np.array(self.names, object)[pairs // span], np.bincount(slots)
        for slot in np.flatnonzero(np.bincount(pairs // span) > 1):
            if self.names[slot]:
                own = pairs // span == slot
                names[own] = distinct_names(names[own].tolist(), sizes[own])
        return replace(self, slots=slots, names=names.tolist()), pairs % span + low

    def unpainted(self) -> "Appearance":
        return Appearance(self, [Material.gray()] * len(self.names))

    def shared_uvs(self) -> tuple[FloatArray, IntArray]:
        """The distinct UVs, and (m, 3) which each corner has. Editors see islands by this."""
        steps = np.rint(np.nan_to_num(self.uvs) * UV_STEPS)
        distinct, index = np.unique(steps[..., 0] + 1j * steps[..., 1], return_inverse=True)
        return np.column_stack([distinct.real, distinct.imag]) / UV_STEPS, index.reshape(-1, 3)

    @property
    def unwrapped(self) -> BoolArray:
        """(m,), the triangles that have UVs."""
        return np.all(np.isfinite(self.uvs), axis=(1, 2))


class Texture(NamedTuple):
    image: Path | bytes
    sampler: dict[str, Any]  # as glTF has it
    name: str | None = None  # of the image


@dataclass(frozen=True, eq=False)
class GltfMaterial:
    """All of one, for another glTF file to take. Each texture's "index" is a `Texture`."""

    json: dict[str, Any]

    @property
    def extensions(self) -> dict[str, Any]:
        return self.json.get("extensions", {})


class Paint(NamedTuple):
    """A material as its file describes it."""

    image: Path | bytes | None = None
    tint: tuple[float, ...] = (1, 1, 1, 1)  # linear RGBA; it multiplies the image, or white
    wrap: tuple[Wrap, ...] = (Wrap.REPEAT, Wrap.REPEAT)  # along u and v
    opacity: Path | bytes | None = None  # an image, maybe the same; it multiplies the tint's
    cutoff: float | None = None  # what is less opaque than this is cut out, and the rest is solid
    scale: tuple[float, ...] = (1, 1)  # the image is read at scale * uv + offset
    offset: tuple[float, ...] = (0, 0)
    maps: tuple[tuple[str, "Paint"], ...] = ()  # by kind, on the same UVs
    pivot: float | None = None  # for data, which is no colour: the tint scales it about this
    channel: int | None = None  # the only one that holds it
    filters: tuple[tuple[str, int], ...] = ()  # those of a glTF sampler
    gltf: GltfMaterial | None = None


UNPAINTED = Paint(tint=(*to_linear(np.divide(GRAY[:3], 255)).tolist(), 1))


class Material(NamedTuple):
    pixels: Pixels  # a single one for a plain colour
    wrap: tuple[Wrap, ...] = (Wrap.REPEAT, Wrap.REPEAT)
    masked: bool = False  # each texel is solid or cut out
    maps: Mapping[str, Pixels] = MappingProxyType({})  # by kind
    filters: tuple[tuple[str, int], ...] = ()
    gltf: GltfMaterial | None = None

    @classmethod
    def gray(cls) -> "Material":
        return cls(np.array([[GRAY]], np.uint8))

    @property
    def plain(self) -> bool:
        return is_plain(self.pixels)


class Appearance(NamedTuple):
    layout: Layout
    materials: list[Material]  # one for each of the layout's names
    corner_colors: Pixels | None = None  # (m, 3, 4), which multiply the materials' own
    baked: bool = False  # its images are new, and not those that its glTF materials hold

    @property
    def images(self) -> list[Pixels]:
        """Each once, since materials may share one."""
        every = [material.pixels for material in self.materials]
        every += [pixels for material in self.materials for pixels in material.maps.values()]
        return list({id(pixels): pixels for pixels in every if not is_plain(pixels)}.values())

    @property
    def masked(self) -> bool:
        """Some of it is cut out, and none is blended with what lies behind."""
        blended = (translucent(each.pixels) for each in self.materials if not each.masked)
        return any(each.masked for each in self.materials) and not any(blended)

    def image_number(self, pixels: Pixels) -> int:
        return [id(each) for each in self.images].index(id(pixels))

    def layer(self, kind: str) -> "Appearance":
        """One of the other maps, in place of the colours."""
        plain = plain_map(kind)
        shown = [
            each._replace(pixels=each.maps.get(kind, plain), maps={}) for each in self.materials
        ]
        return Appearance(self.layout, shown)

    def without_extensions(self) -> "Appearance":
        """With only what formats other than glTF can hold."""
        maps = ({k: each.maps[k] for k in each.maps if k in PLAIN_MAPS} for each in self.materials)
        pairs = zip(self.materials, maps, strict=True)
        return self._replace(materials=[each._replace(maps=own, gltf=None) for each, own in pairs])

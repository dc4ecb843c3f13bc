"""How a mesh is coloured, in terms that every format shares."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import BoolArray, FloatArray, IntArray

Pixels = NDArray[np.uint8]  # (height, width, 4): sRGB and opacity, top row first
GRAY = 160, 160, 160, 255  # of whatever has no colour, or no match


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

    @classmethod
    def bare(cls, count: int) -> "Layout":
        uvs = np.full((count, 3, 2), np.nan)
        return cls(uvs, np.zeros(count, np.int64), [""], np.zeros(count, bool))

    @property
    def unwrapped(self) -> BoolArray:
        """(m,), the triangles that have UVs."""
        return np.all(np.isfinite(self.uvs), axis=(1, 2))


class Paint(NamedTuple):
    """A material as its file describes it."""

    image: Path | bytes | None = None
    tint: tuple[float, ...] = (1, 1, 1, 1)  # linear RGBA; it multiplies the image, or white
    wrap: tuple[Wrap, ...] = (Wrap.REPEAT, Wrap.REPEAT)  # along u and v
    opaque: bool = False  # whatever the image's fourth channel holds
    scale: tuple[float, ...] = (1, 1)  # the image is read at scale * uv + offset
    offset: tuple[float, ...] = (0, 0)


class Material(NamedTuple):
    pixels: Pixels  # a single one for a plain colour
    wrap: tuple[Wrap, ...] = (Wrap.REPEAT, Wrap.REPEAT)

    @classmethod
    def gray(cls) -> "Material":
        return cls(np.array([[GRAY]], np.uint8))

    @property
    def plain(self) -> bool:
        return self.pixels.shape[:2] == (1, 1)


class Appearance(NamedTuple):
    layout: Layout
    materials: list[Material]  # one for each of the layout's names

    @property
    def images(self) -> list[Pixels]:
        """Each once, since materials may share one."""
        shown = (material.pixels for material in self.materials if not material.plain)
        return list({id(pixels): pixels for pixels in shown}.values())

    def image_number(self, material: Material) -> int:
        return [id(pixels) for pixels in self.images].index(id(material.pixels))

"""What a mesh file shows at a point of its surface, for a match to go by."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.materials.appearance import Layout, Material, Paint
from shapecorr.formats.materials.images import pixels_of
from shapecorr.formats.materials.sampling import LARGEST_UV, sampled
from shapecorr.formats.meshes.base import COLOR, Attributes, MeshFile

CHANNELS = "red", "green", "blue", "alpha"
CHANNEL_SPELLINGS = CHANNELS, tuple("rgba"), tuple(f"diffuse_{name}" for name in CHANNELS)


def colors_among(attributes: Attributes) -> NDArray[Any] | None:
    """(n, 3) or (n, 4), on the file's own scale."""
    named = {name.lower(): values for name, values in attributes.items()}
    for channels in CHANNEL_SPELLINGS:
        if named.keys() >= set(channels[:3]):
            return np.column_stack([named[name] for name in channels if name in named])
    colors = named.get(COLOR)
    return colors if colors is not None and colors.shape[1:] in ((3,), (4,)) else None


@dataclass(frozen=True)
class FileTexture:
    """The colours of a file's materials. Images are large, so they are read only when asked for."""

    reopen: Callable[[], AbstractContextManager[MeshFile]]
    triangle_count: int

    def __call__(self, faces: IntArray, barycentric: FloatArray) -> FloatArray:
        """(q, 3) in sRGB, from 0 to 1."""
        with self.reopen() as file:
            layout = file.layout() or Layout.bare(0)
            if len(layout.slots) != self.triangle_count:
                raise InputError("has changed since it was read. Load it again.")
            uvs = np.einsum("qc,qci->qi", barycentric, layout.uvs[faces])
            uvs, slots = np.where(np.abs(uvs) < LARGEST_UV, uvs, 0), layout.slots[faces]
            colors, decode = np.empty((len(faces), 3)), cache(pixels_of)
            for slot, paint in enumerate(file.paints(layout.names)):
                material = Material(decode(Paint(paint.image, paint.tint)), paint.wrap)
                placed = uvs[slots == slot] * paint.scale + paint.offset
                colors[slots == slot] = sampled(material, placed)[:, :3] / 255
        return colors

"""Read a material's image at texture coordinates."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.materials.appearance import NEAREST, Material, Pixels, Wrap

LARGEST_UV = 1e6  # beyond it a float32 cannot tell texels apart


def sampled(material: Material, uvs: FloatArray) -> Pixels:
    """Bilinearly, unless the material asks for the nearest texel."""
    height, width = material.pixels.shape[:2]
    if NEAREST in material.filters:
        uvs = (np.floor(uvs * [width, height]) + 0.5) / [width, height]
    texels = material.pixels.view(np.uint32).ravel()  # one gather for the four channels
    rows = _neighbors((1 - uvs[:, 1]) * height, height, material.wrap[1])
    columns = _neighbors(uvs[:, 0] * width, width, material.wrap[0])
    total = np.full((len(uvs), 4), 0.5, np.float32)
    for row, down in rows:
        for column, across in columns:
            colors = texels[row * width + column].view(np.uint8).reshape(-1, 4)
            total += colors * (down * across)[:, None]
    return total.astype(np.uint8)


def _neighbors(positions: FloatArray, count: int, wrap: Wrap) -> list[tuple[IntArray, FloatArray]]:
    """The texel on either side of each position, with its weight."""
    before = np.floor(positions - 0.5)
    share = (positions - 0.5 - before).astype(np.float32)
    pair = before.astype(np.int64) + np.array([[0], [1]])
    if wrap == Wrap.CLAMP:
        pair = pair.clip(0, count - 1)
    elif wrap == Wrap.MIRROR:
        pair = np.minimum(pair % (2 * count), (-1 - pair) % (2 * count))
    else:
        pair %= count
    return [(pair[0], 1 - share), (pair[1], share)]

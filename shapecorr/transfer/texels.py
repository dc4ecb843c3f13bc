"""Which point of a mesh each texel of a square image shows."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.transfer.surface_map import Spots

# In texels. Filtering reads this far beyond a triangle, and a small one may hold no texel's centre.
FRINGE = 1.5
INSIDE = 1e-4  # a point with weights above this is not on an edge, where two triangles meet


class Texels(NamedTuple):
    indices: IntArray  # (t,), of those in use, row by row from the top
    spots: Spots  # what each shows
    covered: int  # the texels inside a triangle
    shared: int  # and inside several


def uv_areas(uvs: FloatArray) -> FloatArray:
    """(m,), negative for a triangle that is mirrored in the image."""
    ab, ac = uvs[:, 1] - uvs[:, 0], uvs[:, 2] - uvs[:, 0]
    return (ab[:, 0] * ac[:, 1] - ab[:, 1] * ac[:, 0]) / 2


def rasterize(uvs: FloatArray, faces: IntArray, size: int) -> Texels:
    """Draw these faces of (m, 3, 2) UVs into an image that repeats."""
    # Where the two halves of a body share an island, the unmirrored one wins all of it.
    faces = faces[np.argsort(uv_areas(uvs[faces]) < 0, kind="stable")]
    triangles = (uvs[faces] * [size, -size]) - 0.5
    owner, gaps = np.full(size**2, -1, np.int32), np.full(size**2, FRINGE**2, np.float32)
    weights, layers = np.zeros((size**2, 2), np.float32), np.zeros((size**2, 2), bool)
    _draw(triangles, size, owner, gaps, weights, layers)
    indices = np.flatnonzero(owner >= 0)
    v, w = weights[indices].T
    spots = Spots(faces[owner[indices]], np.column_stack([1 - v - w, v, w]))
    return Texels(indices, spots, *layers.sum(axis=0).tolist())


@compiled
def _draw(
    triangles: FloatArray,
    size: int,
    owner: IntArray,
    gaps: FloatArray,
    weights: FloatArray,
    layers: BoolArray,
) -> None:
    for face in range(len(triangles)):
        x, y = triangles[face, :, 0], triangles[face, :, 1]
        top, bottom = min(y[0], y[1], y[2]) - FRINGE, max(y[0], y[1], y[2]) + FRINGE
        for row in range(int(np.ceil(top)), int(np.floor(bottom)) + 1):
            left, right = _span(x, y, row)
            for column in range(left, right + 1):
                gap, v, w = _closest(
                    x[1] - x[0], y[1] - y[0], x[2] - x[0], y[2] - y[0], column - x[0], row - y[0]
                )
                texel = row % size * size + column % size
                if min(v, w, 1 - v - w) > INSIDE:
                    layers[texel, 0], layers[texel, 1] = True, layers[texel, 0]
                if gap < gaps[texel]:
                    owner[texel], gaps[texel] = face, gap
                    weights[texel, 0], weights[texel, 1] = v, w


@compiled
def _span(x: FloatArray, y: FloatArray, row: int) -> tuple[int, int]:
    """The columns near the triangle in this row. Its bounding box would be slow for a sliver."""
    left, right = max(x[0], x[1], x[2]), min(x[0], x[1], x[2])
    for tail, head in (0, 1), (1, 2), (2, 0):
        if min(y[tail], y[head]) <= row + FRINGE and max(y[tail], y[head]) >= row - FRINGE:
            rise = y[head] - y[tail]
            for level in row - FRINGE, row + FRINGE:
                along = (
                    min(max((level - y[tail]) / rise, 0.0), 1.0) if rise else 1.0 * (level > row)
                )
                at = x[tail] + along * (x[head] - x[tail])
                left, right = min(left, at), max(right, at)
    return int(np.ceil(left - FRINGE)), int(np.floor(right + FRINGE))


@compiled
def _closest(
    bx: float, by: float, cx: float, cy: float, px: float, py: float
) -> tuple[float, float, float]:
    """The squared distance from p to v b + w c, its closest point of the triangle 0, b, c."""
    determinant = bx * cy - by * cx
    v, w = (px * cy - py * cx) / determinant, (bx * py - by * px) / determinant
    if v >= 0 and w >= 0 and v + w <= 1:
        return 0.0, v, w
    to_b, on_b = _on_segment(bx, by, px, py)
    to_c, on_c = _on_segment(cx, cy, px, py)
    to_far, on_far = _on_segment(cx - bx, cy - by, px - bx, py - by)
    if to_far < min(to_b, to_c):
        return to_far, 1 - on_far, on_far
    return (to_b, on_b, 0.0) if to_b < to_c else (to_c, 0.0, on_c)


@compiled
def _on_segment(x: float, y: float, px: float, py: float) -> tuple[float, float]:
    along = min(max((px * x + py * y) / (x * x + y * y + 1e-30), 0.0), 1.0)
    return (px - along * x) ** 2 + (py - along * y) ** 2, along

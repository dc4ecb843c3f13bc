"""Which point of a mesh each texel of a square image shows."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.closest_points import SurfacePoints, closest_on_triangle
from shapecorr.geometry.compiled import compiled

# In texels. Filtering reads this far beyond a triangle, and a small one may hold no texel's centre.
FRINGE = 1.5
ROUNDING = 1e-6  # a squared gap under this is none, so that the first triangle keeps a texel
INSIDE = 1e-4  # a point with weights above this is not on an edge, where two triangles meet


class Texels(NamedTuple):
    indices: IntArray  # (t,), of those in use, row by row from the top
    places: SurfacePoints  # what each shows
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
    places = SurfacePoints(faces[owner[indices]], np.column_stack([1 - v - w, v, w]))
    return Texels(indices, places, *layers.sum(axis=0).tolist())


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
        bx, by, cx, cy = x[1] - x[0], y[1] - y[0], x[2] - x[0], y[2] - y[0]
        bb, bc, cc = bx * bx + by * by, bx * cx + by * cy, cx * cx + cy * cy
        top, bottom = min(y[0], y[1], y[2]) - FRINGE, max(y[0], y[1], y[2]) + FRINGE
        for row in range(int(np.ceil(top)), int(np.floor(bottom)) + 1):
            left, right = _span(x, y, row)
            for column in range(left, right + 1):
                px, py = column - x[0], row - y[0]
                pb, pc, pp = px * bx + py * by, px * cx + py * cy, px * px + py * py
                gap, v, w = closest_on_triangle(bb, bc, cc, pb, pc, pp)
                gap = gap if gap > ROUNDING else 0.0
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

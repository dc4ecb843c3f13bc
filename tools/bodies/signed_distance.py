"""Signed distance on a grid to a closed mesh that may pass through itself."""

import numpy as np
from numba import njit

from shapecorr.arrays import FloatArray
from tools.bodies.closest_point import closest_on_triangle

# In cells. Marching cubes reads only the ends of the grid edges that the surface crosses.
BAND = 1.0


@njit(cache=True)
def signed_distance(triangles: FloatArray, shape: tuple[int, int, int]) -> FloatArray:
    """Distances at the integer points, negative inside and clipped to the band.

    The (m, 3, 3) triangles must keep the band's width away from the grid's sides. The sign comes
    from the winding number, not from parity, so that overlapping parts form a union.
    """
    field = np.full(shape, BAND**2, np.float32)
    crossings = np.zeros(shape, np.int8)
    for triangle in triangles:
        a, b, c = triangle[0], triangle[1], triangle[2]
        for x in _span(a[0], b[0], c[0]):
            for y in _span(a[1], b[1], c[1]):
                for z in _span(a[2], b[2], c[2]):
                    squared, _, _ = closest_on_triangle(float(x), float(y), float(z), triangle)
                    field[x, y, z] = min(field[x, y, z], squared)
                u, v, w = _side(b, c, x, y), _side(c, a, x, y), _side(a, b, x, y)
                if min(u, v, w) > 0 or max(u, v, w) < 0:
                    depth = (u * a[2] + v * b[2] + w * c[2]) / (u + v + w)
                    crossings[x, y, int(depth) + 1] += 1 if u < 0 else -1

    for x, y in np.ndindex(shape[:2]):
        winding = 0
        for z in range(shape[2]):
            winding += crossings[x, y, z]
            field[x, y, z] = np.sqrt(field[x, y, z]) * (-1 if winding > 0 else 1)
    return field


@njit(cache=True)
def _span(a: float, b: float, c: float) -> range:
    return range(int(min(a, b, c) - BAND) + 1, int(max(a, b, c) + BAND) + 1)


@njit(cache=True)
def _side(start: FloatArray, end: FloatArray, x: int, y: int) -> float:
    """Twice the signed area of an edge and a ray along z, seen down that ray."""
    return (start[0] - x) * (end[1] - y) - (start[1] - y) * (end[0] - x)

"""What can be seen of a surface from outside, by drawing it from many directions."""

import math

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled

VIEWS = 32
RESOLUTION = 192  # a pixel is about half as wide as the spacing of the working surface


def exposure(vertices: FloatArray, faces: IntArray) -> tuple[FloatArray, FloatArray]:
    """How many pixels show each face's front (m,) and its back (m,), over all views."""
    centered = vertices - (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    centered *= RESOLUTION / 2 / np.linalg.norm(centered, axis=1).max()
    pixels = np.zeros(2 * len(faces) + 1)
    for direction in spiral_directions(VIEWS):
        shown = _draw(centered @ frame_around(direction).T + RESOLUTION / 2, faces, RESOLUTION)
        pixels += np.bincount(shown.ravel() + 1, minlength=len(pixels))
    return pixels[1::2], pixels[2::2]


def seen_from(vertices: FloatArray, faces: IntArray, direction: FloatArray) -> IntArray:
    """The faces that an orthographic view from `direction` (3,) shows."""
    projected = vertices @ frame_around(direction).T
    projected -= projected.min(axis=0)
    resolution = 4 * RESOLUTION
    shown = _draw(projected * resolution / projected[:, :2].max(), faces, resolution)
    return np.flatnonzero(np.bincount(shown[shown >= 0] // 2))


def spiral_directions(count: int) -> FloatArray:
    """(count, 3), evenly spread unit vectors."""
    z = (2 * np.arange(count) + 1) / count - 1
    around = np.sqrt(1 - z * z) * np.exp(1j * np.pi * (3 - math.sqrt(5)) * np.arange(count))
    return np.stack([around.real, around.imag, z], axis=1)


def frame_around(direction: FloatArray) -> FloatArray:
    """(3, 3), a rotation whose last row is the unit vector `direction`."""
    x = np.cross(direction, np.eye(3)[np.argmin(np.abs(direction))])
    x /= np.linalg.norm(x)
    return np.stack([x, np.cross(direction, x), direction])


@compiled
def _draw(points: FloatArray, faces: IntArray, resolution: int) -> IntArray:
    """Looking down z: 2f for the front of face f, 2f + 1 for its back, -1 for nothing."""
    shown = np.full((resolution, resolution), -1)
    height = np.full((resolution, resolution), -np.inf)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, bx, cx = points[a, 0], points[b, 0], points[c, 0]
        ay, by, cy = points[a, 1], points[b, 1], points[c, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if area == 0:
            continue
        for x in range(max(math.ceil(min(ax, bx, cx)), 0), int(max(ax, bx, cx)) + 1):
            for y in range(max(math.ceil(min(ay, by, cy)), 0), int(max(ay, by, cy)) + 1):
                u = ((bx - x) * (cy - y) - (by - y) * (cx - x)) / area
                v = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) / area
                if u >= 0 and v >= 0 and u + v <= 1 and max(x, y) < resolution:
                    z = u * points[a, 2] + v * points[b, 2] + (1 - u - v) * points[c, 2]
                    if z > height[x, y]:
                        height[x, y], shown[x, y] = z, 2 * face + (area < 0)
    return shown

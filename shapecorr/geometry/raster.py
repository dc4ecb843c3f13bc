"""Depth-buffered drawing, looking down z at positions that are given in pixels."""

import math

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled


@compiled
def draw_triangles(
    points: FloatArray, faces: IntArray, rows: int, columns: int
) -> tuple[IntArray, FloatArray, FloatArray]:
    """For each pixel: the face shown or -1, its height, and the weights of its three corners."""
    shown = np.full((rows, columns), -1)
    height = np.full((rows, columns), -np.inf)
    weights = np.zeros((rows, columns, 3))
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, bx, cx = points[a, 0], points[b, 0], points[c, 0]
        ay, by, cy = points[a, 1], points[b, 1], points[c, 1]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if area == 0 or not math.isfinite(area):
            continue
        for y in _pixels_between(min(ay, by, cy), max(ay, by, cy), rows):
            for x in _pixels_between(min(ax, bx, cx), max(ax, bx, cx), columns):
                # Each weight has its own edge's formula, so that neighbours leave no gap.
                u = ((bx - x) * (cy - y) - (by - y) * (cx - x)) / area
                v = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) / area
                w = ((ax - x) * (by - y) - (ay - y) * (bx - x)) / area
                z = u * points[a, 2] + v * points[b, 2] + w * points[c, 2]
                if min(u, v, w) >= 0 and z > height[y, x]:
                    shown[y, x], height[y, x] = face, z
                    weights[y, x, 0], weights[y, x, 1], weights[y, x, 2] = u, v, w
    return shown, height, weights


@compiled
def draw_balls(
    centers: FloatArray, radius: float, rows: int, columns: int
) -> tuple[IntArray, FloatArray]:
    """For each pixel: the ball shown or -1, and its height."""
    shown = np.full((rows, columns), -1)
    height = np.full((rows, columns), -np.inf)
    for ball in range(len(centers)):
        cx, cy, cz = centers[ball, 0], centers[ball, 1], centers[ball, 2]
        if not math.isfinite(cx + cy + cz):
            continue
        for y in _pixels_between(cy - radius, cy + radius, rows):
            for x in _pixels_between(cx - radius, cx + radius, columns):
                bulge = radius**2 - (x - cx) ** 2 - (y - cy) ** 2
                if bulge >= 0 and cz + math.sqrt(bulge) > height[y, x]:
                    shown[y, x], height[y, x] = ball, cz + math.sqrt(bulge)
    return shown, height


@compiled
def _pixels_between(low: float, high: float, count: int) -> range:
    return range(max(math.ceil(low), 0), min(math.floor(high) + 1, count))

"""SHOT: signatures of histograms of orientations (Tombari, Salti and Di Stefano 2010).

The ball around a point is cut into 32 cells in a frame taken from the points inside it. Each
cell holds a histogram of the cosine between their normals and the frame's z axis.
"""

import math

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.threads import in_parallel

AZIMUTHS, ELEVATIONS, SHELLS = 8, 2, 2
CELLS = AZIMUTHS * ELEVATIONS * SHELLS
FEWEST_NEIGHBORS = 5  # fewer do not determine a frame
# Beyond this a ball holds more points than its histograms need, and the cost would be quadratic.
MOST_SUPPORT_POINTS = 20_000


def surface_shot(
    surface: Surface, radius: float, bins: int, most: float = MOST_SUPPORT_POINTS
) -> FloatArray:
    """At every point of a surface, from an even sample of it if it has over `most`."""
    support = surface
    if len(surface) > most:
        support = surface.coarsened(surface.sample(int(most)))
    return shot(support.points, support.normals, radius, bins=bins, centers=surface.points)


def shot(
    points: FloatArray,
    normals: FloatArray,
    radius: float,
    *,
    bins: int = 17,
    centers: FloatArray | None = None,
) -> FloatArray:
    """Describe the oriented (n, 3) points around each of `centers`, by default around themselves.

    Returns:
        (c, 32 * bins) float32, laid out as [azimuth, elevation, shell, cosine]. Rows have unit
        length, or are zero where there are fewer than five neighbours.
    """
    centers = points if centers is None else centers
    # Sorted by grid cell, the 27 cells around a centre are 9 runs of consecutive points.
    low = np.minimum(points.min(axis=0), centers.min(axis=0)) - 2 * radius
    ny, nz = (np.maximum(points.max(axis=0), centers.max(axis=0)) - low)[1:] // radius + 3
    strides = np.array([ny * nz, nz, 1], np.int64)
    keys, center_keys = (
        ((p - low) // radius).astype(np.int64) @ strides for p in (points, centers)
    )
    order = np.argsort(keys)
    columns = center_keys[:, None] + np.add.outer(*np.outer(strides[:2], [-1, 0, 1])).ravel()
    runs = np.searchsorted(keys[order], np.stack([columns - 1, columns + 2], axis=2))

    histograms = np.zeros((len(centers), AZIMUTHS, ELEVATIONS, SHELLS, bins), np.float32)
    in_parallel(
        _describe, len(centers), centers / radius, points[order] / radius, normals[order], runs,
        histograms,
    )  # fmt: skip
    descriptors = histograms.reshape(len(centers), -1)
    descriptors /= np.sqrt(np.einsum("ij,ij->i", descriptors, descriptors)).clip(1e-12)[:, None]
    return descriptors


@compiled
def _describe(
    start: int,
    stop: int,
    centers: FloatArray,
    points: FloatArray,
    normals: FloatArray,
    runs: IntArray,
    histograms: FloatArray,
) -> None:
    """Fill the histograms; lengths are in units of the radius."""
    offsets, distances = np.empty((len(points), 3)), np.empty(len(points))
    members = np.empty(len(points), np.int64)
    for center in range(start, stop):
        count = 0
        for run in range(runs.shape[1]):
            for point in range(runs[center, run, 0], runs[center, run, 1]):
                squared = 0.0
                for axis in range(3):
                    offsets[count, axis] = points[point, axis] - centers[center, axis]
                    squared += offsets[count, axis] ** 2
                distances[count], members[count] = math.sqrt(squared), point
                count += 0 < squared < 1
        if count < FEWEST_NEIGHBORS:
            continue

        x, y, z = _frame(offsets[:count], distances[:count])
        for i in range(count):
            _vote(
                histograms[center],
                math.atan2(_dot(offsets, i, y), _dot(offsets, i, x)),
                math.asin(min(max(_dot(offsets, i, z) / distances[i], -1.0), 1.0)),
                distances[i],
                _dot(normals, members[i], z),
            )


Vector = tuple[float, float, float]


@compiled
def _frame(offsets: FloatArray, distances: FloatArray) -> tuple[Vector, Vector, Vector]:
    """The axes of most and least spread, nearer neighbours counting more, and the third."""
    covariance = np.zeros((3, 3))
    for i in range(len(offsets)):
        for row in range(3):
            for column in range(3):
                covariance[row, column] += (1 - distances[i]) * offsets[i, row] * offsets[i, column]
    axes = np.linalg.eigh(covariance)[1]
    x = _toward_majority(offsets, (axes[0, 2], axes[1, 2], axes[2, 2]))
    z = _toward_majority(offsets, (axes[0, 0], axes[1, 0], axes[2, 0]))
    return x, (z[1] * x[2] - z[2] * x[1], z[2] * x[0] - z[0] * x[2], z[0] * x[1] - z[1] * x[0]), z


@compiled
def _toward_majority(offsets: FloatArray, axis: Vector) -> Vector:
    votes, total = 0, 0.0
    for i in range(len(offsets)):
        along = _dot(offsets, i, axis)
        votes += int(along > 0) - int(along < 0)
        total += along
    # A tie goes to the heavier side, so that vertex order never decides.
    return axis if (votes or total) >= 0 else (-axis[0], -axis[1], -axis[2])


@compiled
def _vote(
    histogram: FloatArray, azimuth: float, elevation: float, distance: float, cosine: float
) -> None:
    """Share one vote among the 16 nearest bins, linearly in all four coordinates."""
    bins = histogram.shape[3]
    around = (azimuth / (2 * math.pi) + 1) * AZIMUTHS - 0.5
    sector, to_next_sector = int(around), around - int(around)
    upper = min(max(2 * elevation / math.pi + 0.5, 0.0), 1.0)
    outer = min(max(2 * distance - 0.5, 0.0), 1.0)
    level = (min(max(cosine, -1.0), 1.0) + 1) / 2 * (bins - 1)
    low = min(int(level), bins - 2)
    for a in range(2):
        for e in range(ELEVATIONS):
            for s in range(SHELLS):
                weight = (
                    (to_next_sector if a else 1 - to_next_sector)
                    * (upper if e else 1 - upper)
                    * (outer if s else 1 - outer)
                )
                histogram[(sector + a) % AZIMUTHS, e, s, low] += weight * (low + 1 - level)
                histogram[(sector + a) % AZIMUTHS, e, s, low + 1] += weight * (level - low)


@compiled
def _dot(rows: FloatArray, i: int, axis: Vector) -> float:
    return rows[i, 0] * axis[0] + rows[i, 1] * axis[1] + rows[i, 2] * axis[2]

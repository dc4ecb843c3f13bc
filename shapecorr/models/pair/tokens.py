"""What the pair network sees of a shape: evenly spread tokens, and how each lies to every other.

Lengths are in the pair's unit, the sqrt(area) of its larger shape. Both shapes get tokens at one
spacing, so their relative size is an input. Tangent vectors are complex numbers until the end.
"""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, ComplexArray, FloatArray
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.geodesics import Sampling, rounded_distances
from shapecorr.geometry.graph import with_shortcuts
from shapecorr.geometry.polar import tangent_basis
from shapecorr.geometry.surface import Surface
from shapecorr.models.operations import Array

RECIPE_VERSION = 1
COARSE, FINE = 128, 224  # tokens on a shape of unit area; one network serves at any number
FEWEST_TOKENS = 64
TOKEN_STEP = 32  # PyTorch compiles its bfloat16 products anew for every size
SKETCH_POINTS = 4 * FINE
LONGEST_EDGE = 0.032  # of sqrt(area); a mesh with none longer has more points than a sketch takes
RADII = (0.06, 0.12, 0.24, 0.48)  # of the patches whose moments describe a token
RINGS = 7
SCALARS, VECTORS, AXES = 12 * len(RADII) + 5, 3 * len(RADII), 2 * len(RADII)
KERNELS, TURN_KERNELS, RELATIONS = RINGS + 3, 3, RINGS + 9


class Sketch(NamedTuple):
    """A surface of unit area in m points, the leading ones of which become tokens at any size."""

    sampling: Sampling  # of the surface that was sketched
    surface: Surface
    boundary: BoolArray  # (m,)
    distances: FloatArray  # (FINE, m), geodesic


class Tokens(NamedTuple):
    scalars: Array  # (n, SCALARS)
    vectors: Array  # (n, 2, VECTORS), tangent
    axes: Array  # (n, 2, AXES), tangent directions without a sign, at twice their angle
    masses: Array  # (n,), areas; about one at the fine spacing
    distances: Array  # (n, n), geodesic
    relations: Array  # (RELATIONS, n, n), unchanged by rotation; the first KERNELS are bounded
    turns: Array  # (TURN_KERNELS, 2 n, n), directions within a range: all x, and then all y
    offsets: Array  # (n, n, 8), of a column from a row: three tangent vectors, distance and height


def sketch(surface: Surface, boundary: BoolArray, first: int | None = None) -> Sketch:
    """Of a surface of unit area, whose points `boundary` (n,) lie on an open edge."""
    sampling = surface.sample(SKETCH_POINTS, first)
    coarse = surface.coarsened(sampling)
    distances = rounded_distances(with_shortcuts(coarse.graph, coarse.points), FINE)
    return Sketch(sampling, coarse, np.bincount(sampling.cell, boundary) > 0, distances)


def tokenize(shape: Sketch, size: float, density: int) -> Tokens:
    """`size` is the shape's sqrt(area) in the pair's unit, so at most one."""
    count = max(FEWEST_TOKENS, TOKEN_STEP * round(density * size**2 / TOKEN_STEP))
    points, normals = size * shape.surface.points, shape.surface.normals
    areas, reach = size**2 * shape.surface.areas, np.float32(size) * shape.distances[:count]
    basis = tangent_basis(normals[:count])
    frames = np.stack([basis.real, basis.imag, normals[:count]], axis=1)

    means, vectors, axes, thickness, slopes = _patch_moments(
        points, normals, areas, shape.boundary, frames, reach
    )
    whole = (
        2 * np.exp(-reach[:, shape.boundary].min(axis=1, initial=9) / 0.05),
        np.log(thickness + 0.005) + 2.7,
        6 * (reach @ shape.surface.areas - 0.5),
        3 * (reach.max(axis=1) - 1),
        np.full(count, 2 * np.log(size)),
    )
    scalars = np.column_stack([means, 2 * np.abs(vectors) - 0.5, 2 * np.abs(axes) - 0.5, *whole])
    # A path sets off against the gradient of the distance from its end.
    bearings = -(slopes.reshape(2 * count, -1) @ reach.T).reshape(2, count, count)
    bearings /= np.maximum(np.hypot(*bearings), 0.7)
    bearings[:, np.arange(count), np.arange(count)] = 0
    distances = (reach[:, :count] + reach[:, :count].T) / 2
    parts = (
        scalars,
        *(np.stack([each.real, each.imag], axis=1) for each in (vectors, axes)),
        FINE * np.bincount(reach.argmin(axis=0), areas, count),
        distances,
        *_between_tokens(points[:count], frames, distances, bearings),
    )
    return Tokens(*(np.ascontiguousarray(part, np.float32) for part in parts))


def _between_tokens(
    points: FloatArray, frames: FloatArray, distances: FloatArray, bearings: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Straight lines count beside geodesics, because holes and fused limbs leave them alone."""
    points, frames = points.astype(np.float32), frames.transpose(1, 0, 2).astype(np.float32)
    chords = frames @ points.T - (frames * points).sum(axis=2, keepdims=True)
    normals, gaps = frames @ frames[2].T, np.sqrt((chords**2).sum(axis=0))
    chords /= gaps + 0.03

    centers = np.arange(RINGS, dtype=np.float32)[:, None, None]
    rings = _bell(1.9 * (np.minimum(np.log1p(4 * distances) / 0.3, RINGS - 0.5) - centers))
    near, wide = _bell(gaps / 0.12), _bell(gaps / 0.25)
    relations = [*rings, near, wide * normals[2], wide * chords[2], 3 * distances, 3 * gaps]
    relations += [gaps / (distances + 0.02), normals[2], chords[2], chords[2].T]
    turns = bearings * (rings[1] + rings[2]), bearings * rings[3:6].sum(axis=0), chords[:2] * wide
    offsets = np.stack([bearings, chords[:2], normals[:2]], axis=1).reshape(6, *gaps.shape)
    return (
        np.stack(relations),
        np.stack(turns).reshape(TURN_KERNELS, -1, len(points)),
        np.stack([*offsets, 3 * distances, 2 * chords[2]], axis=2),
    )


def _bell(x: FloatArray) -> FloatArray:
    return np.exp(-0.5 * np.minimum(x * x, 36))  # subnormal numbers are slow


@compiled
def _patch_moments(
    points: FloatArray,
    normals: FloatArray,
    areas: FloatArray,
    boundary: BoolArray,
    frames: FloatArray,
    distances: FloatArray,
) -> tuple[FloatArray, ComplexArray, ComplexArray, FloatArray, FloatArray]:
    """Angular harmonics 0, 1 and 2 of each token's geodesic patches, of about unit spread.

    Also the radius of the largest ball that fits under each token (n,), and weights (2, n, m)
    that take a function to its gradient there.
    """
    count, size = distances.shape
    means = np.zeros((count, len(RADII), 7))
    vectors = np.zeros((count, len(RADII), 3), np.complex128)
    axes = np.zeros((count, len(RADII), 2), np.complex128)
    thickness, slopes = np.full(count, 0.3), np.zeros((2, count, size), np.float32)
    for i in range(count):
        xx, xy, yy = 1e-5, 0.0, 1e-5
        for j in range(size):
            if distances[i, j] >= RADII[-1]:
                continue
            x = y = height = lean_x = lean_y = facing = 0.0
            for axis in range(3):
                step, normal = points[j, axis] - points[i, axis], normals[j, axis]
                x, lean_x = x + frames[i, 0, axis] * step, lean_x + frames[i, 0, axis] * normal
                y, lean_y = y + frames[i, 1, axis] * step, lean_y + frames[i, 1, axis] * normal
                height += frames[i, 2, axis] * step
                facing += frames[i, 2, axis] * normal
            squared, lean = x * x + y * y + height * height, complex(lean_x, lean_y)
            if height < 0 and facing < 0.3:
                thickness[i] = min(thickness[i], squared / (1e-6 - 2 * height))
            for k, radius in enumerate(RADII):
                if distances[i, j] >= radius:
                    continue
                weight = areas[j] * (1 - (distances[i, j] / radius) ** 2) ** 2
                along, up = complex(x, y) * (2.5 / radius), height * 2.5 / radius
                means[i, k, 0] += weight
                means[i, k, 1] += weight * (3 * up + 1)
                means[i, k, 2] += weight * (3 * facing - 1.5)
                means[i, k, 3] += weight * (14 * squared / radius**2 - 2.5)
                means[i, k, 4] += weight * 4 * boundary[j]
                means[i, k, 5] += weight * (3 * up * up - 1)
                means[i, k, 6] += weight * (4 * facing * facing - 2)
                vectors[i, k, 0] += weight * 3 * along
                vectors[i, k, 1] += weight * 4 * lean
                vectors[i, k, 2] += weight * 4 * up * along
                axes[i, k, 0] += weight * 2 * lean * along
                axes[i, k, 1] += weight * 2 * along * along
            if j != i and distances[i, j] < 0.08:
                weight = (1 - (distances[i, j] / 0.08) ** 2) ** 3
                xx, xy, yy = xx + weight * x * x, xy + weight * x * y, yy + weight * y * y
                slopes[0, i, j], slopes[1, i, j] = weight * x, weight * y

        for k, radius in enumerate(RADII):
            area = means[i, k, 0] + 1e-9
            for moment in range(7):
                means[i, k, moment] /= area
            for moment in range(3):
                vectors[i, k, moment] /= area
            for moment in range(2):
                axes[i, k, moment] /= area
            means[i, k, 0] = 2 * np.log(area / (np.pi * radius**2 / 3) + 0.05)
        own_x, own_y, determinant = 0.0, 0.0, xx * yy - xy * xy
        for j in range(size):
            x, y = slopes[0, i, j] / determinant, slopes[1, i, j] / determinant
            slopes[0, i, j], slopes[1, i, j] = yy * x - xy * y, xx * y - xy * x
            own_x, own_y = own_x - slopes[0, i, j], own_y - slopes[1, i, j]
        slopes[0, i, i], slopes[1, i, i] = own_x, own_y
    flat = count, -1
    return means.reshape(flat), vectors.reshape(flat), axes.reshape(flat), thickness, slopes

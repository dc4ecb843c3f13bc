"""What the multiscale network sees of a pyramid. None of it depends on pose in space or scale."""

import math
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.pyramid import Level, Pyramid

RECIPE_VERSION = 1  # of this module and `geometry.pyramid` together
# One Gaussian at the centre of a patch and six around it, in units of the level's spacing.
KERNEL_CENTERS = np.array([0, *(1.35 * np.exp(1j * np.pi / 3 * np.arange(6)))], np.complex64)
KERNEL_WIDTH = 0.6
KERNELS = len(KERNEL_CENTERS)
POINT_FEATURES = 7 * KERNELS + 8
PAIR_FEATURES = 14


class Patches(NamedTuple):
    neighbors: IntArray  # (n, k)
    weights: FloatArray  # (n, kernels, k)


class LevelInputs(NamedTuple):
    features: FloatArray  # (n, POINT_FEATURES)
    patches: Patches
    from_coarser: Patches | None  # interpolates features of the next level


class Inputs(NamedTuple):
    levels: list[LevelInputs]
    pairs: FloatArray  # (c, c, PAIR_FEATURES), how each coarsest sample sees each other one


def describe(pyramid: Pyramid) -> Inputs:
    coarser_sizes = [*(len(level.neighbors) for level in pyramid.levels[1:]), 0]
    levels = [
        _describe_level(pyramid, level, coarser)
        for level, coarser in zip(pyramid.levels, coarser_sizes, strict=True)
    ]
    return Inputs(levels, _describe_pairs(pyramid))


def _describe_level(pyramid: Pyramid, level: Level, coarser: int) -> LevelInputs:
    size, frames = len(level.neighbors), level.frames
    points, mean_distance = pyramid.points[:size], pyramid.mean_distance
    x, y = level.chart.real.copy(), level.chart.imag.copy()
    centers = KERNEL_CENTERS[:, None, None]
    squared = (x - centers.real) ** 2 + (y - centers.imag) ** 2
    weights = np.exp(np.maximum(squared * (-0.5 / KERNEL_WIDTH**2), -20))
    totals = np.einsum("jnk->jn", weights)[..., None]
    # A kernel that hangs over a boundary fades out, where plain normalising would amplify it.
    weights = np.ascontiguousarray((weights / (totals + 0.05)).swapaxes(0, 1))

    oriented = np.column_stack([points, frames[:, 2], np.ones(size, np.float32)])
    means = weights @ oriented.take(level.neighbors, axis=0)
    offsets = (means[..., :3] - means[..., 6:] * points[:, None]) * math.sqrt(size)
    vectors = np.concatenate([offsets, 2 * means[..., 3:6], -4 * points[:, None]], axis=1)
    columns = [
        (vectors @ frames.mT.copy()).reshape(size, -1),
        totals[..., 0].T - 2,
        6 * (mean_distance[:size] - 0.55),
        (mean_distance[:size] - mean_distance.mean()) / mean_distance.std(ddof=1),
        3 * np.minimum(level.slope, 2) - 1.5,
        np.minimum(pyramid.areas[:size] * len(pyramid.areas), 4) - 1,
        4 * np.linalg.norm(points, axis=1) - 1,
    ]
    from_coarser = _interpolation(level, coarser) if coarser else None
    return LevelInputs(np.column_stack(columns), Patches(level.neighbors, weights), from_coarser)


def _interpolation(level: Level, coarser: int) -> Patches:
    """From the four nearest of the leading `coarser` samples."""
    absent = level.neighbors >= coarser
    slots = np.argsort(absent, axis=1, kind="stable")[:, :4]
    neighbors, chart = (np.take_along_axis(a, slots, 1) for a in (level.neighbors, level.chart))
    nearness = (neighbors < coarser) / (np.abs(chart) ** 2 + 0.2) ** 2
    shares = nearness / (nearness.sum(axis=1, keepdims=True) + 1e-9)
    return Patches(np.minimum(neighbors, coarser - 1), shares[:, None].copy())


def _describe_pairs(pyramid: Pyramid) -> FloatArray:
    distances, frames = pyramid.distances[..., None], pyramid.levels[-1].frames
    points = pyramid.points[: len(distances)]
    bearings = np.stack([pyramid.bearings.real, pyramid.bearings.imag], axis=2).clip(-1.5, 1.5)
    offsets = (points - points[:, None]) @ frames.mT
    gaps = np.sqrt(np.einsum("abi,abi->ab", offsets, offsets))[..., None]
    parts = [
        4 * distances - 2,
        3 * np.exp(-6 * distances),
        4 * gaps - 1.5,
        3 * np.exp(-8 * gaps),
        1.5 * bearings,
        1.5 * bearings.swapaxes(0, 1),
        2 * offsets / (gaps + 0.03),
        1.5 * frames[:, 2] @ frames.mT,
    ]
    return np.concatenate(parts, axis=2)

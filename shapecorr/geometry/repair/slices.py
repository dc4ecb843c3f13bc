"""Outlines on parallel slices, as traced on CT or by a line scanner, made into a surface."""

from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.repair.neighborhoods import Neighborhoods
from shapecorr.geometry.triangles import norms

PROBES = 2_000
THIN = 0.45  # the width of a piece of outline, over its length; a disc of a surface has 0.7
EMPTY = 0.75  # of the stack's height, between its slices
LONGEST_LINK = 2.5  # in gaps between slices


def slices_of(points: FloatArray) -> list[IntArray]:
    """The points of each slice, in their order along the stack; none if the cloud is no stack."""
    probes = points[:: 1 + len(points) // PROBES]
    around = Neighborhoods.of(points, among=probes)
    if np.median(around.spreads[:, 1] / (around.spreads[:, 2] + 1e-30)) > THIN:
        return []
    tangents, weights = around.axes[:, :, 2], np.ones(len(probes))
    for _ in range(4):
        axis = np.linalg.eigh(tangents.T * weights @ tangents)[1][:, 0]
        slopes = np.abs(tangents @ axis)
        weights = slopes <= 3 * np.median(slopes)
    order = np.argsort(heights := points @ axis)
    gaps = np.diff(heights[order])
    breaks = np.flatnonzero(gaps > np.median(around.radii) / 2)
    is_stack = len(breaks) > 1 and gaps[breaks].sum() > EMPTY * gaps.sum()
    return np.split(order, breaks + 1) if is_stack else []


def between_slices(points: FloatArray, slices: list[IntArray], count: int) -> FloatArray:
    """About `count` points, on the links from each point to the nearest of both adjacent slices."""
    links = []
    for pair in pairwise(points[each] for each in slices):
        for ours, theirs in pair, pair[::-1]:
            lengths, nearest = KDTree(theirs).query(ours)
            ends = np.stack([ours, theirs[nearest]], axis=1)
            links.append(ends[lengths < LONGEST_LINK * np.median(lengths)])
    tails, heads = np.concatenate(links).transpose(1, 0, 2)
    along = np.cumsum(lengths := norms(heads - tails))
    stops = (np.arange(count) + 0.5) * along[-1] / count
    link = np.searchsorted(along, stops)
    shares = (along[link] - stops) / lengths[link]
    return tails[link] + shares[:, None] * (heads - tails)[link]

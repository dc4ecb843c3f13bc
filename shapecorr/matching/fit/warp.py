"""A smooth warp of space, for near-rigid specimens, whole or broken."""

from dataclasses import replace

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist

from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.triangles import sum_by
from shapecorr.matching.overlap import inner, with_overlap
from shapecorr.matching.pins import Pins, with_pins
from shapecorr.matching.prepared import SAMPLES
from shapecorr.matching.sample_map import SampleMap

Levels = tuple[tuple[float, int, int], ...]  # width in RMS radii, centres, and rounds

LEVELS = ((1.0, 30, 5), (0.5, 80, 5), (0.25, 200, 5), (0.125, 500, 5))
SKETCH = ((1.0, 30, 3), (0.5, 80, 3))  # enough to see whether a pose is right
RIDGE = 0.001
# These two were chosen on generated shapes and the first four femurs.
NORMAL_WEIGHT = 0.08
TANGENTIAL_PULL = 0.5  # at a width of one
FINAL_NORMAL_WEIGHT = 0.02  # more scatters the last pairs, which the verdict takes for stretch


def warp(rough: SampleMap, pins: Pins | None, levels: Levels = LEVELS) -> SampleMap:
    """A map that states its overlap has it found anew as the shapes close in."""
    if rough.overlap.masks is not None and rough.scale > 1:  # the part's samples are the denser
        return warp(rough.reversed(), pins and pins.reversed(), levels).reversed()
    source, target, current = rough.source, rough.target, rough
    here, there = inner(rough).pairs
    moved = best_similarity(source.points[here], target.points[there])(source.points)
    radius = np.sqrt(moved.var(axis=0).sum())
    squared = cdist(moved, moved[: levels[-1][1]], "sqeuclidean").astype(np.float32) / radius**2
    size = 1.0 if rough.overlap.masks is None else rough.scale

    def rematched(normal_weight: float) -> SampleMap:
        space = np.hstack([moved, size * normal_weight * source.normals_after(moved)])
        return current.rematched(space, target.oriented(size * normal_weight))

    for width, count, rounds in levels:
        kernels = np.exp(-0.5 * np.minimum(squared[:, :count] / np.float32(width**2), 36))
        base = moved
        for _ in range(rounds):
            here, there = with_pins(found := inner(rematched(NORMAL_WEIGHT)).pairs, pins)
            pulls, normals = target.points[there] - moved[here], target.normals[there]
            heights = np.einsum("pi,pi->p", pulls, normals)[:, None]
            weights = 1 / (1 + (heights[:, 0] / (3 * np.median(np.abs(heights)) + 1e-4)) ** 2)
            # A sample's nearest sample is not its twin, and only wide kernels average that out:
            # so the pull along the surface weakens with their width.
            slack = np.where(np.arange(len(here)) < len(found[0]), 1 - TANGENTIAL_PULL * width, 0)
            pulls -= slack[:, None] * (pulls - heights * normals)
            weights[len(found[0]) :] = 1

            weighted = (
                kernels * np.sqrt(np.bincount(here, weights, SAMPLES), dtype=np.float32)[:, None]
            )
            gram = weighted.T @ weighted + RIDGE * weights.sum() * np.eye(count)
            forces = sum_by(here, weights[:, None] * (pulls + (moved - base)[here]), SAMPLES)
            loads = kernels.T @ forces.astype(np.float32)
            amounts = linalg.cho_solve(linalg.cho_factor(gram, check_finite=False), loads)
            moved = base + kernels @ amounts.astype(np.float32)
        if current.overlap.masks is not None:
            current = with_overlap(rematched(FINAL_NORMAL_WEIGHT), source.normals_after(moved))
    return replace(rematched(FINAL_NORMAL_WEIGHT), moved=moved)

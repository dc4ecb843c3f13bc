"""What pulls on each point of the template."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import norms, sum_by, total_by
from shapecorr.transfer.registration.scan import oriented

LEAST_AGREEMENT = 0.3  # the cosine between two normals on one sheet
CANDIDATES, BALANCING_ROUNDS, STRONGEST = 8, 5, 10


class Springs(NamedTuple):
    goals: FloatArray  # (n, 3)
    weights: FloatArray  # (n,), about 1 for a point that is held, and 0 for one that is free

    def times(self, factor: float | FloatArray) -> "Springs":
        return Springs(self.goals, factor * self.weights)


def fading(gaps: FloatArray, reach: float | FloatArray) -> FloatArray:
    """Tukey's biweight: about half at the reach, and nothing from twice as far."""
    return (1 - (norms(gaps) / (2 * reach)) ** 2).clip(0) ** 2


def coverage(
    scan: Surface, points: FloatArray, normals: FloatArray, areas: FloatArray, reach: float
) -> Springs:
    """Each sample of the scan pulls on the template's points near it, in shares.

    Closest points alone put two fingers on one and leave the next bare. Sinkhorn's scaling gives
    each point about as much of the scan as it has area. What is nearest to one with none is idle.
    """
    tree, count = KDTree(oriented(points, normals)), len(points)
    costs, near = tree.query(oriented(scan.points, scan.normals), min(CANDIDATES, count))
    affinity = areas[near] * np.exp((costs[:, :1] ** 2 - costs**2) / (2 * (reach / 3) ** 2))
    masses = scan.areas * (areas[near[:, 0]] > 0)
    for _ in range(BALANCING_ROUNDS):
        shares = affinity * (masses / affinity.sum(axis=1).clip(1e-300))[:, None]
        received = total_by(near.ravel(), shares.ravel(), count).clip(1e-300)
        affinity *= ((areas / received).clip(0.3, 3) ** 0.7)[near]  # damped, as areas do differ
    gaps = scan.points[:, None] - points[near]
    shares *= np.vecdot(scan.normals[:, None], normals[near]) > LEAST_AGREEMENT
    shares *= fading(gaps, reach)
    pulls = sum_by(near.ravel(), (shares[..., None] * gaps).reshape(-1, 3), count)
    totals = total_by(near.ravel(), shares.ravel(), count)
    weights = (totals / areas.clip(1e-300)).clip(max=STRONGEST)
    return Springs(points + pulls / totals.clip(1e-300)[:, None], weights)

"""What pulls on each point of the template: the map, the scan's surface, and its bare patches."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.triangles import sum_by, total_by
from shapecorr.transfer.registration.scan import Projections, Scan, oriented

LEAST_AGREEMENT = 0.3  # the cosine between two normals on one sheet
CANDIDATES, BALANCING_ROUNDS = 8, 5
STRONGEST = 10


class Springs(NamedTuple):
    goals: FloatArray  # (n, 3)
    weights: FloatArray  # (n,), about 1 for a point that is held, and 0 for one that is free

    def times(self, strength: float | FloatArray) -> "Springs":
        return Springs(self.goals, strength * self.weights)

    def within(self, reach: float | FloatArray, points: FloatArray) -> "Springs":
        return self.times(_fading(self.goals - points, reach))

    def joined(self, other: "Springs") -> "Springs":
        weights = self.weights + other.weights
        share = other.weights / weights.clip(1e-300)
        return Springs(self.goals + share[:, None] * (other.goals - self.goals), weights)


def closest_point_springs(closest: Projections, normals: FloatArray) -> Springs:
    agreeing = (closest.normals * normals).sum(axis=1) > LEAST_AGREEMENT
    return Springs(closest.points, (agreeing & ~closest.on_boundary).astype(float))


def coverage_springs(
    scan: Scan,
    points: FloatArray,
    normals: FloatArray,
    areas: FloatArray,
    boundary: BoolArray,
    reach: float,
) -> Springs:
    """Each sample of the scan pulls on the template's points near it, in shares.

    Closest points alone put two fingers on one and leave the next bare. Sinkhorn's scaling
    gives each point about as much of the scan as it has area; a point with none takes no part.
    """
    if not scan.areas.all():  # over samples that do not pull, the pull would be from one side
        areas = areas * (scan.areas > 0)[KDTree(scan.points).query(points)[1]]
    count, tree = len(points), KDTree(oriented(points, normals))
    costs, near = tree.query(oriented(scan.points, scan.normals), min(CANDIDATES, count))
    affinity = areas[near] * np.exp((costs[:, :1] ** 2 - costs**2) / (2 * (reach / 3) ** 2))
    # What is nearest to the template's own boundary lies beyond it.
    masses = scan.areas * ~boundary[near[:, 0]]
    for _ in range(BALANCING_ROUNDS):
        shares = affinity * (masses / affinity.sum(axis=1).clip(1e-300))[:, None]
        received = total_by(near.ravel(), shares.ravel(), count).clip(1e-300)
        # Damped, since two shapes do not have the same area everywhere.
        affinity *= ((areas / received).clip(0.3, 3) ** 0.7)[near]

    gaps = scan.points[:, None] - points[near]
    shares *= np.einsum("si,ski->sk", scan.normals, normals[near]) > LEAST_AGREEMENT
    shares *= _fading(gaps, reach)
    pulls = sum_by(near.ravel(), (shares[..., None] * gaps).reshape(-1, 3), count)
    totals = total_by(near.ravel(), shares.ravel(), count)
    weights = (totals / areas.clip(1e-300)).clip(max=STRONGEST)
    return Springs(points + pulls / totals.clip(1e-300)[:, None], weights)


def _fading(gaps: FloatArray, reach: float | FloatArray) -> FloatArray:
    """Tukey's biweight: about half at the reach, and nothing from twice as far."""
    return (1 - (gaps**2).sum(axis=-1) / (2 * reach) ** 2).clip(0) ** 2

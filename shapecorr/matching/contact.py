"""Where two surfaces touch under a pose, and what that says of the pose.

Lengths are shares of sqrt(area).
"""

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.procrustes import Similarity
from shapecorr.geometry.triangles import norms
from shapecorr.matching.prepared import MIRROR, SAMPLES, SPACING, Prepared

TOUCHING, LEAST_COSINE = 0.006, 0.8
RINGS = 3  # of samples
FAR, LIMB = 3 * SPACING, 0.005  # a limb has this share of the area that far from the other shape


class Contact:
    """Of the samples of one shape with the surface of another.

    Attributes:
        near: (n,), those that have that surface beside them.
        level_share: of those, the share that lie on it.
        touches: (n,), those that lie on it, and face the same way.
        is_reversed: whether the normals of the two point against each other there.
    """

    def __init__(self, shape: Prepared, other: Prepared, pose: Similarity) -> None:
        self.shape, self.other, self.laid = shape, other, pose(shape.points)
        nearest, feet, their_normals = self._closest(self.laid)
        self.under, offsets = other.sampling.cell[nearest], (self.laid - feet) / np.sqrt(pose.scale)
        self.gaps = norms(offsets)
        self.near = self.gaps < SPACING
        level = self.near & (np.abs(np.vecdot(offsets, their_normals)) < TOUCHING)
        self.level_share = float(level.sum() / max(self.near.sum(), 1))
        normals = shape.normals @ pose.rotation.T
        self.is_reversed = bool(np.vdot(normals[level], their_normals[level]) < 0)
        self.normals = -normals if self.is_reversed else normals
        self.touches = level & (np.vecdot(self.normals, their_normals) > LEAST_COSINE)

    def tangent_planes(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The nearest points of the other surface, and their normals."""
        return self._closest(points)[1:]

    @property
    def covered(self) -> BoolArray:
        """(n,), where they touch, and as far around that as the other surface goes on."""
        other = self.other
        inland = ~np.any(other.boundary[other.neighbors[self.under, :5]], axis=1)
        covered = self.touches & inland
        for _ in range(RINGS):
            covered = covered[self.shape.neighbors].any(axis=1) & inland
        return covered

    def has_swung(self, back: "Contact") -> bool:
        """Whether it has a limb that the other lacks, which starts where one of the other's does.

        Beyond the edge of a true overlap, only one of the two goes on.
        """
        (ours, limb), (theirs, _) = self._roots(), back._roots()
        for _ in range(2):
            theirs = np.any(theirs[self.other.neighbors], axis=1)
        shared = np.bincount(limb[ours], theirs[self.under[ours]])
        return bool(np.any(shared > 0.75 * np.bincount(limb[ours])))

    def _roots(self) -> tuple[BoolArray, IntArray]:
        """(n,), the samples at which a limb leaves the other shape, and the limb of each."""
        edges, apart = self.shape.samples.graph.edges, ~self.near
        region = components(SAMPLES, edges[apart[edges].all(axis=1)])
        is_limb = np.bincount(region, self.shape.areas * (self.gaps > FAR)) > LIMB
        return is_limb[region] & self.near[self.shape.neighbors].any(axis=1), region

    def _closest(self, points: FloatArray) -> tuple[IntArray, FloatArray, FloatArray]:
        cleaned, flip = self.other.cleaned, MIRROR if self.other.mirrored else 1
        rows = cleaned.tree.query(points * flip)[1]
        return rows, cleaned.surface.points[rows] * flip, cleaned.surface.normals[rows] * flip

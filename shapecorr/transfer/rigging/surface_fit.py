"""Lay an articulated character on another's surface, by closest points in both directions.

That centres each bone in its limb, and needs no inside: the surface may be open or in layers.
"""

from copy import copy

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.triangles import norms
from shapecorr.transfer.rigging.anatomy import Anatomy, dominant
from shapecorr.transfer.rigging.articulation import Articulation, PointPairs, Pose
from shapecorr.transfer.rigging.skin import Samples, Skin

SAMPLES, MOST_SAMPLES = 80, 8_000  # for each bone, and in all
CANDIDATES = 6  # of the nearest samples, one that faces the same way is taken
FACING = 0.3  # the least cosine between the normals of a pair
SPACING = 0.7  # in radii: a shorter gap along the surface may only be that between samples
PULL = 8.0
PROBES, ASTRAY = np.linspace(0.1, 0.9, 5), 3  # along a digit's bone, and the miss of one outside
ANYWHERE_NEAR, COVERED = (
    4,
    0.15,
)  # a part is there if the surface within so many radii covers this much
SMALL = 0.04  # of the area: so is the end of a limb that is no larger than a hand or a foot


class SurfaceFit:
    """`weights` (n, j) are the target's by the map, and only say where to sample it densely."""

    def __init__(self, model: Articulation, target: Skin, weights: sparse.csr_array) -> None:
        self.model, anatomy = model, model.anatomy
        count = min(SAMPLES * max(anatomy.deforming.sum(), 10), MOST_SAMPLES)
        density = (anatomy.radii / anatomy.skin.size) ** -1.5
        self.ours = anatomy.skin.samples(count, anatomy.weights @ density + 1e-9)
        self.theirs = target.samples(count, weights @ density + 1e-9)
        self.weights, self._tree = self.ours.blend @ anatomy.weights, KDTree(self.theirs.points)
        self._target, self._within = (
            target,
            anatomy.skin.holds(_along_digits(anatomy, anatomy.joints)),
        )

    def pairs(self, pose: Pose, reach: float, need: FloatArray | None = None) -> list[PointPairs]:
        """What pulls on the bones, each as much as its `need` (j,)."""
        pulls = PULL * (np.ones(len(pose.joints)) if need is None else need)
        forward, backward = self._closest(pose)
        both = forward.off(~self._present(pose, backward)), backward
        return [self.model.robust(pose, each, reach, each.weights @ pulls) for each in both]

    def covered(self, pose: Pose) -> PointPairs:
        """Our points that are the closest to some of the target's."""
        pairs = self._closest(pose)[1]
        return PointPairs(*(each[self.model.misses(pose, pairs) < ANYWHERE_NEAR] for each in pairs))

    def present(self, pose: Pose) -> BoolArray:
        """(j,), the bones of parts that the target has. The others must not be drawn into it."""
        return self._present(pose, self._closest(pose)[1])

    def misfits(self, pose: Pose) -> tuple[FloatArray, FloatArray]:
        """(j,) sums of the misses on each bone, none over one radius, and (j,) their numbers.

        Two fingers that cross can fit closely, so a digit's bone also misses where it lies outside.
        """
        counts = self.weights.sum(axis=0) + self.weights[self.nearest(pose)].sum(axis=0)
        closeness = [
            (1 - self.model.misses(pose, each)).clip(0) @ each.weights
            for each in self._closest(pose)
        ]
        astray = ~self._target.holds(_along_digits(self.model.anatomy, pose.joints)) & self._within
        misses = (counts - sum(closeness)).clip(0)
        digits = self.model.anatomy.digits
        misses[digits] += ASTRAY * counts[digits] * astray.reshape(len(PROBES), -1).mean(axis=0)
        return misses, counts

    def nearest(self, pose: Pose) -> IntArray:
        """For each of the target's samples, one of ours."""
        return KDTree(pose(self.ours.points, self.weights)).query(self.theirs.points)[1]

    def around(self, bones: BoolArray, pose: Pose) -> "SurfaceFit | None":
        """Only these (j,), and the surface that is nearest to them, if there is some of each."""
        part, own = copy(self), bones[dominant(self.weights)]
        part.ours, part.weights = _some(self.ours, own), self.weights[own]
        part.theirs = _some(self.theirs, own[self.nearest(pose)])
        part._tree = KDTree(part.theirs.points)
        return part if min(own.sum(), part._tree.n) >= SAMPLES else None

    def _present(self, pose: Pose, backward: PointPairs) -> BoolArray:
        anatomy = self.model.anatomy
        covered = self.model.robust(pose, backward, ANYWHERE_NEAR, 1).pulls @ backward.weights
        areas = anatomy.below @ anatomy.areas
        present = anatomy.below @ (covered * anatomy.areas) > COVERED * areas
        present |= covered > COVERED
        for node in anatomy.linked[areas[anatomy.linked] < SMALL * anatomy.areas.sum()]:
            present[node] |= present[anatomy.parents[node]]
        return present

    def _closest(self, pose: Pose) -> list[PointPairs]:
        ours, theirs, model = self.ours, self.theirs, self.model
        points, normals = pose(ours.points, self.weights), pose.normals(ours.normals, self.weights)
        forward = _facing(self._tree, theirs.normals, points, normals)
        backward = _facing(KDTree(points), normals, theirs.points, theirs.normals)
        found = []
        for own, other, areas in (
            (*forward, model.overall.scale**2 * ours.areas[forward[0]]),
            (backward[1], backward[0], theirs.areas[backward[0]]),
        ):
            gaps, weights = theirs.points[other] - points[own], self.weights[own]
            heights = theirs.normals[other] * np.vecdot(theirs.normals[other], gaps)[:, None]
            aside = (norms(gaps - heights) / (SPACING * weights @ model.radii))[:, None] ** 2
            goals = points[own] + heights + (gaps - heights) * aside / (1 + aside)
            found.append(PointPairs(ours.points[own], goals, weights, model.pulls(areas, weights)))
        return found


def _along_digits(anatomy: Anatomy, joints: FloatArray) -> FloatArray:
    starts, ends = joints[anatomy.parents[anatomy.digits]], joints[anatomy.digits]
    return (starts + PROBES[:, None, None] * (ends - starts)).reshape(-1, 3)


def _some(samples: Samples, chosen: BoolArray) -> Samples:
    return Samples(*(each[chosen] for each in samples))


def _facing(
    tree: KDTree, normals: FloatArray, queries: FloatArray, directions: FloatArray
) -> tuple[IntArray, IntArray]:
    """The queries that have a partner, and those partners."""
    nearest = tree.query(queries, CANDIDATES)[1]
    agree = np.einsum("qki,qi->qk", normals[nearest], directions) > FACING
    rows = np.flatnonzero(agree.any(axis=1))
    return rows, nearest[rows, agree[rows].argmax(axis=1)]

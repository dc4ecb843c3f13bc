"""Bend and stretch a character at its joints, until its skin passes through given points.

Each bone has an affine map, and the skin blends them as it does in a clip. A joint is tied to the
two bones that meet in it. With the bones' rotations held, that is linear least squares. Lengths
count in each bone's own radius, so a finger has as much say in its joints as a thigh has in its.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.arap import sparse_lu
from shapecorr.geometry.procrustes import Similarity, nearest_rotations
from shapecorr.geometry.triangles import norms, unit_vectors
from shapecorr.transfer.rigging.anatomy import Anatomy

TIE, STIFFNESS, FIXED = 25.0, 8.0, 1e8  # against one for all the skin of a bone
# A bone turns with its parent, unless its own skin says otherwise. A small one has less to say,
# so its inertia goes by its share of the area.
INERTIA = [0.0002, 0.001, 0.005], [2, 0.4, 0.05]
KINSHIP = 1.0  # it also grows with its parent
ROUNDNESS = 0.25  # how much of a bone's uneven growth is taken back in each step
MOST_GROWTH = 4.0  # or shrinkage, beyond the whole body's


class PointPairs(NamedTuple):
    """Points of the old body, and where they should lie on the new one."""

    before: FloatArray  # (p, 3)
    after: FloatArray  # (p, 3)
    weights: sparse.csr_array  # (p, j), of the skin
    pulls: FloatArray  # (p,)

    def off(self, bones: BoolArray) -> "PointPairs":
        """With no pull on these (j,)."""
        return self._replace(pulls=self.pulls * (self.weights @ bones < 0.5))


class Pose(NamedTuple):
    linear: FloatArray  # (j, 3, 3), each bone takes x to linear @ x + shifts
    shifts: FloatArray  # (j, 3)
    joints: FloatArray  # (j, 3)

    def __call__(self, points: FloatArray, weights: sparse.csr_array) -> FloatArray:
        return _blended(self.linear, weights, points) + weights @ self.shifts

    def normals(self, normals: FloatArray, weights: sparse.csr_array) -> FloatArray:
        return unit_vectors(_blended(nearest_rotations(self.linear), weights, normals))

    def with_bones(self, bones: BoolArray, other: "Pose") -> "Pose":
        """These (j,) as the `other` has them."""
        return Pose(*(np.where(bones, b.T, a.T).T for a, b in zip(self, other, strict=True)))

    @property
    def growth(self) -> FloatArray:
        """(j,)"""
        return np.linalg.norm(self.linear, axis=(1, 2)) / np.sqrt(3)


class Articulation:
    """`overall` lays the old body roughly on the new. `fixed` (j, 3) is NaN for a free joint."""

    def __init__(self, anatomy: Anatomy, overall: Similarity) -> None:
        self.anatomy, self.overall, count = anatomy, overall, len(anatomy.joints)
        linear = np.tile(overall.scale * overall.rotation, (count, 1, 1))
        self.start = Pose(linear, np.tile(overall.shift, (count, 1)), overall(anatomy.joints))
        self.radii = overall.scale * anatomy.radii
        self._inertia = np.interp(anatomy.areas / anatomy.areas.sum(), *INERTIA)

        # The unknowns are four rows for each bone, and then the joints.
        self._each = sparse.eye_array(count, format="csr")
        self._joints = sparse.eye_array(count, 5 * count, k=4 * count, format="csr")
        self._linear = sparse.eye_array(5 * count, format="csr")[
            np.arange(4 * count).reshape(-1, 4)[:, :3].ravel()
        ]
        joints = np.append(np.arange(count), anatomy.linked)
        bones = np.append(np.arange(count), anatomy.parents[anatomy.linked])
        ties = self._rows(anatomy.joints[joints], self._each[bones]) - self._joints[joints]
        self._ties = (ties.T * (TIE / self.radii[bones] ** 2)) @ ties

    def pulls(self, areas: FloatArray, weights: sparse.csr_array) -> FloatArray:
        """(p,), for points of the new body. Those of a bone sum to one, if they cover it."""
        expected = self.overall.scale**2 * self.anatomy.areas
        return areas * (weights @ (1 / np.maximum(areas @ weights, expected).clip(1e-300)))

    def misses(self, pose: Pose, pairs: PointPairs) -> FloatArray:
        """(p,), in radii."""
        return norms(pose(pairs.before, pairs.weights) - pairs.after) / (pairs.weights @ self.radii)

    def robust(
        self, pose: Pose, pairs: PointPairs, reach: float, pull: float | FloatArray
    ) -> PointPairs:
        """With Geman and McClure's weights: a pair that misses by `reach` keeps a quarter."""
        doubts = (1 + (self.misses(pose, pairs) / reach) ** 2) ** 2
        return pairs._replace(pulls=pull * pairs.pulls / doubts)

    def solve(
        self, pose: Pose, pairs: Sequence[PointPairs], fixed: FloatArray, stiffness: float = 1
    ) -> Pose:
        """One step from `pose`."""
        anatomy, count = self.anatomy, len(self.radii)
        weights = sparse.vstack([each.weights for each in pairs], format="csr")
        before, after, pulls = (np.concatenate([each[k] for each in pairs]) for k in (0, 1, 3))
        wanted = self._wanted(pose, (pulls @ weights).clip(max=1))
        is_fixed = np.isfinite(fixed[:, 0])
        holds = np.where(is_fixed, FIXED, np.where(anatomy.in_body, 1e-6, 1)) / self.radii**2
        terms = (
            (self._rows(before, weights), after, pulls * (weights @ self.radii**-2)),
            (self._joints, np.where(is_fixed[:, None], fixed, self.start.joints), holds),
            (self._linear, wanted.mT.reshape(-1, 3), stiffness * STIFFNESS / self.overall.scale**2),
        )
        matrix, forces = self._ties, np.zeros((5 * count, 3))
        for rows, goals, strengths in terms:
            weighted = rows.T * strengths
            matrix, forces = matrix + weighted @ rows, forces + weighted @ goals
        bones, joints = np.split(sparse_lu(matrix)(forces), [4 * count])
        linear, places = bones.reshape(-1, 4, 3)[:, :3].mT, bones[3::4]
        shifts = places - np.einsum("jik,jk->ji", linear, anatomy.joints)
        return Pose(linear, shifts, np.where(is_fixed[:, None], fixed, joints))

    def _rows(self, points: FloatArray, weights: sparse.csr_array) -> sparse.csr_array:
        """(p, 5j), from the unknowns to where these points go."""
        owners = np.repeat(np.arange(len(points)), np.diff(weights.indptr))
        offsets = points[owners] - self.anatomy.joints[weights.indices]
        entries = weights.data[:, None] * np.column_stack([offsets, np.ones(len(owners))])
        columns = 4 * weights.indices[:, None] + np.arange(4)
        shape = len(points), 5 * len(self.radii)
        return sparse.csr_array((entries.ravel(), columns.ravel(), 4 * weights.indptr), shape)

    def _wanted(self, pose: Pose, evidence: FloatArray) -> FloatArray:
        """(j, 3, 3), each bone's map, made more like a similarity and more like its parent's."""
        scale, turns = self.overall.scale, nearest_rotations(pose.linear)
        sizes, axes = np.linalg.eigh(turns.mT @ pose.linear / scale)
        sizes = np.log(sizes.clip(1 / MOST_GROWTH, MOST_GROWTH))
        sizes += ROUNDNESS * (sizes.mean(axis=1, keepdims=True) - sizes)
        stretches = (axes * np.exp(sizes)[:, None]) @ axes.mT
        turns = self._inherited(turns, self.overall.rotation, evidence / (evidence + self._inertia))
        stretches = self._inherited(stretches, np.eye(3), evidence / (evidence + KINSHIP))
        return scale * nearest_rotations(turns) @ stretches

    def _inherited(self, own: FloatArray, of_roots: FloatArray, shares: FloatArray) -> FloatArray:
        found = np.concatenate([own, of_roots[None]])
        for node, parent in enumerate(self.anatomy.parents):
            found[node] = found[parent] + shares[node] * (own[node] - found[parent])
        return found[:-1]


def _blended(matrices: FloatArray, weights: sparse.csr_array, vectors: FloatArray) -> FloatArray:
    return np.einsum("pik,pk->pi", (weights @ matrices.reshape(-1, 9)).reshape(-1, 3, 3), vectors)

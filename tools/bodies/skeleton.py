"""A body bound to bones, and skinning."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray, IntArray
from tools.bodies.mesh import Mesh, unit

IDENTITY = np.eye(3)
LEFT, UP, FORWARD = IDENTITY
MIRROR = np.diag([-1.0, 1.0, 1.0])


def rotation(degrees: ArrayLike) -> FloatArray:
    """The (3, 3) rotation about a vector, by as many degrees as the vector is long."""
    x, y, z = np.radians(degrees)
    angle = np.sqrt(x * x + y * y + z * z) + 1e-30
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) / angle
    return IDENTITY + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


@dataclass(frozen=True)
class Figure:
    """A symmetric body at rest. Each bone's axes are the world's, with its joint as origin."""

    skin: Mesh
    joints: FloatArray  # (b, 3)
    bones: list[str]  # anny's names, parents before children
    parents: IntArray  # (b,), -1 for the root
    weights: sparse.csr_array  # (n, b), rows sum to one

    @cached_property
    def joint(self) -> dict[str, FloatArray]:
        return dict(zip(self.bones, self.joints, strict=True))

    def direction(self, start: str, end: str) -> FloatArray:
        """From one joint of the left side to another."""
        return unit(self.joint[f"{end}.L"] - self.joint[f"{start}.L"])

    def share(self, *prefixes: str, suffix: str = "") -> FloatArray:
        """(n,): how much each vertex follows the bones whose names start and end so."""
        chosen = [bone.startswith(prefixes) and bone.endswith(suffix) for bone in self.bones]
        return self.weights @ np.array(chosen, dtype=float)

    def chain(self, turns: dict[str, FloatArray]) -> FloatArray:
        """(b, 3, 3) maps in the world, from each bone's map relative to its parent."""
        maps = np.tile(IDENTITY, (len(self.bones), 1, 1))
        for index, (bone, parent) in enumerate(zip(self.bones, self.parents, strict=True)):
            maps[index] = maps[max(parent, 0)] @ turns.get(bone, IDENTITY)
        return maps

    def shifts(self, maps: FloatArray) -> FloatArray:
        """The (b, 3) translations that keep the mapped bones attached to their parents."""
        shifts = np.einsum("bij,bj->bi", maps[self.parents] - maps, self.joints)
        shifts[0] = 0
        for index, parent in enumerate(self.parents[1:], 1):
            shifts[index] += shifts[parent]
        return shifts

    def deformed(self, maps: FloatArray) -> Self:
        """Linear blend skinning, which takes scales as well as rotations."""
        shifts = self.shifts(maps)
        blended = (self.weights @ maps.reshape(-1, 9)).reshape(-1, 3, 3)
        vertices = np.einsum("nij,nj->ni", blended, self.skin.vertices) + self.weights @ shifts
        joints = np.einsum("bij,bj->bi", maps, self.joints) + shifts
        return replace(self, skin=self.skin.moved(vertices), joints=joints)

    def posed(self, rotations: FloatArray) -> Mesh:
        """Halfway between linear skinning, which pinches a joint, and dual quaternions' bulge."""
        real = Rotation.from_matrix(rotations).as_quat()
        for index, parent in enumerate(self.parents[1:], 1):
            real[index] *= np.copysign(1, real[index] @ real[parent])
        shifts, vector, scalar = self.shifts(rotations), real[:, :3], real[:, 3:]
        dual = scalar * shifts + np.cross(shifts, vector), -np.vecdot(shifts, vector)

        blend = self.weights @ np.column_stack([real, *dual])
        blend /= np.linalg.norm(blend[:, :4], axis=1, keepdims=True)
        vector, scalar, dual_vector, dual_scalar = np.split(blend, [3, 4, 7], axis=1)
        rest = self.skin.vertices
        screwed = rest + scalar * dual_vector - dual_scalar * vector
        screwed += np.cross(vector, 2 * (np.cross(vector, rest) + scalar * rest) + dual_vector)
        return self.skin.moved((screwed + self.deformed(rotations).skin.vertices) / 2)

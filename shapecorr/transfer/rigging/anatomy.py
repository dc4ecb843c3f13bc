"""What a rigged character says of each of its bones. A bone is a joint with the skin it holds."""

import re
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.formats.scenes.rig import Rig, Skeleton
from shapecorr.geometry.triangles import norms
from shapecorr.transfer.rigging.skin import Skin

DEFORMING = 0.2  # a joint's greatest weight; with less it only helps its neighbours
THINNEST = 0.003  # of sqrt(area)
OTHER_SIDE = {"left": "right", "l": "r", "左": "右"}
ALIKE = 0.03  # the difference in length between two bones that were meant to be equal


class Anatomy:
    """Attributes, each with a row for every node of the skeleton:

    areas: of its skin.
    radii: of its skin about the long axis, or its parent's if it has none.
    in_body: it holds skin, or hangs from a joint that does. A root or an IK handle does not.
    """

    def __init__(self, rig: Rig, skin: Skin) -> None:
        self.skin, self.weights, self.names = skin, rig.weights, rig.skeleton.names
        self.joints, self.parents = rig.skeleton.placements[:, :3, 3], rig.skeleton.parents
        self.twins = twins_of(rig.skeleton)
        self.deforming = strongest(rig.weights) >= DEFORMING
        self.areas = skin.areas @ rig.weights

        offsets = skin.vertices - skin.vertices[skin.faces[0, 0]]
        shares = rig.weights.T * skin.areas / self.areas.clip(1e-300)[:, None]
        means, squares = shares @ offsets, shares @ outer(offsets, offsets).reshape(-1, 9)
        spreads = np.linalg.eigvalsh(squares.reshape(-1, 3, 3) - outer(means, means))
        self.radii = np.sqrt(spreads[:, :2].sum(axis=1).clip((THINNEST * skin.size) ** 2))
        self.in_body = self.areas > 0
        for node, parent in enumerate(self.parents):
            if parent >= 0 and self.in_body[parent] and not self.deforming[node]:
                self.radii[node], self.in_body[node] = self.radii[parent], True

    @cached_property
    def inside(self) -> BoolArray:
        """(j,), the joints that belong inside a body. The tip of a chain often lies beyond it."""
        return self.in_body & self.skin.holds(self.joints)

    @cached_property
    def linked(self) -> IntArray:
        """The joints that hang from one in the body."""
        return np.flatnonzero((self.parents >= 0) & self.in_body[self.parents])

    @cached_property
    def hops(self) -> FloatArray:
        """(j, j), the number of bones between two joints."""
        children = np.flatnonzero(self.parents >= 0)
        ends, shape = (children, self.parents[children]), (len(self.parents),) * 2
        return shortest_path(
            sparse.csr_array((np.ones(len(children)), ends), shape), directed=False
        )

    @cached_property
    def equal_bones(self) -> IntArray:
        """(p, 2), left and right joints that are equally far from their parents."""
        ours = self.linked[self.linked < self.twins[self.linked]]
        pairs = np.column_stack([ours, self.twins[ours]])
        left, right = self.lengths(self.joints)[pairs.T]
        return pairs[np.abs(left - right) < ALIKE * left]

    @cached_property
    def below(self) -> BoolArray:
        """(j, j), each joint's row marks itself and all that hang from it."""
        below = np.eye(len(self.parents), dtype=bool)
        for node in np.flatnonzero(self.parents >= 0)[::-1]:
            below[self.parents[node]] |= below[node]
        return below

    @cached_property
    def limbs(self) -> IntArray:
        """The first joint of each chain that has a twin."""
        paired = np.append(self.twins != np.arange(len(self.twins)), False)
        return np.flatnonzero(paired[:-1] & ~paired[self.parents] & (self.below @ self.deforming))

    @cached_property
    def hands(self) -> IntArray:
        """The joints of limbs from which digits branch."""
        chains = (self.below @ self.deforming.astype(int) > 1) & (self.parents >= 0)
        forks = np.bincount(self.parents[chains], minlength=len(chains)) > 1
        forks &= self.below[self.limbs].any(axis=0)
        return np.flatnonzero(forks & (forks.astype(int) @ self.below == 1))

    @cached_property
    def digits(self) -> BoolArray:
        """(j,), the joints below the hands."""
        return self.below[self.hands][:, self.parents].any(axis=0) & (self.parents >= 0)

    def lengths(self, joints: FloatArray) -> FloatArray:
        """(j,), from each of these joints to its parent."""
        return norms(joints - joints[self.parents]) * (self.parents >= 0)


def twins_of(skeleton: Skeleton) -> IntArray:
    """(j,), the joint whose name differs only in its side, or else the joint itself."""
    names, parents = [each.lower() for each in skeleton.names], skeleton.parents
    numbers, twins = {name: node for node, name in enumerate(names)}, np.arange(len(names))
    for node, (name, parent) in enumerate(zip(names, parents, strict=True)):
        for side in re.finditer("|".join(OTHER_SIDE), name):
            other = numbers.get(name[: side.start()] + OTHER_SIDE[side[0]] + name[side.end() :])
            if other is not None and parents[other] in (parent, twins[parent]):
                twins[[node, other]] = other, node
    return twins


def strongest(weights: sparse.csr_array) -> FloatArray:
    """(j,), each joint's greatest weight."""
    return weights.max(axis=0).toarray().ravel()


def dominant(weights: sparse.csr_array) -> IntArray:
    """(n,), the joint that each vertex follows most. SciPy's `argmax` loops in Python."""
    rows = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
    found, order = np.zeros(weights.shape[0], np.int64), np.argsort(weights.data)
    found[rows[order]] = weights.indices[order]
    return found


def outer(x: FloatArray, y: FloatArray) -> FloatArray:
    return x[:, :, None] * y[:, None]

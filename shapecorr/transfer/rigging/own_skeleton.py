"""A target's own skeleton, whose joints take the weights of the source's of the same names."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.formats.names import folded
from shapecorr.formats.scenes.gltf_rig import read_rig, skeleton_nodes
from shapecorr.formats.scenes.rig import Rig, Skeleton
from shapecorr.formats.scenes.scene import Scene
from shapecorr.transfer.rigging.inpainting import with_rows

LEAST_SHARED = 0.5  # of the source's weights are on joints that have a namesake


@dataclass(frozen=True)
class OwnSkeleton:
    rig: Rig
    nodes: list[int]  # of the scene, one for each of the skeleton's
    namesakes: IntArray  # (j,), for each of the source's joints the target's, or -1

    @classmethod
    def of(cls, scene: Scene, vertex_count: int, source: Rig) -> Self | None:
        """Its mesh need not be bound to it yet. None if the two skeletons share too few names."""
        wanted = {*map(plain_name, np.compress(source.skeleton.is_joint, source.skeleton.names))}
        named = [
            index
            for index, node in enumerate(scene.nodes)
            if "name" in node and "mesh" not in node and plain_name(str(node["name"])) in wanted
        ]
        if (rig := read_rig(scene, vertex_count, named)) is None:
            return None
        namesakes = _namesakes(source.skeleton, rig.skeleton)
        if np.sum(source.weights @ (namesakes >= 0)) < LEAST_SHARED * source.weights.sum():
            return None
        return cls(rig, [*skeleton_nodes(scene, named)], namesakes)

    @property
    def places(self) -> FloatArray:
        """(j, 3), for the source's joints; NaN for those with no namesake."""
        joints = self.rig.skeleton.placements[:, :3, 3]
        return np.vstack([joints, np.full(3, np.nan)])[self.namesakes]

    def reweighted(self, carried: Rig, left_out: BoolArray) -> Rig:
        """A joint with no namesake leaves its weights to the nearest above it, or to the first.

        Vertices that were `left_out` (n,) of the match keep any weights that they have.
        """
        heirs = np.append(self.namesakes[self.namesakes >= 0][0], self.namesakes)  # the root first
        for node in np.flatnonzero(heirs < 0):
            heirs[node] = heirs[carried.skeleton.parents[node]]
        former = self.rig.weights
        weights = carried.weights @ sparse.eye_array(former.shape[1], format="csr")[heirs]
        kept = left_out & (former.sum(axis=1) > 0)
        return self.rig._replace(weights=with_rows(weights, kept, former[kept]))


def plain_name(name: str) -> str:
    """Without letter case, or the namespace that an exporter puts first, as in `hero:Hips`."""
    return folded(re.split("[:|]", name)[-1].strip())


def _namesakes(ours: Skeleton, theirs: Skeleton) -> IntArray:
    found = np.full(len(ours.names), -1)
    for key in plain_name, str:  # a whole name decides between two namespaces
        numbers = {key(n): j for j, n in enumerate(theirs.names) if n and theirs.is_joint[j]}
        found = np.array([numbers.get(key(n), k) for n, k in zip(ours.names, found, strict=True)])
    return np.where(ours.is_joint, found, -1)

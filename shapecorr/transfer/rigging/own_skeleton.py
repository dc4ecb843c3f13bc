"""A target's own skeleton, whose joints take the weights of their counterparts in the source's."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy  # which loads its slow optimize module only if that is used
from scipy import sparse
from scipy.spatial.distance import cdist

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.formats.names import folded
from shapecorr.formats.scenes.gltf_rig import read_rig, skeleton_nodes
from shapecorr.formats.scenes.rig import Rig, Skeleton
from shapecorr.formats.scenes.scene import Scene
from shapecorr.geometry.triangles import norms, sum_by
from shapecorr.transfer.rigging.anatomy import twins_of
from shapecorr.transfer.rigging.carrying import Carried
from shapecorr.transfer.rigging.inpainting import with_rows

REACH = 1.5  # from a joint to its counterpart, in the mean of its bone's radius and length
LEAST_PAIRED = 0.5  # of the source's weights


@dataclass(frozen=True)
class OwnSkeleton:
    rig: Rig
    nodes: list[int]  # of the scene, one for each of the skeleton's
    counterparts: IntArray  # (j,), for each of the source's joints the target's, or -1

    @classmethod
    def of(cls, scene: Scene, vertex_count: int, source: Rig) -> Self | None:
        """Paired by name. Its mesh need not be bound to it yet. None if there is no skeleton."""
        wanted = {*map(plain_name, np.compress(source.skeleton.is_joint, source.skeleton.names))}
        named = [
            index
            for index, node in enumerate(scene.nodes)
            if "name" in node and "mesh" not in node and plain_name(str(node["name"])) in wanted
        ]
        listed = [j for skin in scene.document.json.get("skins", []) for j in skin["joints"]]
        if (rig := read_rig(scene, vertex_count, unbound := named + listed)) is None:
            return None
        own = cls(rig, [*skeleton_nodes(scene, unbound)], _namesakes(source.skeleton, rig.skeleton))
        if own.share_of(source) >= LEAST_PAIRED:
            return own
        # Under another convention, a name that both have may mean another joint.
        return replace(own, counterparts=np.full_like(own.counterparts, -1))

    def share_of(self, source: Rig) -> float:
        """That of its weights which is on joints with a counterpart."""
        return float(1 - np.sum(source.weights @ (self.counterparts < 0)) / source.weights.sum())

    def paired_by_place(self, carried: Carried) -> Self:
        """The joints that are left, with those of the source's skeleton as fitted to this body.

        An IK handle lies on a wrist, so where a bone leads and what it hangs from count too.
        """
        anatomy, skeleton = carried.anatomy, self.rig.skeleton
        ours = _bones(carried.rig.skeleton.placements[1:, :3, 3], anatomy.parents)
        theirs = _bones(skeleton.placements[:, :3, 3], skeleton.parents)
        sizes = anatomy.radii * carried.skin.size / anatomy.skin.size + norms(ours[1] - ours[0])
        joint, tail, parent = (
            2 * cdist(*each) / sizes[:, None] for each in zip(ours, theirs, strict=True)
        )
        gains = np.exp(-joint - tail.clip(max=REACH) / 2 - parent.clip(max=REACH) / 2)
        numbers = np.arange(len(skeleton.names))
        free = skeleton.is_joint & ~np.isin(numbers, self.counterparts)
        gains *= (joint < REACH) * np.outer(anatomy.deforming & (self.counterparts < 0), free)
        middle, sided = anatomy.twins == np.arange(len(sizes)), twins_of(skeleton) != numbers
        gains[np.outer(middle, sided) & ~middle.all()] = 0  # or a scalp might follow an eye
        rows, columns = scipy.optimize.linear_sum_assignment(gains, maximize=True)
        counterparts = self.counterparts.copy()
        counterparts[rows] = np.where(gains[rows, columns] > 0, columns, counterparts[rows])
        return replace(self, counterparts=counterparts)

    def renamed(self, source: Rig) -> dict[str, str]:
        """The name of the counterpart of each of its joints, where that is another."""
        ours, theirs = source.skeleton.names, self.rig.skeleton.names
        pairs = ((ours[j], theirs[k]) for j, k in enumerate(self.counterparts) if k >= 0)
        return {a: b for a, b in pairs if plain_name(a) != plain_name(b)}

    @property
    def places(self) -> FloatArray:
        """(j, 3), for the source's joints; NaN for those with no counterpart."""
        joints = self.rig.skeleton.placements[:, :3, 3]
        return np.vstack([joints, np.full(3, np.nan)])[self.counterparts]

    def reweighted(self, carried: Rig, left_out: BoolArray) -> Rig:
        """A joint with no counterpart leaves its weights to the nearest above it, or to the first.

        Vertices that were `left_out` (n,) of the match keep any weights that they have.
        """
        first = self.counterparts[self.counterparts >= 0][0]
        heirs = np.append(first, self.counterparts)  # the carried rig has a root of its own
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


def _bones(joints: FloatArray, parents: IntArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each (j, 3): the joints, the middle of their children, and their parents."""
    above = np.where(parents[:, None] >= 0, joints[parents], joints)
    children = np.flatnonzero(parents >= 0)
    counts = np.bincount(parents[children], minlength=len(joints))[:, None]
    sums = sum_by(parents[children], joints[children], len(joints))
    return joints, np.where(counts > 0, sums / counts.clip(1), 2 * joints - above), above

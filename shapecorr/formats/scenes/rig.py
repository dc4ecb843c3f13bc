"""What moves a character, in terms that owe nothing to a format."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.formats.scenes.tracks import Track


@dataclass(frozen=True)
class Skeleton:
    """Its j nodes, each after its parent, in the pose that the mesh has."""

    names: list[str]
    parents: IntArray  # (j,), -1 for a root
    is_joint: BoolArray  # (j,), the rest only hold joints
    translations: FloatArray  # (j, 3), in the parent's frame
    rotations: FloatArray  # (j, 4), quaternions x, y, z, w
    scales: FloatArray  # (j, 3)
    belongings: list[dict[str, Any]]  # of each, such as a camera; they are only handed on

    @cached_property
    def placements(self) -> FloatArray:
        """(j, 4, 4), from each node's frame to the mesh's."""
        matrices = np.tile(np.eye(4), (len(self.names) + 1, 1, 1))  # the last is the roots' parent
        matrices[:-1, :3, :3] = (
            Rotation.from_quat(self.rotations).as_matrix() * self.scales[:, None]
        )
        matrices[:-1, :3, 3] = self.translations
        for node, parent in enumerate(self.parents):
            matrices[node] = matrices[parent] @ matrices[node]
        return matrices[:-1]


class Clip(NamedTuple):
    name: str
    nodes: dict[tuple[int, str], Track]  # by node, and "translation", "rotation" or "scale"


class Morph(NamedTuple):
    name: str  # another may have it too, if the clips drive the two differently
    offsets: sparse.csr_array  # (n, 3)
    tracks: dict[int, Track]  # of its weight, by the number of the clip
    turns: sparse.csr_array | None = None  # (n, 3), the rotation vectors of the normals, if known


class Rig(NamedTuple):
    skeleton: Skeleton
    weights: sparse.csr_array  # (n, j); a row sums to one, or is empty where nothing holds it
    morphs: list[Morph]
    clips: list[Clip]

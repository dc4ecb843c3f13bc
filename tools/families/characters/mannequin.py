"""A character in a T-pose, on the fifteen bones that all characters have."""

import re
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from tools.bodies.mesh import Mesh, unit
from tools.bodies.skeleton import Figure
from tools.families.lofts import joined

ARM, LEG = ("upperarm", "lowerarm", "hand"), ("thigh", "calf", "foot")
TRUNK, HEAD = ("hips", "spine"), ("head",)
BONES = [*TRUNK, *HEAD, *(f"{bone}_{side}" for side in "lr" for bone in ARM + LEG)]
PARENTS = np.array([-1, 0, 1, 1, 3, 4, 0, 6, 7, 1, 9, 10, 0, 12, 13])
# What other skeletons call them. Any other bone joins its parent.
SYNONYMS = {
    "spine": "spine|torso",
    "head": "head|neck02",
    "upperarm": "upperarm|arm-",
    "lowerarm": "lowerarm",
    "hand": "hand|wrist",
    "thigh": "thigh|upperleg|leg-",
    "calf": "calf|lowerleg",
    "foot": "foot",
}
RIGHT_SIDE = re.compile(r"[_.]r$|right")
# The bones of each part, the axis that it lies along, and its length over its width.
PARTS = [(TRUNK, 1, 1.4), (HEAD, 1, 1.1)] + [
    (tuple(f"{bone}_{side}" for bone in limb), axis, 3.0)
    for side in "lr"
    for limb, axis in ((ARM, 0), (LEG, 1))
]
# What is worn has twins this far off the template, so that bare skin is matched first.
OFF_THE_SKIN = 0.006


class Box(NamedTuple):
    center: FloatArray
    radii: FloatArray

    def at(self, x: float, y: float, z: float) -> FloatArray:
        return self.center + self.radii * [x, y, z]


class Worn(NamedTuple):
    shell: Mesh
    bone: str  # that it moves with
    covers: tuple[str, ...]  # the bones on whose skin it has its twins


class Mannequin(NamedTuple):
    figure: Figure
    twins: FloatArray  # (n, 6)

    def box(self, *bones: str) -> Box:
        points = self.figure.skin.vertices[skin_of(self.figure, bones)]
        low, high = points.min(axis=0), points.max(axis=0)
        return Box((low + high) / 2, (high - low) / 2)

    def wearing(self, outfit: list[Worn]) -> Self:
        skin, twins, weights = self.figure.skin, [self.twins], [self.figure.weights]
        for shell, bone, covers in outfit:
            under = np.flatnonzero(skin_of(self.figure, covers))
            own = self.twins[under[KDTree(skin.vertices[under]).query(shell.vertices)[1]]]
            own[:, :3] += OFF_THE_SKIN * own[:, 3:]
            twins.append(own)
            weights.append(rigid_weights([BONES.index(bone)] * len(own)))
        skin = joined(skin, *(each.shell for each in outfit))
        figure = replace(self.figure, skin=skin, weights=sparse.vstack(weights, format="csr"))
        return type(self)(figure, np.vstack(twins))


def rigid_weights(bones: list[int]) -> sparse.csr_array:
    return sparse.eye_array(len(BONES), format="csr")[bones]


def skin_of(figure: Figure, bones: tuple[str, ...]) -> BoolArray:
    return figure.share(*bones) >= 0.5


def common_bones(figure: Figure) -> list[int]:
    """For each bone of any human skeleton, the one of `BONES` that it is a part of."""
    common: list[int] = []
    for name, parent in zip(map(str.lower, figure.bones), figure.parents, strict=True):
        kind = next((kind for kind, words in SYNONYMS.items() if re.match(words, name)), None)
        if kind in ARM + LEG:
            kind += "_r" if RIGHT_SIDE.search(name) else "_l"
        common.append(BONES.index(kind) if kind else common[parent] if common else 0)
    return common


def on_common_bones(figure: Figure) -> Figure:
    common, joints = common_bones(figure), np.zeros((len(BONES), 3))
    for bone, parent in enumerate(PARENTS):
        joints[bone] = figure.joints[common.index(bone)] if bone in common else joints[parent]
    joints[0] = (joints[BONES.index("thigh_l")] + joints[BONES.index("thigh_r")]) / 2
    return Figure(figure.skin, joints, BONES, PARENTS, figure.weights @ rigid_weights(common))


def labelled(figure: Figure, model: Mannequin) -> Mannequin:
    """Each vertex's twin lies as far along the same part of the model, and on the same side."""
    twins = np.full((len(figure.skin.vertices), 6), np.nan)
    for bones, axis, length in PARTS:
        ours, theirs = skin_of(figure, bones), skin_of(model.figure, bones)
        known = _places(model.figure.skin, theirs, axis, length)
        nearest = KDTree(known).query(_places(figure.skin, ours, axis, length))[1]
        twins[ours] = model.twins[theirs][nearest]
    return Mannequin(figure, twins)


def _places(skin: Mesh, part: BoolArray, axis: int, length: float) -> FloatArray:
    points = skin.vertices[part]
    areas = np.bincount(skin.faces.ravel(), skin.face_areas.repeat(3), len(part))[part]
    low, high = points.min(axis=0), points.max(axis=0)
    around = 2 * (points - np.average(points, 0, areas)) / (high - low)
    around[:, axis] = 0
    around = unit(around) * (3 * np.linalg.norm(around, axis=1, keepdims=True)).clip(max=1)
    around[:, axis] = 2 * length * (points - low)[:, axis] / (high - low)[axis]
    return np.hstack([around, 0.4 * skin.normals[part]])

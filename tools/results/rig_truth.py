"""Compare a carried rig with a character's own. The joints' names say what each one is."""

import re
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from shapecorr import Shape, load
from shapecorr.arrays import FloatArray
from shapecorr.formats.scenes.gltf_rig import read_rig
from shapecorr.formats.scenes.rig import Rig
from shapecorr.formats.scenes.scene import Scene
from shapecorr.geometry.triangles import vertex_areas
from shapecorr.transfer.rigging.anatomy import dominant
from tools.families.gltf import Character
from tools.results.fingers import FINGERS, random_pose

BODY_PARTS = {
    "head": "head|neck|ear(?!m)|nose|chin|jaw|mouth|eye|tongue|beak",
    "tail": "tail",
    "front limb": "arm|hand|wrist|thumb|index|middle|ring|pinky|finger|wing|feather|front",
    "hind limb": "thigh|calf|foot|ball|toe|leg|back_",
}
# Shoulders, elbows, wrists, hips, knees and ankles.
LIMB_JOINTS = (
    r"((upper|lower)(arm|leg)|hand|thigh|calf|foot)[._][lr]"
    r"|(left|right)((fore)?arm|hand|(up)?leg|foot)"
    r"|(front|back)_leg_(upper|lower|ankle)_[lr]"
)


class Skinned(NamedTuple):
    shape: Shape
    names: list[str]
    joints: FloatArray  # (j, 3)
    weights: sparse.csr_array  # (n, j)

    @classmethod
    def of(cls, shape: Shape, rig: Rig) -> Self:
        return cls(shape, rig.skeleton.names, rig.skeleton.placements[:, :3, 3], rig.weights)

    @classmethod
    def read(cls, path: Path) -> Self:
        shape = load(path)
        return cls.of(shape, read_rig(Scene.read(path), len(shape.vertices)))

    @classmethod
    def posed(cls, path: Path, seed: int) -> Self:
        figure = Character(path).figure()
        turns = random_pose(figure, np.random.default_rng(seed))
        skin = figure.posed(turns)
        shape = Shape(skin.vertices, skin.faces, name=path.stem)
        return cls(shape, figure.bones, figure.deformed(turns).joints, figure.weights)

    def labels(self, label_of) -> np.ndarray:
        """(n,), by the joint that each vertex follows most."""
        return np.array([*map(label_of, self.names)])[dominant(self.weights)]


def body_part(joint: str) -> str:
    """The head, the tail, a limb of one side, or else the trunk."""
    kind = next((k for k, words in BODY_PARTS.items() if re.search(words, joint.lower())), "trunk")
    return kind + (_side(joint) if "limb" in kind else "")


def finger(joint: str) -> str:
    return next((each + _side(joint) for each in FINGERS if each in joint.lower()), "")


def _side(joint: str) -> str:
    found = re.search(r"[._]([lr])(?:$|[._])|(l)eft|(r)ight", joint.lower())
    return found[found.lastindex] if found else ""


def wrong_area(found: Skinned, true: Skinned) -> float:
    """In percent, that which is bound to another part of the body."""
    areas = vertex_areas(true.shape.vertices, true.shape.faces)
    return 100 * np.average(found.labels(body_part) != true.labels(body_part), weights=areas)


def limb_error(found: Skinned, true: Skinned, height: float) -> float:
    """The mean, in percent of the height; NaN unless the two skeletons have the same names."""
    ours, theirs = (
        {n: p for n, p in zip(*each[1:3], strict=True) if re.fullmatch(LIMB_JOINTS, n.lower())}
        for each in (found, true)
    )
    if not ours or ours.keys() != theirs.keys():
        return np.nan
    return 100 * np.mean([np.linalg.norm(ours[name] - theirs[name]) for name in ours]) / height


def right_fingers(found: Skinned, true: Skinned) -> float:
    """In percent of the vertices of fingers; NaN unless both have five."""
    ours, theirs = found.labels(finger), true.labels(finger)
    if len(set(theirs)) != 11 or len({*map(finger, found.names)}) != 11:
        return np.nan
    return 100 * float(np.mean((ours == theirs)[theirs != ""]))


def winding_numbers(shape: Shape, points: FloatArray) -> FloatArray:
    """About one inside, and zero outside (Jacobson et al. 2013). The product uses rays instead."""
    found = []
    for point in points:
        a, b, c = corners = (shape.vertices - point)[shape.faces.T]
        la, lb, lc = np.linalg.norm(corners, axis=2)
        below = la * lb * lc + np.vecdot(a, b) * lc + np.vecdot(b, c) * la + np.vecdot(c, a) * lb
        found.append(np.arctan2(np.vecdot(a, np.cross(b, c)), below).sum() / (2 * np.pi))
    return np.array(found)

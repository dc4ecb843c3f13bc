"""Poses of an armature, chosen for limbs that keep clear or for limbs that touch."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import unit
from tools.bodies.skeleton import Figure
from tools.families.armature import Armature
from tools.families.solids import Solids

# Draws (b, 3) angles of bend, sway and twist. Equal rows on the two sides are mirror images.
Poser = Callable[[Armature, Generator], FloatArray]

SYMMETRIC_SHARE, TUCKED_SHARE = 0.25, 0.6
# A joint repeats this much of its parent's draw, so that spines, tails and fingers curl as one.
FOLLOWING = 0.7
CLEAR_ATTEMPTS, TOUCHING_ATTEMPTS = 3, 5
BALL_PLACES = np.array([0.2, 0.6, 1.0])
# Overlaps are counted in pairs of balls. So few are hardly seen, and so many make a good seam.
FEW, MANY = 3, 10


def free_angles(body: Armature, random: Generator) -> FloatArray:
    """A `Poser` that knows only each joint's freedom."""
    draws = random.normal(size=(len(body.bones), 3))
    symmetric = random.random() < SYMMETRIC_SHARE
    for index, bone in enumerate(body.bones):
        if symmetric and bone.twin is not None:
            draws[index] = draws[bone.twin]
        elif index and bone.name[:-1] == body[bone.parent].name[:-1]:
            draws[index] = FOLLOWING * (draws[index] + draws[bone.parent])
    shares = np.tanh(draws * random.uniform(0.2, 1))
    least, most, sway, twist = np.array([bone.freedom for bone in body.bones]).T
    extents = np.column_stack([np.where(shares[:, 0] < 0, -least, most), sway, twist])
    return shares * extents


def chosen_pose(
    body: Armature, solids: Solids, figure: Figure, poser: Poser, touching: bool, random: Generator
) -> FloatArray:
    """(b, 3, 3) rotations in the world: the best of a few draws."""
    balls = solids.starts[:, None] + BALL_PLACES[:, None] * (solids.ends - solids.starts)[:, None]
    thinnest = solids.radii.min(axis=2)
    radii = (thinnest[:, :1] + BALL_PLACES * np.diff(thinnest)).ravel()
    reach = radii[:, None] + radii
    at_rest = cdist(balls.reshape(-1, 3), balls.reshape(-1, 3))
    # Neighbours along a limb overlap in any pose.
    reach[at_rest < 1.25 * reach] = 0

    candidates = []
    for _ in range(TOUCHING_ATTEMPTS if touching else CLEAR_ATTEMPTS):
        turns = _turns(body, solids, poser(body, random))
        if touching:
            turns = _tucked(body, solids, turns, random)
        for index, bone in enumerate(body.bones[1:], 1):
            turns[index] = turns[bone.parent] @ turns[index]
        centers = (balls @ turns.mT + figure.shifts(turns)[:, None]).reshape(-1, 3)
        distances = cdist(centers, centers)
        touches, clashes = ((distances < share * reach).sum() / 2 for share in (1, 0.45))
        fault = max(MANY - touches, 0) + clashes / 4 if touching else clashes
        if fault <= FEW:
            return turns
        candidates.append((fault, turns))
    return min(candidates, key=lambda candidate: candidate[0])[1]


def _turns(body: Armature, solids: Solids, angles: FloatArray) -> FloatArray:
    """(b, 3, 3), each relative to the bone's parent."""
    signs = np.array([(1, 1, 1) if bone.twin is None else (1, -1, -1) for bone in body.bones])
    vectors = np.radians(signs * angles)[:, :, None] * solids.frames
    bend, sway, twist = (
        Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix().reshape(-1, 3, 3, 3).swapaxes(0, 1)
    )
    return bend @ sway @ twist


def _tucked(body: Armature, solids: Solids, turns: FloatArray, random: Generator) -> FloatArray:
    """Some limbs, in pairs, laid against the body or each other."""
    amounts = random.uniform(0.8, 1.1, len(turns)) * (random.random(len(turns)) < TUCKED_SHARE)
    for index, bone in enumerate(body.bones):
        amount = amounts[index if bone.twin is None else bone.twin]
        if bone.tuck is not None and amount:
            along = solids.frames[index, 2]
            angle = amount * np.arccos(np.clip(along @ bone.tuck, -1, 1))
            turns[index] = Rotation.from_rotvec(
                angle * unit(np.cross(along, bone.tuck))
            ).as_matrix()
    return turns

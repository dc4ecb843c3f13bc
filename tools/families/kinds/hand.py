"""Left hands from anny, open to clenched, on a stump of forearm that is capped or open."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from shapecorr.arrays import IntArray
from tools.bodies.closest_point import Anchors, anchor
from tools.bodies.joints import bone_rotations
from tools.bodies.mesh import Mesh
from tools.bodies.physique import HAND, random_physique
from tools.bodies.pose import SPREAD_EAGLE, WRIST_HIGH, WRIST_LOW
from tools.bodies.remesh import voxel_remesh
from tools.bodies.skeleton import Figure
from tools.bodies.template import NEUTRAL_ADULT, seal
from tools.bodies.warp import warped
from tools.families.family import FAMILY_SIZE, Family, Individual, coordinates
from tools.families.fusing import CELL, FUSED_SHARE, fused
from tools.families.kinds.person import people

# In metres above the wrist of the neutral adult: where the stump is capped, and where opened.
STUMPS, OPENING = (0.035, 0.06, 0.1), 0.02
OPEN_SHARE, SAME_PERSON_SHARE, UNEVEN_SHARE = 0.5, 0.4, 0.45


class Stump(NamedTuple):
    cut: sparse.csr_array  # takes a body's vertices to those of a coarse, capped hand
    template: Mesh
    anchors: Anchors  # of the template on the coarse hand
    open_faces: IntArray  # those of the template that stay when the wrist is open


def family(random: Generator) -> Family:
    cut, template, anchors, open_faces = _stump(float(random.choice(STUMPS)))
    twins, figure, individuals = coordinates(template), None, []
    is_open = random.random() < OPEN_SHARE
    for _ in range(FAMILY_SIZE):
        if figure is None or random.random() >= SAME_PERSON_SHARE:
            figure = people().figure(*random_physique(random, people().local_changes))
        fusing = random.random() < FUSED_SHARE
        vertices = anchors.interpolate(cut @ _posed(figure, fusing, random).vertices)
        hand = Individual(warped(template.moved(vertices).smoothed(2), random), twins)
        if fusing:
            hand = fused(hand, random)
        elif is_open:
            used, faces = np.unique(open_faces, return_inverse=True)
            hand = Individual(Mesh(hand.mesh.vertices[used], faces), twins[used])
        individuals.append(hand)
    return Family(individuals, symmetric=False)


def _posed(figure: Figure, together: bool, random: Generator) -> Mesh:
    curls = random.beta(0.8, 1.2) * 1.15 - 0.2 + random.normal(0, 0.07, 5)
    if random.random() < UNEVEN_SHARE:
        curls = np.where(random.random(5) < 0.5, curls, random.uniform(-0.2, 0.95, 5))
    spread = random.uniform(-1.1, -0.6) if together else random.uniform(-0.4, 1)
    arms = SPREAD_EAGLE.arms.copy()
    arms[:, -2:] = 0.7 * random.triangular(WRIST_LOW[1:], 0, WRIST_HIGH[1:])
    pose = SPREAD_EAGLE._replace(arms=arms, hands=np.tile([*curls, spread], (2, 1)))
    return figure.posed(bone_rotations(figure, pose))


@cache
def _stump(length: float) -> Stump:
    figure = people().figure(NEUTRAL_ADULT, {})
    figure = figure.deformed(bone_rotations(figure, SPREAD_EAGLE))
    upward = figure.direction("wrist", "lowerarm01")
    wrist = figure.joint["wrist.L"]
    inside = figure.share("lowerarm", *HAND, suffix=".L") > 0.5
    inside &= (figure.skin.vertices - wrist) @ upward < length
    cut, faces = seal(figure.skin.faces, ~inside[figure.skin.faces].all(axis=1))
    coarse = Mesh(cut @ figure.skin.vertices, faces)
    fine = voxel_remesh(coarse, CELL * coarse.size, np.random.default_rng(0))
    below = (fine.vertices - wrist) @ upward < length - OPENING
    return Stump(cut, fine, anchor(fine, coarse)[0], fine.faces[below[fine.faces].all(axis=1)])

"""Where a character's body comes from: anny, blocks and balls, or an artist."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy import sparse

from shapecorr.geometry.repair.subdivision import split_long_edges
from tools.bodies.joints import Pose, bone_rotations
from tools.bodies.mesh import Mesh
from tools.bodies.skeleton import FORWARD, LEFT, MIRROR, UP, Figure, rotation
from tools.bodies.template import NEUTRAL_ADULT
from tools.families.characters.mannequin import (
    ARM,
    BONES,
    HEAD,
    LEG,
    PARENTS,
    TRUNK,
    Mannequin,
    Worn,
    common_bones,
    labelled,
    on_common_bones,
    rigid_weights,
)
from tools.families.family import coordinates
from tools.families.gltf import Character
from tools.families.kinds.person import coarse_reference, people, random_figure
from tools.families.lofts import ROUND, SQUARE, joined, lump, mirrored, placed
from tools.families.traits import ratio

T_POSE = Pose(
    trunk=np.zeros(6),
    legs=np.tile([4.0, 0, 0, 0, 0], (2, 1)),
    arms=np.tile([90.0, 0, -45, 3, 0, 0, 0], (2, 1)),
    hands=np.zeros((2, 6)),
)
VERTEX_COUNTS = (350, 700, 1500, 3000, 3000)
# Those left out are for measuring: kay_rogue, both of VALID, Sintel and the zombie.
CARTOONS = "dressed/kay_knight", "dressed/kay_mage", "dressed/kenney_soldier", "rigged/human-bunny"
PEOPLE = "rigged/human-female", "rigged/human-male"
LONGEST_EDGE = 0.04  # of sqrt(area), so that a large face has twins all over it


def person(random: Generator, vertex_count: int | None = None) -> Mannequin:
    return _at_rest(random_figure(random), vertex_count or int(random.choice(VERTEX_COUNTS)))


def doll(random: Generator) -> Mannequin:
    """A lump on each bone, from a snowman to a figure of bricks."""
    sides, boxy = int(random.choice([8, 8, 12, 16])), random.choice([ROUND, 3, 5, SQUARE, SQUARE])

    def block(center: np.ndarray, radii: list[float], turn: tuple = (0, 0, 0)) -> Mesh:
        shape = lump(sides, max(ROUND, boxy * ratio(random, 0.7, 1.5)), ratio(random, 0.75, 1.3))
        return placed(shape, center, radii, rotation(turn))

    width, depth = ratio(random, 0.13, 0.2), ratio(random, 0.09, 0.15)
    arm, leg, skull = ratio(random, 0.035, 0.07), width * random.uniform(0.35, 0.5), 0.12
    shoulder, hip = np.array([0.9 * width, 0.42, 0]), np.array([width - 0.9 * leg, 0, 0])
    limbs = [shoulder + step * LEFT for step in (0, 0.28, 0.54)]
    limbs += [hip - step * UP for step in (0, 0.38, 0.76)]
    head, toes = (0.5 + 0.9 * skull) * UP, ratio(random, 1.1, 2.2)
    shells = [
        block(0.1 * UP, [width, 0.17, depth]),
        block(0.32 * UP, [width * ratio(random, 0.9, 1.15), 0.2, depth * ratio(random, 0.9, 1.2)]),
        block(head, skull * ratio(random, 0.85, 1.15, 3)),
    ]
    if random.random() < 0.6:
        nose = block(head + skull * FORWARD, skull * ratio(random, 0.1, 0.3, 3))
        ear = block(head + skull * LEFT, skull * ratio(random, 0.12, 0.3, 3))
        shells[2] = joined(shells[2], nose, ear, mirrored(ear))
    fist, sideways = arm * ratio(random, 1, 1.5), (0, 0, 90)
    left = [
        block(limbs[0] + 0.14 * LEFT, [arm, 0.2, arm], sideways),
        block(limbs[1] + 0.12 * LEFT, [arm, 0.19, arm], sideways),
        block(limbs[2] + 0.05 * LEFT, [fist * ratio(random, 0.5, 1), 0.08, fist], sideways),
        block(limbs[3] - 0.18 * UP, [leg, 0.27, leg]),
        block(limbs[4] - 0.16 * UP, [0.9 * leg, 0.25, 0.9 * leg]),
        block(limbs[5] + leg * (toes - 1) * FORWARD, [leg, ratio(random, 0.05, 0.1), leg * toes]),
    ]
    shells += [*left, *map(mirrored, left)]
    joints = np.array([0 * UP, 0.2 * UP, 0.5 * UP, *limbs, *(limbs @ MIRROR)])
    bones = [bone for bone, shell in enumerate(shells) for _ in shell.vertices]
    return labelled(Figure(joined(*shells), joints, BONES, PARENTS, rigid_weights(bones)), _model())


def drawn(random: Generator, assets: Path, names: tuple[str, ...]) -> Mannequin:
    bare, outfit = _drawn(assets / f"{random.choice(names)}.glb")
    return bare.wearing([each for each in outfit if random.random() < 0.6])


def caricatured(body: Mannequin, amount: float, random: Generator) -> Mannequin:
    """At an amount of one, a person's head has half the area, and their limbs are stubs."""

    def factor(extreme: float, spread: float = 1.25) -> float:
        return extreme ** (amount * random.uniform(0.6, 1.15)) * ratio(random, 1 / spread, spread)

    bulk, arm, leg = factor(1.3), factor(1.5), factor(1.2)
    radii = {
        TRUNK: [bulk, factor(0.8, 1.15), bulk * factor(1.2, 1.15)],
        HEAD: factor(3.3) * np.array([factor(1.2, 1.1), 1, factor(1, 1.1)]),
        ARM[:2]: [factor(0.55), arm, arm],
        ARM[2:]: arm * factor(0.85, 1.35) * np.array([1, factor(1.4, 1.1), 1]),
        LEG[:2]: [leg, factor(0.33), leg],
        LEG[2:]: leg * factor(0.9) * np.array([1, factor(1.2, 1.1), factor(0.8)]),
    }
    maps = [np.diag(radii[next(k for k in radii if bone.startswith(k))]) for bone in BONES]
    return body._replace(figure=body.figure.deformed(np.array(maps)))


def _at_rest(figure: Figure, vertex_count: int) -> Mannequin:
    figure = on_common_bones(figure.deformed(bone_rotations(figure, T_POSE)))
    mesh, anchors = coarse_reference(vertex_count)
    weights = sparse.csr_array(anchors.interpolate(figure.weights.toarray()))
    figure = replace(figure, skin=mesh.moved(anchors.positions(figure.skin)), weights=weights)
    return Mannequin(figure, anchors.interpolate(coordinates(people().reference)))


@cache
def _model() -> Mannequin:
    return _at_rest(people().figure(NEUTRAL_ADULT, {}), 7000)


@cache
def _drawn(path: Path) -> tuple[Mannequin, list[Worn]]:
    character = Character(path)
    own = character.figure()
    figure, common = on_common_bones(own), common_bones(own)
    columns = np.hstack([figure.skin.vertices, figure.weights.toarray()])
    columns, faces, _ = split_long_edges(columns, own.skin.faces, LONGEST_EDGE * own.skin.size)
    skin, weights = Mesh(columns[:, :3], faces), sparse.csr_array(columns[:, 3:])
    outfit = [(shell, BONES[common[own.bones.index(bone)]]) for shell, bone in character.props()]
    worn = [Worn(shell, bone, (bone,)) for shell, bone in outfit if bone in HEAD + TRUNK]
    return labelled(replace(figure, skin=skin, weights=weights), _model()), worn

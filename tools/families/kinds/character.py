"""Game characters, from plain people to dressed cartoons, in loose shells or fused into one."""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.shape import Shape
from tools.bodies.mesh import Mesh
from tools.bodies.remesh import shrink_wrap
from tools.bodies.skeleton import MIRROR, Figure, rotation
from tools.families.characters import physiques
from tools.families.characters.mannequin import Mannequin
from tools.families.characters.outfits import outfit
from tools.families.family import Family, Individual
from tools.families.fusing import fused
from tools.families.kinds.rigged import human_turn

PLAIN, STYLISED = 2, 4  # of each family
FUSED_SHARE, FUSING_CELL = 0.25, 0.016
FREE_SHARE, LEVEL_SHARE = 0.3, 0.4


def family(random: Generator, assets: Path) -> Family:
    bodies = [_plain(random, assets) for _ in range(PLAIN)]
    bodies += [_stylised(random, assets) for _ in range(STYLISED)]
    return Family([_finished(body, random) for body in bodies], symmetric=True)


def _plain(random: Generator, assets: Path) -> Mannequin:
    if random.random() < 0.3:
        return physiques.drawn(random, assets, physiques.PEOPLE)
    return physiques.person(random)


def _stylised(random: Generator, assets: Path) -> Mannequin:
    source, amount = random.random(), random.uniform(-0.3, 1.25)
    if source < 0.14:
        body = physiques.drawn(random, assets, physiques.CARTOONS)
        body, plenty = physiques.caricatured(body, random.uniform(-0.4, 0.05), random), 0.5
    else:
        body = physiques.doll(random) if source < 0.45 else _plain(random, assets)
        body, plenty = physiques.caricatured(body, max(amount, 0), random), 1.1
    return body.wearing(outfit(body, plenty * random.uniform(0.4, 1.4), random))


def _finished(body: Mannequin, random: Generator) -> Individual:
    posed = body.figure.posed(_pose(body.figure, random))
    # As the matcher will see it: welded, with long edges split and hidden layers gone.
    cleaned = clean(Shape(posed.vertices, posed.faces))
    surface = cleaned.surface
    twins = cleaned.stencils(np.arange(len(surface)))(body.twins)
    shells = Individual(Mesh(surface.points, surface.faces), twins)
    if random.random() < FUSED_SHARE:
        return fused(shells, random, FUSING_CELL, remesh=shrink_wrap, reach=np.inf)
    return shells


def _pose(figure: Figure, random: Generator) -> FloatArray:
    """Most files hold a character at rest, with its arms level, slanting or hanging."""
    if random.random() < FREE_SHARE:
        return figure.chain({bone: human_turn(bone, random) for bone in figure.bones})
    drop = random.normal(0, 4) if random.random() < LEVEL_SHARE else random.uniform(35, 84)
    left = {
        "upperarm": rotation([0, -random.uniform(-5, 12), -drop]),
        "lowerarm": rotation([0, -random.uniform(0, 0.4) * drop, 0]),
        "thigh": rotation([0, random.uniform(-3, 12), random.uniform(-4, 7)]),
    }
    turns = {f"{bone}_l": turn for bone, turn in left.items()}
    return figure.chain(
        turns | {f"{bone}_r": MIRROR @ turn @ MIRROR for bone, turn in left.items()}
    )

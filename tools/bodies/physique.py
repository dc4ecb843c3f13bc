"""Who the body is: age, build and proportions."""

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.bodies.skeleton import FORWARD, IDENTITY, MIRROR, UP, Figure

CHILD_SHARE = 0.3
# On anny's scale, by its own calibration: 1 to 15 years, and 16 to over 100.
CHILD_AGES, ADULT_AGES = (0.05, 0.6), (0.67, 1.0)
# anny's weight stops short of obesity, so these adults have it extrapolated and fat added.
HEAVY_SHARE, MUSCULAR_SHARE = 0.2, 0.15
FAT = ("-fat-", "waist-circ", "hips-circ", "thigh-circ", "neck-circ", "torso-scale-depth")
MUSCLE = ("-muscle-", "vshape", "shoulder-dist", "neck-circ")
ADULT_ONLY = ("breast", "bust", "bulge", "pregnant", "buttocks")
# About 60 changes act at once and many overlap, so each has to stay mild.
CHANGE_SHARE, CHANGE_SPREAD = 0.35, 0.35

HAND = ("wrist", "metacarpal", "finger")
FOOT = ("foot", "toe")


def random_physique(
    random: Generator, local_changes: list[str]
) -> tuple[dict[str, float], dict[str, float]]:
    """anny's phenotype, and amounts of its local changes that keep the body symmetric."""
    child = random.random() < CHILD_SHARE
    ancestry = random.dirichlet([0.6] * 3)
    phenotype = {
        "age": random.uniform(*(CHILD_AGES if child else ADULT_AGES)),
        "gender": random.beta(0.4, 0.4),
        "height": random.beta(4, 6),
        **{name: random.random() for name in ("muscle", "weight", "proportions")},
        **{name: 0.5 if child else random.beta(2, 2) for name in ("cupsize", "firmness")},
        **dict(zip(("african", "asian", "caucasian"), ancestry, strict=True)),
    }

    build, excess = random.random(), random.uniform(0.3, 1)
    emphasis: tuple[str, ...] = ()
    if not child and build < HEAVY_SHARE:
        phenotype |= {"weight": 1 + 0.6 * excess, "muscle": random.uniform(0, 0.6)}
        emphasis = FAT
    elif not child and build < HEAVY_SHARE + MUSCULAR_SHARE:
        phenotype |= {"weight": random.uniform(0.5, 1), "muscle": 1 + 0.2 * excess}
        emphasis = MUSCLE

    changes: dict[str, float] = {}
    for name in local_changes:
        sideways = name.endswith(("trans-out", "angle-out")) and not name.startswith("l-")
        if name.startswith("r-") or sideways or (child and any(w in name for w in ADULT_ONLY)):
            continue
        changes[name] = random.normal(0, CHANGE_SPREAD) * (random.random() < CHANGE_SHARE)
        changes[name] += excess * any(word in name for word in emphasis)
        if name.startswith("l-"):
            changes["r" + name[1:]] = changes[name]
    return phenotype, changes


def stylised(figure: Figure, random: Generator) -> Figure:
    """The figure with a game character's proportions."""

    def factor(low: float, high: float) -> float:
        return np.exp(random.triangular(np.log(low), 0, np.log(high)))

    def stretch(axis: FloatArray, length: float, girth: float) -> FloatArray:
        return girth * IDENTITY + (length - girth) * np.outer(axis, axis)

    bulk = factor(0.8, 1.3)
    arm, leg = [(factor(0.6, 1.45), bulk * factor(0.7, 1.45)) for _ in range(2)]
    trunk = np.diag([bulk * factor(0.8, 1.25), factor(0.75, 1.2), bulk * factor(0.8, 1.25)])
    head = factor(0.75, 2.3) * stretch(UP, factor(0.85, 1.2), 1)
    parts = {
        ("root", "pelvis", "spine", "clavicle", "shoulder"): trunk,
        ("neck",): stretch(UP, factor(0.6, 1.5), bulk),
        ("head", "eye"): head,
        ("upperarm",): stretch(figure.direction("upperarm01", "lowerarm01"), *arm),
        ("lowerarm",): stretch(figure.direction("lowerarm01", "wrist"), *arm),
        ("upperleg", "lowerleg"): stretch(figure.direction("upperleg01", "foot"), *leg),
        HAND: IDENTITY * factor(0.8, 2.0),
        FOOT: factor(0.75, 1.8) * stretch(FORWARD, factor(0.8, 1.2), 1),
    }
    return scaled(figure, parts)


def scaled(figure: Figure, parts: dict[tuple[str, ...], FloatArray]) -> Figure:
    """Apply (3, 3) maps, given for the left side, to the bones whose names start with their key."""
    maps = np.tile(IDENTITY, (len(figure.bones), 1, 1))
    for prefixes, linear in parts.items():
        for index, bone in enumerate(figure.bones):
            if bone.startswith(prefixes):
                maps[index] = MIRROR @ linear @ MIRROR if bone.endswith(".R") else linear
    return figure.deformed(maps)

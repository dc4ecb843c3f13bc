"""Smooth bulges that stand in for clothes, shoes, hair and packs. The skin keeps its labels."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import unit
from tools.bodies.physique import FOOT, HAND
from tools.bodies.skeleton import Figure
from tools.bodies.warp import waves

# Lengths in this file are shares of sqrt(area), so 0.01 is 13 mm on an adult.
HEM_WIDTH = 0.006
THICKEST_CLOTH, THICKEST_SHOE = 0.028, 0.012
FOLD_WAVELENGTH = 0.09
WORN_SHARE, PACK_SHARE = 0.8, 0.15


def dressed(figure: Figure, random: Generator) -> Figure:
    skin, joint = figure.skin, figure.joint
    points, size = skin.vertices, skin.size
    height = points[:, 1]

    def before_hem(distance: FloatArray) -> FloatArray:
        return expit(distance / (HEM_WIDTH * size))

    def thickness(most: float) -> float:
        return most * random.uniform(0.3, 1) ** 2 * (random.random() < WORN_SHARE)

    hip, ankle = joint["upperleg01.L"][1], joint["foot.L"][1]
    arm, bare = figure.share("upperarm", "lowerarm"), figure.share("neck", "head", "eye", *HAND)
    cuff = random.uniform(joint["upperarm02.L"][0], 1.2 * joint["wrist.L"][0])
    top = (1 - bare - arm) * before_hem(height - hip - random.uniform(-0.06, 0.08) * size)
    top += arm * before_hem(cuff - np.abs(points[:, 0]))
    trousers = (1 - bare - arm) * before_hem(joint["spine04"][1] - height)
    trousers *= before_hem(height - ankle - 0.7 * random.random() ** 3 * (hip - ankle))
    shoes = figure.share(*FOOT)

    cloth = np.maximum(top * thickness(THICKEST_CLOTH), trousers * thickness(THICKEST_CLOTH))
    cloth *= 1 + random.uniform(0, 0.5) * waves(points, FOLD_WAVELENGTH * size, random)[:, 0]
    cloth = cloth.clip(min=0) + shoes * thickness(THICKEST_SHOE)
    if random.random() < PACK_SHARE:
        back = figure.share("spine") * (-skin.normals[:, 2]).clip(min=0) ** 2
        cloth += random.uniform(0.03, 0.1) * back * before_hem(height - joint["spine03"][1])

    # Cloth spans hollows instead of following them, and offsets along raw normals would cross.
    slack = np.vecdot(skin.diffuse(points, (0.8,) * 12) - points, skin.normals).clip(min=0)
    depth = size * cloth + slack * (cloth / HEM_WIDTH).clip(max=1)
    offsets = skin.diffuse(depth[:, None] * skin.normals, (0.7,) * 4)
    if random.random() < WORN_SHARE:
        offsets += _hair(figure, random)
    return replace(figure, skin=skin.moved(points + offsets))


def _hair(figure: Figure, random: Generator) -> FloatArray:
    """(n, 3) offsets away from the skull's centre: a cap with a bun, a crest or a tail on it."""
    points, head = figure.skin.vertices, figure.share("head", "eye")
    low, high = np.percentile(points[head > 0.9], [0, 100], axis=0)
    center, radius = low + [0.5, 0.6, 0.45] * (high - low), (high - low).mean() / 2
    outward = unit(points - center)
    scalp = expit(10 * (outward @ [0, 0.7, -0.7] + random.uniform(-0.1, 0.35)))
    angle = random.uniform(0, 2.2)
    knot = np.exp(random.uniform(3, 14) * (outward @ [0, np.cos(angle), -np.sin(angle)] - 1))
    depth = random.uniform(0.03, 0.35) + random.random() ** 2 * knot
    return (radius * head * scalp * depth)[:, None] * outward

"""Ellipsoids with the same vertices, which vary in known ways."""

import numpy as np

from shapecorr import Shape
from shapecorr.statistics.shape_model import build_shape_model
from tests import shapes

SPHERE, FACES = shapes.icosphere(6)
X, Y, Z = SPHERE.T
BASE = SPHERE * [1.5, 1, 0.7] * (1 + 0.3 * X * Y * Z + 0.2 * Y)[:, None]
BULGES = np.array([X * X, X * Y, Y * Z, X**3, Z**3, X * Z, Y**4, X * Y * Y])


def ellipsoids(count, seed=0, noise=0.003):
    random = np.random.default_rng(seed)
    heights = random.normal(size=(count, len(BULGES))) * 0.08 * 0.7 ** np.arange(len(BULGES))
    return BASE + (heights @ BULGES + random.normal(0, noise, (count, len(X))))[..., None] * SPHERE


def model_of(members, **options):
    pairs = [(points, False) for points in members]
    return build_shape_model(lambda: pairs, Shape(BASE, FACES), np.arange(0, len(X), 2), **options)

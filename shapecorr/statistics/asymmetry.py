"""How a bilateral shape differs from its own mirror image (Klingenberg et al. 2002)."""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.statistics.procrustes import alignment


def asymmetry(points: FloatArray, twins: FloatArray, normals: FloatArray) -> FloatArray:
    """(n,), how far each point lies outside the symmetric shape; NaN if it or its twin is missing.

    The symmetric shape is halfway between the (n, 3) points and the mirror image of their twins on
    the other side. Only the part along the normals counts, since the rest is mostly the error of
    the pairing.
    """
    return np.einsum("ni,ni->n", points - alignment(twins, points, True)(twins), normals) / 2

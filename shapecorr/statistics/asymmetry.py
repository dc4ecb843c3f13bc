"""How a bilateral shape differs from its own mirror image (Klingenberg et al. 2002)."""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.statistics.procrustes import alignment, least_absolute_gaps


def asymmetry(points: FloatArray, twins: FloatArray, normals: FloatArray) -> FloatArray:
    """(n,), how far each point lies outside the symmetric shape; NaN if it or its twin is missing.

    The symmetric shape is halfway between the (n, 3) points and the mirror image of their twins on
    the other side. Only the part along the normals counts, since the rest is mostly the error of
    the pairing.
    """
    gaps = np.einsum("ni,ni->n", points - alignment(twins, points, True)(twins), normals)
    if (known := np.isfinite(gaps)).any():
        gaps[known] = least_absolute_gaps(gaps[known], points[known], normals[known])
    return gaps / 2

"""How a bilateral shape differs from its own mirror image (Klingenberg et al. 2002)."""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.statistics.procrustes import alignment

ROUNDS = 10


def asymmetry(points: FloatArray, twins: FloatArray, normals: FloatArray) -> FloatArray:
    """(n,), how far each point lies outside the symmetric shape; NaN if it or its twin is missing.

    The symmetric shape is halfway between the (n, 3) points and the mirror image of their twins on
    the other side. Only the part along the normals counts, since the rest is mostly the error of
    the pairing.
    """
    gaps = np.einsum("ni,ni->n", points - alignment(twins, points, True)(twins), normals)
    if (known := np.isfinite(gaps)).any():
        gaps[known] = _least_absolute(gaps[known], points[known], normals[known])
    return gaps / 2


def _least_absolute(gaps: FloatArray, points: FloatArray, normals: FloatArray) -> FloatArray:
    """After the small rigid motion that leaves least. Least squares would spread a swelling."""
    motions = np.hstack([normals, np.cross(points - points.mean(axis=0), normals)])
    for _ in range(ROUNDS):
        weights = (np.abs(gaps) + 0.1 * np.abs(gaps).mean() + 1e-100) ** -0.5
        gaps = gaps - motions @ np.linalg.lstsq(weights[:, None] * motions, weights * gaps, 1e-9)[0]
    return gaps

"""The rotation or similarity that best takes some points to others."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray


class Similarity(NamedTuple):
    rotation: FloatArray  # (3, 3)
    scale: float
    shift: FloatArray  # (3,)

    def __call__(self, points: FloatArray) -> FloatArray:
        return self.scale * points @ self.rotation.T + self.shift


def nearest_rotations(covariances: FloatArray) -> FloatArray:
    """(..., 3, 3), the R that best take x to y, given the sums of y x^T. Never a reflection."""
    left, _, right = np.linalg.svd(covariances)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def best_similarity(points: FloatArray, goals: FloatArray) -> Similarity:
    """The scale equates the two spreads, so that bad pairs cannot shrink the shape."""
    center, goal_center = points.mean(axis=0), goals.mean(axis=0)
    x, y = points - center, goals - goal_center
    rotation = nearest_rotations(y.T @ x)
    scale = float(np.linalg.norm(y) / np.maximum(np.linalg.norm(x), 1e-12))
    return Similarity(rotation, scale, goal_center - scale * rotation @ center)

"""The rotation or similarity that best takes some points to others."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray

NEWTON_STEPS = 10
FEW = 64  # matrices, for which one library call is quicker than many array operations


class Similarity(NamedTuple):
    rotation: FloatArray  # (3, 3)
    scale: float
    shift: FloatArray  # (3,)

    def __call__(self, points: FloatArray) -> FloatArray:
        return self.scale * points @ self.rotation.T + self.shift

    def inverse(self) -> "Similarity":
        return Similarity(self.rotation.T, 1 / self.scale, -self.shift @ self.rotation / self.scale)


def nearest_rotations(covariances: FloatArray) -> FloatArray:
    """(..., 3, 3), the R that best take x to y, given the sums of y x^T. Never a reflection."""
    if covariances.size <= 9 * FEW:
        return _by_svd(covariances)
    rotations = _in_closed_form(matrices := covariances.reshape(-1, 3, 3)).astype(matrices.dtype)
    unclear = np.isnan(rotations[:, 0, 0])
    rotations[unclear] = _by_svd(matrices[unclear])
    return rotations.reshape(covariances.shape)


def best_similarity(points: FloatArray, goals: FloatArray) -> Similarity:
    """The scale equates the two spreads, so that bad pairs cannot shrink the shape."""
    center, goal_center = points.mean(axis=0), goals.mean(axis=0)
    x, y = points - center, goals - goal_center
    rotation = nearest_rotations(y.T @ x)
    scale = float(np.linalg.norm(y) / np.maximum(np.linalg.norm(x), 1e-12))
    return Similarity(rotation, scale, goal_center - scale * rotation @ center)


def similarity_misses(points: FloatArray, goals: FloatArray) -> FloatArray:
    """(n,), how far from its goal the best similarity leaves each point."""
    return np.linalg.norm(best_similarity(points, goals)(points) - goals, axis=1)


def _by_svd(covariances: FloatArray) -> FloatArray:
    left, _, right = np.linalg.svd(covariances)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


@np.errstate(all="ignore")
def _in_closed_form(covariances: FloatArray) -> FloatArray:
    """(n, 3, 3), by Markley's formula of 1993; NaN where another rotation is nearly as good."""
    b = np.ascontiguousarray(covariances.transpose(1, 2, 0), np.float64)
    b = b / np.sqrt(np.einsum("ijn,ijn->n", b, b))
    cofactors = np.stack([np.cross(b[i - 2], b[i - 1], axis=0) for i in range(3)])
    determinant = np.einsum("jn,jn->n", b[0], cofactors[0])
    spread = np.einsum("ijn,ijn->n", cofactors, cofactors)

    # The best rotation's trace(R^T B) is the largest root of a quartic, approached from above.
    trace = np.sqrt(1 + 2 * np.sqrt(3 * spread))
    for _ in range(NEWTON_STEPS):
        half = (trace**2 - 1) / 2
        margin = half * trace - determinant
        trace -= (step := (half**2 - 2 * trace * determinant - spread) / (2 * margin))
    cubed = np.einsum("ikn,kjn->ijn", np.einsum("ijn,kjn->ikn", b, b), b)
    rotations = ((half + 1) * b + trace * cofactors - cubed) / margin
    rotations[..., ~((margin > 0.01) & (np.abs(step) < 1e-13))] = np.nan
    return np.ascontiguousarray(rotations.transpose(2, 0, 1))

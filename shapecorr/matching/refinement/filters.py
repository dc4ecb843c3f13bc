"""The Bayesian filter and the product manifold filter (Vestner et al. 2016 and 2017), sparse.

Both pair x' with y by the votes  sum over x of  K_X(x', x) K_Y(y, p(x))  of a noisy map p, with a
Gaussian K_Y. The product manifold filter's K_X is Gaussian too. The Bayesian filter minimises
sum over x of  d_X(x', x)^q K_Y(y, p(x)); with distances capped at a radius R, and over one-to-one
maps, that is to maximise the votes of K_X = R^q - d_X^q, which is zero beyond R.
"""

from collections.abc import Callable

import numpy as np
from scipy import optimize, sparse
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.polar import log_maps
from shapecorr.geometry.surface import Surface
from shapecorr.matching.refinement.assignment import best_assignment

Profile = Callable[[FloatArray], FloatArray]  # a kernel's value at a distance, in patch radii

PATCH_SIZES = (40, 40, 20, 20, 12, 12)  # points in a patch, round by round
MOST_LEFT_OVER = 1000


def gaussian(distances: FloatArray) -> FloatArray:
    return np.exp(-0.5 * (distances / 0.45) ** 2)


def capped_distance(distances: FloatArray) -> FloatArray:
    """The Bayesian filter with q = 1, a geodesic median, which outliers cannot drag."""
    return (1 - distances).clip(0)


FILTERS: dict[str, Profile] = {"bayesian": capped_distance, "product-manifold": gaussian}


def filtered(source: Surface, target: Surface, noisy: IntArray, profile: Profile) -> IntArray:
    """Refine a map (n,) between the points of two surfaces; one-to-one if they are sampled alike."""
    patches = [_patches(surface) for surface in (source, target)]
    bijective = _sampled_alike(source, target, noisy)
    current = noisy
    for size in PATCH_SIZES if bijective else PATCH_SIZES[:2]:
        source_kernel = _kernel(*patches[0], size, profile)
        scores = votes(source_kernel, _kernel(*patches[1], size, gaussian), current)
        favorites = np.where(np.diff(scores.indptr) > 0, scores.argmax(axis=1), current)
        current = best_assignment(scores) if bijective else favorites
        noisy = np.where(favorites >= 0, favorites, noisy)
    return _completed(current, noisy, target)


def votes(
    source_kernel: sparse.csr_array, target_kernel: sparse.csr_array, noisy: IntArray
) -> sparse.csr_array:
    """(n, m), K_X P K_Y^T for the matrix P of a map in which -1 casts no vote."""
    voters = np.flatnonzero(noisy >= 0)
    return source_kernel[:, voters] @ target_kernel.T.tocsr()[noisy[voters]]


def _patches(surface: Surface) -> tuple[IntArray, FloatArray]:
    neighbors, chart = log_maps(surface, max(PATCH_SIZES))
    return neighbors, np.abs(chart)


def _kernel(
    neighbors: IntArray, distances: FloatArray, size: int, profile: Profile
) -> sparse.csr_array:
    """Rows have unit length, and a width that follows the density of the mesh."""
    neighbors, distances = neighbors[:, :size], distances[:, :size]
    values = profile(distances / distances[:, -1:].clip(1e-12)).astype(np.float32)
    values /= np.linalg.norm(values, axis=1, keepdims=True)
    count, size = neighbors.shape
    rows = values.ravel(), neighbors.ravel(), np.arange(count + 1) * size
    return sparse.csr_array(rows, shape=(count, count))


def _sampled_alike(source: Surface, target: Surface, noisy: IntArray) -> bool:
    """Equal counts are not enough: a bijection between unlike densities would drag points away."""
    if len(source) != len(target):
        return False
    # A random map reaches 63% of the points, and one between unlike densities fewer.
    return len(np.unique(noisy)) > 0.6 * len(target)


def _completed(current: IntArray, favorites: IntArray, target: Surface) -> IntArray:
    """Give the unmatched points the free ones nearest to their favourites, if they are few."""
    left_over = np.flatnonzero(current < 0)
    if not 0 < len(left_over) <= MOST_LEFT_OVER:
        return np.where(current < 0, favorites, current)
    free = np.setdiff1d(np.arange(len(target)), current)
    gaps = cdist(target.points[favorites[left_over]], target.points[free])
    completed = current.copy()
    completed[left_over] = free[optimize.linear_sum_assignment(gaps)[1]]
    return completed

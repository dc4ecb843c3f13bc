"""The Bayesian filter and the product manifold filter (Vestner et al. 2016 and 2017), sparse.

Both pair x' with y by the votes  sum over x of  K_X(x', x) K_Y(y, p(x))  of a noisy map p, with a
Gaussian K_Y. The product manifold filter's K_X is Gaussian too. The Bayesian filter minimises
sum over x of  d_X(x', x) K_Y(y, p(x)); with distances capped at a radius R, and over one-to-one
maps, that is to maximise the votes of K_X = R - d_X, which is zero beyond R.
"""

from functools import cache

import numpy as np
import scipy  # which loads its slow optimize module only if that is used
from scipy import sparse
from scipy.spatial.distance import cdist

from shapecorr.arrays import IntArray
from shapecorr.geometry.surface import Surface
from shapecorr.matching.filters.kernels import geodesic_kernels, hop_kernels

FILTERS = ("bayesian", "product-manifold")
HOPS = (5, 4, 3, 3, 2, 2, 2, 2)  # the kernels' radius in edges, round by round
PATCH_SIZES = (40, 40)  # or the points that they cover, between unlike meshes
MOST_LEFT_OVER = 1000


def filtered(source: Surface, target: Surface, noisy: IntArray, name: str) -> IntArray:
    """Refine a map (n,) between two meshes' points; one-to-one if they are sampled alike."""
    bijective = _sampled_alike(source, target, noisy)
    denser = float(np.clip(len(source) / len(target), 1 / 9, 9)) ** 0.5

    @cache
    def both(size: int) -> tuple[sparse.csr_array, sparse.csr_array]:
        if bijective:  # counted in edges, a shared triangulation has the same distances in any pose
            ours, theirs = hop_kernels(source, size), hop_kernels(target, size)
        else:  # patches of unequal area would draw the map towards the wider ones
            ours = geodesic_kernels(source, round(size * denser))
            theirs = geodesic_kernels(target, round(size / denser))
        return ours.capped_distance if name == "bayesian" else ours.gaussian, theirs.gaussian

    current = noisy
    for size in HOPS if bijective else PATCH_SIZES:
        scores = votes(*both(size), current)
        noisy = _favorites(scores, noisy)
        current = best_assignment(scores) if bijective else noisy
    return _completed(current, noisy, target)


def votes(
    source_kernel: sparse.csr_array, target_kernel: sparse.csr_array, noisy: IntArray
) -> sparse.csr_array:
    """(n, m), K_X P K_Y^T for the matrix P of a map in which -1 casts no vote."""
    voters = np.flatnonzero(noisy >= 0)
    return source_kernel[:, voters] @ target_kernel.T.tocsr()[noisy[voters]]


def best_assignment(scores: sparse.csr_array) -> IntArray:
    """(n,), the column of each row that makes the total highest; -1 is unmatched, and scores 0."""
    (rows, columns), ceiling = scores.shape, 1.0 + scores.max()  # a cost of 0 would be no entry
    costs = scores.astype(np.float64)
    costs.data = ceiling - costs.data
    costs = sparse.hstack([costs, ceiling * sparse.eye_array(rows, format="csr")], format="csr")
    chosen = sparse.csgraph.min_weight_full_bipartite_matching(costs)[1]
    return np.where(chosen < columns, chosen, -1)


def _favorites(scores: sparse.csr_array, otherwise: IntArray) -> IntArray:
    """The best column of each row that has any."""
    counts = np.diff(scores.indptr)
    highest = np.maximum.reduceat(scores.data, scores.indptr[:-1][counts > 0])
    entries = np.flatnonzero(scores.data == np.repeat(highest, counts[counts > 0]))
    favorites = otherwise.copy()
    favorites[np.searchsorted(scores.indptr, entries, "right") - 1] = scores.indices[entries]
    return favorites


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
    completed[left_over] = free[scipy.optimize.linear_sum_assignment(gaps)[1]]
    return completed

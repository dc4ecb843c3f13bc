"""Join the separate parts of a shape, so that any two points have a distance."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.graph import components


def bridges(points: FloatArray, part: IntArray) -> IntArray:
    """(parts - 1, 2), the shortest straight links that connect all parts (Boruvka's algorithm).

    They form a tree over the parts, so no path within one part becomes shorter.
    """
    links = np.empty((0, 2), np.int64)
    part = np.unique(part, return_inverse=True)[1]
    while count := part.max():
        gaps, across = _nearest_on_another_part(points, part)
        by_gap = np.argsort(gaps)
        shores = by_gap[np.unique(part[by_gap], return_index=True)[1]]
        # Equal gaps can close a loop; a spanning tree of the offers opens it again.
        rank = 1 + np.argsort(np.argsort(gaps[shores]))
        ends = part[[shores, across[shores]]].astype(np.int32)  # SciPy 1.15 takes no other
        offers = sparse.csr_array((rank, tuple(ends)), (count + 1,) * 2)
        ranks_taken = sparse.csgraph.minimum_spanning_tree(offers).data
        shores = shores[np.isin(rank, ranks_taken)]
        new = np.stack([shores, across[shores]], axis=1)
        links, part = np.vstack([links, new]), components(count + 1, part[new])[part]
    return links


def _nearest_on_another_part(points: FloatArray, part: IntArray) -> tuple[FloatArray, IntArray]:
    """Any two parts differ in some bit of their numbers, so two searches a bit find them all."""
    gaps, across = np.full(len(points), np.inf), np.zeros(len(points), np.int64)
    for bit in range(int(part.max()).bit_length()):
        sides = [np.flatnonzero(part >> bit & 1 == value) for value in (0, 1)]
        for here, there in (sides, sides[::-1]):
            found, nearest = KDTree(points[there]).query(points[here])
            nearer = found < gaps[here]
            gaps[here[nearer]], across[here[nearer]] = found[nearer], there[nearest[nearer]]
    return gaps, across

import numba
import numpy as np
from scipy.sparse import csr_array

from shapecorr.arrays import FloatArray, IntArray


def graclus_pairs(adjacency: csr_array, visits: IntArray) -> IntArray:
    """One level of Graclus (Dhillon et al. 2007), a greedy rule for the normalised cut.

    Each node i in the order of `visits`, if still free, takes the free neighbour j with the
    largest w_ij (1 / d_i + 1 / d_j). Returns (m, 2) nodes, with -1 beside one that found none.
    """
    degrees = adjacency.sum(axis=1)
    return _pair_up(adjacency.indptr, adjacency.indices, adjacency.data, degrees, visits)


# Not cached on disk: where no folder can be written, that would fail on import.
@numba.njit(nogil=True, error_model="numpy")
def _pair_up(
    starts: IntArray,
    neighbors: IntArray,
    weights: FloatArray,
    degrees: FloatArray,
    visits: IntArray,
) -> IntArray:
    pairs = np.empty((len(visits), 2), np.int64)
    taken = np.zeros(len(visits), np.bool_)
    count = 0
    for node in visits:
        if taken[node]:
            continue
        taken[node] = True
        partner, best = -1, 0.0
        for edge in range(starts[node], starts[node + 1]):
            other = neighbors[edge]
            if not taken[other]:
                gain = weights[edge] * (1 / degrees[node] + 1 / degrees[other])
                if gain > best:
                    partner, best = other, gain
        if partner >= 0:
            taken[partner] = True
        pairs[count, 0], pairs[count, 1] = node, partner
        count += 1
    return pairs[:count]

"""Nearest neighbours among a few thousand points."""

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.threads import in_threads

WORTH_THREADS = 1 << 21  # pairs
BLOCK = 1 << 17  # scores held at once, which stay in the processor's cache
LARGEST = 2**31 - 1


def nearest(queries: FloatArray, points: FloatArray) -> IntArray:
    """(q,), the nearest of (p, d) points to each of (q, d) queries, for a small d."""
    return KDTree(points).query(queries)[1]


def nearest_both_ways(source: FloatArray, target: FloatArray) -> tuple[IntArray, IntArray]:
    """For any d, from one matrix product. Distances that differ only in their last bits tie."""
    center = target.mean(axis=0)
    source, target = source - center, target - center
    ours, theirs = (np.vecdot(each, each) for each in (source, target))
    rows = np.hstack([source, ours[:, None], np.ones((len(source), 1))], dtype=np.float32)
    columns = np.vstack([-2 * target.T, np.ones(len(target)), theirs], dtype=np.float32)
    mask = np.int32((1 << (max(len(source), len(target)) - 1).bit_length()) - 1)
    step, forward = max(BLOCK // len(target), 2 * len(columns)), np.empty(len(source), np.int32)

    def backward_among(firsts: range) -> IntArray:
        backward = np.full(len(target), LARGEST, np.int32)
        for first in firsts:
            bits = (rows[first : first + step] @ columns).view(np.int32)
            _least_keys(bits, first, mask, forward, backward)
        return backward

    firsts, shares = range(0, len(source), step), 1 + (ours.size * theirs.size >= WORTH_THREADS)
    backward = np.min(
        in_threads(backward_among, [firsts[i::shares] for i in range(shares)]), axis=0
    )
    return (forward & mask).astype(np.int64), (backward & mask).astype(np.int64)


@compiled
def _least_keys(
    bits: IntArray, first: int, mask: np.int32, of_rows: IntArray, of_columns: IntArray
) -> None:
    """Positive floats sort as their bits do, so an index can ride in the last few."""
    for i in range(len(bits)):
        row, least = np.int32(first + i), np.int32(LARGEST)
        for column in range(bits.shape[1]):
            key = np.int32(bits[i, column] & ~mask)
            least = min(least, np.int32(key | np.int32(column)))
            of_columns[column] = min(of_columns[column], np.int32(key | row))
        of_rows[row] = least

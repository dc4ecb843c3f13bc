"""The best one-to-one pairing when each row has only a few candidates."""

from heapq import heappop, heappush

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled


def best_assignment(scores: sparse.csr_array) -> IntArray:
    """(n,), the column of each row that makes the total score highest; -1 to stay unmatched.

    Staying unmatched scores zero. Rows take their favourites, and each conflict is settled by a
    shortest augmenting path, so a nearly one-to-one input takes nearly linear time.
    """
    rows, columns = scores.shape
    # Each row gets a column of its own, which stands for "unmatched".
    padded = sparse.hstack([scores, sparse.eye_array(rows)], format="csr")
    costs = np.where(padded.indices < columns, -padded.data, 0.0).astype(np.float64)
    offsets, candidates = padded.indptr.astype(np.int64), padded.indices.astype(np.int64)
    chosen = _augment(offsets, candidates, costs, columns + rows)
    return np.where(chosen < columns, chosen, -1)


@compiled
def _augment(offsets: IntArray, candidates: IntArray, costs: FloatArray, columns: int) -> IntArray:
    rows = len(offsets) - 1
    column_of, row_of = np.full(rows, -1), np.full(columns, -1)
    price, profit = np.zeros(columns), np.zeros(rows)  # the dual variables
    distance, came_from = np.empty(columns), np.empty(columns, np.int64)
    reached_by, settled_by = np.full(columns, -1), np.full(columns, -1)
    settled = np.empty(columns, np.int64)
    for start in range(rows):
        front = [(0.0, np.int64(0))][:0]
        row, radius, count, column = np.int64(start), 0.0, 0, np.int64(-1)
        while row >= 0:
            for entry in range(offsets[row], offsets[row + 1]):
                column = candidates[entry]
                through = radius + costs[entry] - profit[row] - price[column]
                fresh = reached_by[column] != start
                if settled_by[column] != start and (fresh or through < distance[column]):
                    distance[column], came_from[column], reached_by[column] = through, row, start
                    heappush(front, (through, column))
            radius, column = heappop(front)
            while settled_by[column] == start:
                radius, column = heappop(front)
            settled_by[column], settled[count] = start, column
            count += 1
            row = row_of[column]

        profit[start] += radius
        for passed in settled[: count - 1]:
            profit[row_of[passed]] += radius - distance[passed]
            price[passed] -= radius - distance[passed]
        while row != start:
            row = came_from[column]
            row_of[column] = row
            column_of[row], column = column, column_of[row]
    return column_of

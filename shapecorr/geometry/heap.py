"""A binary heap of (key, point) in two arrays, for compiled loops. The caller keeps the count.

It orders as `heapq` orders tuples, but compiles and runs several times faster than a list does.
"""

from typing import Any

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled

EMPTY: Any = np.int64(0)  # as a count; for a literal 0, numba would compile `push` a second time


@compiled
def push(keys: FloatArray, points: IntArray, count: int, key: float, point: int) -> int:
    """Returns the new count. The arrays must have room."""
    hole = count
    while hole:
        parent = (hole - 1) >> 1
        if not _precedes(key, point, keys[parent], points[parent]):
            break
        keys[hole], points[hole], hole = keys[parent], points[parent], parent
    keys[hole], points[hole] = key, point
    return count + 1


@compiled
def pop(keys: FloatArray, points: IntArray, count: int) -> tuple[float, int, int]:
    """The least key, its point, and the new count."""
    least, count, hole = (keys[0], points[0]), count - 1, 0
    # The hole sinks to a leaf without a branch to mispredict, and the last entry rises from there.
    while 2 * hole + 1 < count:
        child = 2 * hole + 1
        child += _precedes(keys[child + 1], points[child + 1], keys[child], points[child])
        keys[hole], points[hole], hole = keys[child], points[child], child
    if hole < count:
        push(keys, points, hole, keys[count], points[count])
    return least[0], least[1], count


@compiled
def _precedes(key: float, point: int, other_key: float, other_point: int) -> bool:
    return (key < other_key) | ((key == other_key) & (point < other_point))

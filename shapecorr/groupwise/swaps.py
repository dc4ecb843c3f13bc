"""Landmarks that an observer seems to have placed in the wrong order."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray, IntArray

CLOSER = 0.5  # of its miss, the most that a landmark may keep under its new label
UNUSUAL = 2  # times its usual miss, the least that it has under its own


def swapped(observed: FloatArray, foretold: FloatArray, usual: FloatArray) -> list[IntArray]:
    """The groups of a specimen's (p, 3) landmarks that lie at each other's foretold places.

    `usual` (p,) is how far each one misses on most specimens, in the units of this one. Landmarks
    that lie closer together than that trade places by chance.
    """
    present = np.flatnonzero(np.isfinite(observed + foretold).all(axis=1))
    if not len(present):
        return []
    distances = cdist(observed[present], foretold[present])
    own, other = linear_sum_assignment(distances)
    before, after = distances[own, own], distances[own, other]
    is_telling = (after < CLOSER * before) & (before > UNUSUAL * usual[present])
    count, cycle = connected_components(coo_array((np.ones(len(own)), (own, other))))
    return [present[cycle == each] for each in range(count) if is_telling[cycle == each].all()]

"""How each neighbourhood has turned and grown, by moving least squares (Schaefer et al. 2006).

A limb with no weight turns whole with its stump at once, where ARAP's own local step, which fits
each point's edges, takes hundreds of rounds. `smooth` takes (n, d) values to their local means.
"""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.arap import Solver
from shapecorr.geometry.procrustes import nearest_rotations


class Pose(NamedTuple):
    points: FloatArray  # (n, 3)
    rotations: FloatArray  # (n, 3, 3)
    scales: FloatArray  # (n,)

    def carry(self, at: IntArray, offsets: FloatArray) -> FloatArray:
        """(q, 3), what becomes of vectors that are fixed to the points `at` (q,)."""
        return self.scales[at, None] * np.einsum("qij,qj->qi", self.rotations[at], offsets)

    def turned(self, normals: FloatArray) -> FloatArray:
        return np.einsum("nij,nj->ni", self.rotations, normals)


def local_rotations(rest: FloatArray, points: FloatArray, smooth: Solver) -> FloatArray:
    """(n, 3, 3), those that best take each neighbourhood of `rest` to `points`."""
    moments = np.hstack([points, rest, (points[:, :, None] * rest[:, None]).reshape(-1, 9)])
    centers, rest_centers, products = np.split(smooth(moments), [3, 6], axis=1)
    covariances = products.reshape(-1, 3, 3) - centers[:, :, None] * rest_centers[:, None]
    return nearest_rotations(covariances)


def local_scales(rest: FloatArray, points: FloatArray, smooth: Solver) -> FloatArray:
    """(n,), the spread of each neighbourhood in `points`, over its spread in `rest`."""
    after, before = ((smooth(x**2) - smooth(x) ** 2).sum(1).clip(1e-14) for x in (points, rest))
    return np.sqrt(after / before)

"""The thin-plate spline in three dimensions, whose kernel is -r (Bookstein 1989)."""

import numpy as np
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray


class ThinPlateSpline:
    """The least bent deformations of space that take (p, 3) `knots` to given goals."""

    def __init__(self, knots: FloatArray) -> None:
        self.center, self.size = knots.mean(axis=0), np.ptp(knots, axis=0).max() or 1
        self.knots = (knots - self.center) / self.size
        top = self._terms(knots)
        system = np.vstack([top, np.hstack([top[:, -4:].T, np.zeros((4, 4))])])
        # Knots may lie in a plane, or on each other.
        self._solution = np.linalg.pinv(system, 1e-10, hermitian=True)[:, : len(knots)]

    @property
    def bending_energy(self) -> FloatArray:
        """(p, p), the B for which goals Y cost trace(Y^T B Y), up to a factor."""
        return self._solution[:-4]

    def __call__(self, goals: FloatArray, points: FloatArray) -> FloatArray:
        """(q, 3), where the (q, 3) points go."""
        middle = goals.mean(axis=0)
        return middle + self._terms(points) @ (self._solution @ (goals - middle))

    def _terms(self, points: FloatArray) -> FloatArray:
        points = (points - self.center) / self.size
        return np.hstack([-cdist(points, self.knots), np.ones((len(points), 1)), points])

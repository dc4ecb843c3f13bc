"""Pins, as points of the template's surface that must reach their goals."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.surface import Surface
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Projector
from shapecorr.transfer.registration.local_similarity import Pose

LEAST_REACH = 0.06
REACH_PER_MISS = 5  # a pin that the map misses by d moves the surface for 5 d around it


class PinConstraints(NamedTuple):
    places: sparse.csr_array  # (p, n), the barycentric weights of each on the surface's points
    nearest: IntArray  # (p,), the point with the greatest weight
    positions: FloatArray  # (p, 3), at rest
    goals: FloatArray  # (p, 3)

    @classmethod
    def on(cls, rest: Surface, positions: FloatArray, goals: FloatArray) -> "PinConstraints":
        corners, weights = rest.faces[:0], positions
        if len(positions):  # most fits have none, and need no tree
            _, _, corners, weights = Projector(Shape(rest.points, rest.faces))(positions)
        rows = np.arange(len(positions))
        entries = weights.ravel(), (np.repeat(rows, 3), corners.ravel())
        places = sparse.csr_array(entries, shape=(len(rows), len(rest)))
        return cls(places, corners[rows, weights.argmax(axis=1)], positions, goals)

    def goals_on_surface(self, rest: Surface, pose: Pose) -> FloatArray:
        """(p, 3), where `places` must go, given that a pin may lie a little off the surface."""
        return self.goals - pose.carry(self.nearest, self.positions - self.places @ rest.points)

    def correction(self, rest: Surface, pose: Pose) -> FloatArray:
        """(n, 3), a smooth shift that takes each pin to its goal, and fades along the surface.

        A spring alone would pull a spike out of a map that disagrees with it.
        """
        misses = self.goals_on_surface(rest, pose) - self.places @ pose.points
        if len(misses) == 0:
            return np.zeros_like(pose.points)
        graph = rest.graph.matrix
        reaches = LEAST_REACH + REACH_PER_MISS * np.linalg.norm(misses, axis=1)
        bumps = []
        for point, reach in zip(self.nearest, reaches, strict=True):
            away = (sparse.csgraph.dijkstra(graph, indices=[point], limit=reach) / reach).clip(0, 1)
            # Not quite flat on top, so that close pins do not make their bumps overshoot.
            bumps.append(sparse.csr_array((1 - away) ** 2 * (1 + 1.5 * away)))
        spread = sparse.vstack(bumps).T
        return spread @ np.linalg.lstsq((self.places @ spread).toarray(), misses, 1e-3)[0]

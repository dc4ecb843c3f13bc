"""A surface that resists stretching and bending, and is pulled about by springs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.procrustes import nearest_rotations
from shapecorr.geometry.surface import Surface

Solver = Callable[[FloatArray], FloatArray]


class Pose(NamedTuple):
    """Where each point of a surface has gone, and how its surroundings have turned and grown."""

    points: FloatArray  # (n, 3)
    turns: FloatArray  # (n, 3, 3)
    scales: FloatArray  # (n,)

    def carry(self, at: IntArray, offsets: FloatArray) -> FloatArray:
        """(q, 3), what becomes of vectors that are fixed to the points `at` (q,)."""
        return self.scales[at, None] * turned(self.turns[at], offsets)


class Membrane:
    """Edges that keep their shape under their ends' rotations (Sorkine and Alexa 2007).

    Springs are weighed by area, so a `width` is a length whatever the resolution: the membrane
    follows detail that is wider, and smooths what is narrower.
    """

    def __init__(self, rest: Surface) -> None:
        self.rest = rest
        self.tails, self.heads = rest.graph.edges.T
        self.edges = rest.points[self.heads] - rest.points[self.tails]
        identity = sparse.eye_array(len(rest), format="csr")
        self.differences = identity[self.heads] - identity[self.tails]
        self.laplacian = self.differences.T @ self.differences

    def solver(self, width: float, springs: sparse.sparray) -> Solver:
        return splu(
            (width**2 * self.laplacian + springs).tocsc(),
            "MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            options={"SymmetricMode": True},
        ).solve

    def relaxed(
        self, pose: Pose, width: float, springs: sparse.sparray, forces: FloatArray
    ) -> FloatArray:
        """(n, 3), the positions x at which the edges balance the pull `forces - springs @ x`."""
        wanted = (pose.carry(self.tails, self.edges) + pose.carry(self.heads, self.edges)) / 2
        return self.solver(width, springs)(width**2 * (self.differences.T @ wanted) + forces)

    def blur(self, width: float, weights: FloatArray) -> Solver:
        """Takes (n, d) values to their weighted means along the surface, about `width` around.

        Where the weights are zero, it spans the gap from the values at its boundary.
        """
        solve = self.solver(width, sparse.diags_array(weights))
        return lambda values: solve(weights[:, None] * values)

    def turns(self, points: FloatArray, blur: Solver) -> FloatArray:
        """(n, 3, 3), the rotations that best take each neighbourhood of the rest shape to `points`.

        These are moving least squares (Schaefer et al. 2006). A limb with no weight turns whole
        with its stump at once, where fitting each point's own edges takes hundreds of rounds.
        """
        rest = self.rest.points
        moments = np.hstack([points, rest, _outer(points, rest).reshape(-1, 9)])
        centers, rest_centers, products = np.split(blur(moments), [3, 6], axis=1)
        return nearest_rotations(products.reshape(-1, 3, 3) - _outer(centers, rest_centers))

    def scales(self, points: FloatArray, blur: Solver) -> FloatArray:
        """(n,), the spread of each neighbourhood in `points`, over its spread at rest."""
        after, before = (
            (blur(each**2) - blur(each) ** 2).sum(axis=1).clip(1e-14)
            for each in (points, self.rest.points)
        )
        return np.sqrt(after / before)


def turned(turns: FloatArray, vectors: FloatArray) -> FloatArray:
    return np.einsum("nij,nj->ni", turns, vectors)


def _outer(left: FloatArray, right: FloatArray) -> FloatArray:
    return left[:, :, None] * right[:, None, :]

"""As-rigid-as-possible deformation (Sorkine and Alexa 2007), with uniform edge weights."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.threads import cached_property

Solver = Callable[[FloatArray], FloatArray]


class ARAP:
    """The global step. The local one, a rotation for each point, is `nearest_rotations`.

    For a few thousand even samples, `banded` solves in less than half the time of a sparse LU.
    """

    def __init__(self, rest: Surface, *, banded: bool = False) -> None:
        self.tails, self.heads = rest.graph.edges.T
        self.edges = rest.points[self.heads] - rest.points[self.tails]
        identity = sparse.eye_array(len(rest), format="csr")
        self.incidence = identity[self.heads] - identity[self.tails]
        self.laplacian = (self.incidence.T @ self.incidence).tocsr()
        self.factorized = self._banded_cholesky if banded else sparse_lu

    def positions(
        self, transforms: FloatArray, stiffness: float, springs: sparse.sparray, forces: FloatArray
    ) -> FloatArray:
        """(n, 3), the x at which the edges balance the pull `forces - springs @ x`.

        Each edge wants to be its rest vector under the mean of its ends' (n, 3, 3) `transforms`.
        """
        both = transforms.take(self.tails, axis=0) + transforms.take(self.heads, axis=0)
        wanted = np.einsum("eij,ej->ei", both, self.edges) / 2
        solve = self.factorized(stiffness * self.laplacian + springs)
        return solve(stiffness * (self.incidence.T @ wanted) + forces)

    @cached_property
    def _order(self) -> IntArray:
        return sparse.csgraph.reverse_cuthill_mckee(self.laplacian, symmetric_mode=True)

    def _banded_cholesky(self, matrix: sparse.sparray) -> Solver:
        rank, entries = np.argsort(self._order), sparse.triu(matrix, format="coo")
        rows, columns = rank[entries.row], rank[entries.col]
        depths = np.abs(rows - columns)
        band = np.zeros((depths.max() + 1, len(rank)), order="F")
        band[depths, np.minimum(rows, columns)] = entries.data
        factor = linalg.cholesky_banded(band, overwrite_ab=True, lower=True, check_finite=False)
        return lambda b: linalg.cho_solve_banded((factor, True), b[self._order], False, False)[rank]


def sparse_lu(matrix: sparse.sparray) -> Solver:
    """Let go of it on the thread that made it: on another, SciPy never frees the factors."""
    symmetric = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    return splu(matrix.tocsc(), "MMD_AT_PLUS_A", **symmetric).solve

"""Geodesics that cross faces, by flipping edges (Sharp and Crane 2020).

The shortest edge path is pulled tight. That gives a geodesic of the polyhedron with no
discretisation error, but one that can pass on the longer side of a bump or a limb.
"""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError


class Straightener:
    def __init__(self, points: FloatArray, faces: IntArray, name: str) -> None:
        from potpourri3d import EdgeFlipGeodesicSolver

        # The solver refuses vertices that no face uses.
        self._used, corners = np.unique(faces.ravel(), return_inverse=True)
        self._unfit = InputError(
            f"{name}: paths can only be straightened on a manifold, consistently oriented mesh "
            "without collapsed faces. Use --distance edges."
        )
        try:
            self._solver = EdgeFlipGeodesicSolver(points[self._used], corners.reshape(-1, 3))
        except RuntimeError:
            raise self._unfit from None

    def lengths(self, starts: IntArray, ends: IntArray) -> FloatArray:
        """(p,), for pairs of different vertices that the surface connects."""
        pairs = np.searchsorted(self._used, np.stack([starts, ends], axis=1)).tolist()
        paths = (self._solver.find_geodesic_path(start, end) for start, end in pairs)
        try:
            lengths = np.array([np.linalg.norm(np.diff(p, axis=0), axis=1).sum() for p in paths])
        except RuntimeError:
            raise self._unfit from None
        if not np.isfinite(lengths).all():
            raise self._unfit
        return lengths

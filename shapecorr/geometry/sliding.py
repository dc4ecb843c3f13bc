"""Keep points on a surface while they move over it in small steps."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.calculus import Calculus
from shapecorr.geometry.closest_points import SurfacePoints, SurfaceWalk
from shapecorr.geometry.threads import cached_property
from shapecorr.geometry.triangles import boundary_vertices, corner_matrix, norms, unit_vectors

ALIKE = 0.7  # the cosine between two normals


class SlidingPoints(NamedTuple):
    """A point that has passed the boundary goes on in the tangent plane, so that none pile up."""

    under: SurfacePoints
    points: FloatArray  # (n, 3)
    normals: FloatArray  # (n, 3)
    beyond: BoolArray  # (n,)
    blend: sparse.csr_array  # (n, m), interpolates values at the surface's points


class SlidingSurface:
    def __init__(self, calculus: Calculus) -> None:
        self.calculus, self.surface = calculus, (surface := calculus.surface)
        self._walk = SurfaceWalk(surface.points, surface.faces)
        boundary = boundary_vertices(surface.faces, len(surface))
        self._geometry = np.column_stack([surface.points, surface.normals, boundary])

    def land(self, goals: FloatArray, faces: IntArray) -> SlidingPoints:
        """The places below (n, 3) `goals`, found from the `faces` (n,) near them.

        A point that has passed a boundary steps onto another piece, or the far side of a hole, if
        that lies nearer and faces alike.
        """
        under = self._walk.slide(goals, faces)
        points, normals, beyond = self._at(under, blend := self._blend(under))
        if len(rows := np.flatnonzero(beyond)):
            other = self._walk.slide(goals[rows], self._centers.query(goals[rows])[1])
            found = self._at(other, self._blend(other))
            better = norms(found[0] - goals[rows]) < norms(points[rows] - goals[rows])
            better &= np.vecdot(found[1], normals[rows]) > ALIKE
            for column, new in zip(
                (*under, points, normals, beyond), (*other, *found), strict=True
            ):
                column[rows[better]] = new[better]
            blend = self._blend(under)
        heights = np.vecdot(goals[beyond] - points[beyond], normals[beyond])
        points[beyond] = goals[beyond] - heights[:, None] * normals[beyond]
        return SlidingPoints(under, points, normals, beyond, blend)

    def _blend(self, under: SurfacePoints) -> sparse.csr_array:
        corners = self.surface.faces.take(under.faces, axis=0)
        return corner_matrix(corners, under.weights, len(self.surface))

    def _at(
        self, under: SurfacePoints, blend: sparse.csr_array
    ) -> tuple[FloatArray, FloatArray, BoolArray]:
        """Positions, normals, and whether each lies on the boundary."""
        found = blend @ self._geometry
        on_boundary = found[:, 6] > 1 - 1e-9
        on_boundary[on_boundary] = under.weights[on_boundary].min(axis=1) < 1e-9
        return found[:, :3].copy(), unit_vectors(found[:, 3:6]), on_boundary

    @cached_property
    def _centers(self) -> KDTree:
        return KDTree(self.calculus.at_faces @ self.surface.points, balanced_tree=False)

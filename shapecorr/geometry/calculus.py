"""Gradients, smoothing and curvature of piecewise linear functions on a triangulated surface."""

from collections.abc import Iterable, Iterator

import numpy as np
import qdldl
from scipy import sparse

from shapecorr.arrays import FloatArray
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.threads import cached_property
from shapecorr.geometry.triangles import (
    corner_matrix,
    norms,
    tangent_frames,
    total_by,
    unit_vectors,
)

SLIVER = 0.03  # area over squared longest edge; the gradients on a thinner triangle are noise
TINY = 1e-14


class Calculus:
    """The operators of a surface whose triangles may overlap, as those of a point cloud do.

    Attributes:
        areas: (n,), of the points.
        face_areas: (m,), what each triangle stands for. Slivers count for less.
        slopes: (m, 3), the gradient of each corner's hat function, as x + iy in the face's plane.
    """

    def __init__(self, surface: Surface) -> None:
        self.surface, self.areas, faces = surface, surface.areas + TINY, surface.faces
        corners = surface.points.take(faces, axis=0)
        opposite = corners.take([2, 0, 1], axis=1) - corners.take([1, 2, 0], axis=1)
        crossed = np.cross(opposite[:, 0], opposite[:, 1])
        areas, frames = norms(crossed) / 2 + TINY, tangent_frames(unit_vectors(crossed))
        edges = (opposite @ frames.mT).view(complex)[..., 0]
        self.slopes = 1j * edges / (2 * areas[:, None])
        self._gradients = self.slopes[..., None].view(float) @ frames

        shapely = np.minimum(1, areas / (SLIVER * np.abs(edges).max(axis=1) ** 2 + TINY))
        covered = total_by(faces.ravel(), np.repeat(areas / 3, 3), len(surface))
        self.at_faces = self._on_corners(np.full(faces.shape, 1 / 3))  # (m, n), means
        self.face_areas = areas * shapely**2 * (self.at_faces @ (self.areas / (covered + TINY)))
        shares = self.at_faces.T * self.face_areas
        self.at_points = (shares / (shares.sum(axis=1)[:, None] + TINY**2)).tocsr()  # (n, m)

    def gradient(self, values: FloatArray) -> FloatArray:
        """(n, 3, d) from (n, d), the mean over the faces around each point."""
        return np.stack([self.at_points @ (axis @ values) for axis in self._derivatives], axis=1)

    def principal_curvatures(self) -> FloatArray:
        """(n, 2), the larger first, and positive where convex. From how the normals turn."""
        frames = tangent_frames(self.surface.normals)
        (xx, xy), (yx, yy) = np.moveaxis(
            frames @ self.gradient(self.surface.normals) @ frames.mT, 0, 2
        )
        mean, half_gap = (xx + yy) / 2, np.hypot(xx - yy, xy + yx) / 2
        return np.column_stack([mean + half_gap, mean - half_gap])

    def smoothed(self, values: FloatArray, widths: Iterable[float]) -> Iterator[FloatArray]:
        """(n, d) for each width, after one implicit step of heat flow for the time width^2."""
        faces, count = self.surface.faces, len(self.areas)
        rows, columns = np.repeat(faces, 3, axis=1), np.tile(faces, 3)
        products = (self.slopes[:, :, None] * self.slopes[:, None].conj()).real.reshape(-1, 9)
        weights, upper = self.face_areas[:, None] * products, rows <= columns
        laplacian = sparse.csc_array(
            (weights[upper], (rows[upper], columns[upper])), (count, count)
        )
        laplacian, solver = laplacian + TINY * sparse.eye_array(count, format="csc"), None
        for width in widths:
            system = laplacian * width**2
            system.data[system.indptr[1:] - 1] += self.areas  # each column ends on the diagonal
            if solver:
                solver.update(system, upper=True)
            solver = solver or qdldl.Solver(system, upper=True)
            yield np.column_stack([solver.solve(self.areas * column) for column in values.T])

    def local_mean(self, values: FloatArray, rings: int) -> FloatArray:
        """Of (n, ...) values, by averaging over the faces around each point so many times."""
        for _ in range(rings):
            values = self.at_points @ (self.at_faces @ values)
        return values

    @cached_property
    def _derivatives(self) -> list[sparse.csr_array]:
        """(m, n) each, along x, y and z."""
        return [self._on_corners(self._gradients[..., axis]) for axis in range(3)]

    def _on_corners(self, weights: FloatArray) -> sparse.csr_array:
        return corner_matrix(self.surface.faces, weights, len(self.surface))

"""A map of vertices, extended to every point of the triangles between them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.correspondence import Correspondence, of_vertex_map
from shapecorr.geometry.closest_points import SurfaceWalk, closest_points
from shapecorr.geometry.repair.cleaning import SEAM_WIDTH, normalized
from shapecorr.geometry.repair.welding import weld
from shapecorr.shape import Shape


class Spots(NamedTuple):
    """Points on a mesh."""

    faces: IntArray  # (q,), -1 for none
    weights: FloatArray  # (q, 3), barycentric

    def blend(self, at_corners: FloatArray) -> FloatArray:
        """(q, d), from (m, 3, d) values at each face's corners."""
        return np.einsum("qc,qcd->qd", self.weights, at_corners[self.faces])

    def nearest_corners(self, faces: IntArray) -> IntArray:
        return faces[self.faces, self.weights.argmax(axis=1)]


def seamless(shape: Shape) -> IntArray:
    """(n,), one vertex for all those that a file splits along a seam."""
    return weld(normalized(shape.vertices)[0], shape.faces, SEAM_WIDTH)


def closest_map(start: Shape, end: Shape, matched: BoolArray) -> Correspondence:
    """Of a shape whose `matched` (n,) vertices lie on the mesh `end`."""
    count = len(matched)
    faces, weights = np.full(count, -1), np.zeros((count, 3))
    faces[matched], weights[matched] = closest_points(
        end.vertices, seamless(end)[end.faces], start.vertices[matched]
    )
    spots = Spots(faces, weights)
    points = np.einsum("qc,qcd->qd", weights, end.vertices[end.faces[faces]])
    return replace(
        of_vertex_map(np.where(matched, spots.nearest_corners(end.faces), -1)),
        points=np.where(matched[:, None], points, np.nan),
        faces=faces,
        barycentric=weights,
        source_fingerprint=start.fingerprint,
        target_fingerprint=end.fingerprint,
    )


class SurfaceMap:
    """Takes points of the mesh `start` to the mesh `end`, as `mapping` takes its vertices."""

    def __init__(self, mapping: Correspondence, start: Shape, end: Shape) -> None:
        self.mapping, self.start, self.end = mapping, start, end
        self.end_faces = seamless(end)[end.faces]
        self._over_end = SurfaceWalk(end.vertices, self.end_faces)
        self._landed = mapping.faces >= 0
        self._points = np.where(self._landed[:, None], mapping.points, 0)
        self._near = Spots(mapping.faces, mapping.barycentric).nearest_corners(self.end_faces)

    def __call__(self, spots: Spots) -> Spots:
        """Blend the corners' places in space, and walk over `end` to below that point.

        Blending their UVs instead would smear wherever a seam runs between them.
        """
        corners = self.start.faces[spots.faces]
        weights = spots.weights * self._landed[corners]
        shares = weights.sum(axis=1, keepdims=True)
        rows = np.flatnonzero(shares >= 0.5)
        corners, weights = corners[rows], weights[rows] / shares[rows]
        goals = np.einsum("qc,qcd->qd", weights, self._points[corners])
        heaviest = weights.argmax(axis=1)
        found = self._walk(goals, corners[np.arange(len(rows)), heaviest])

        # A walk that ends on an edge may have met a hole, or the boundary of a separate part.
        stuck = np.flatnonzero(found.weights.min(axis=1) < 1e-9)
        for turn in 1, 2:
            other = corners[stuck, (heaviest[stuck] + turn) % 3]
            again = stuck[self._landed[other]]
            second = self._walk(goals[again], other[self._landed[other]])
            first = Spots(found.faces[again], found.weights[again])
            closer = self._gaps(second, goals[again]) < self._gaps(first, goals[again])
            found.faces[again[closer]] = second.faces[closer]
            found.weights[again[closer]] = second.weights[closer]

        result = Spots(np.full(len(shares), -1), np.zeros_like(spots.weights))
        result.faces[rows], result.weights[rows] = found
        return result

    def points(self, spots: Spots) -> FloatArray:
        """(q, 3), the positions of spots on `end`."""
        corners = self.end.vertices[self.end.faces[spots.faces]]
        return np.einsum("qc,qcd->qd", spots.weights, corners)

    def _walk(self, goals: FloatArray, vertices: IntArray) -> Spots:
        return Spots(*self._over_end(goals, self._near[vertices]))

    def _gaps(self, spots: Spots, goals: FloatArray) -> FloatArray:
        return np.linalg.norm(self.points(spots) - goals, axis=1)

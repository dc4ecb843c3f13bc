"""A map of vertices, extended to every point of the triangles between them."""

from dataclasses import replace

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.correspondence import Correspondence, of_vertex_map
from shapecorr.geometry.closest_points import AABBTree, SurfacePoints, SurfaceWalk
from shapecorr.geometry.repair.cleaning import SEAM_WIDTH, normalized
from shapecorr.geometry.repair.welding import weld
from shapecorr.shape import Shape


def seamless(shape: Shape) -> IntArray:
    """(n,), one vertex for all those that a file splits along a seam."""
    return weld(normalized(shape.vertices)[0], shape.faces, SEAM_WIDTH)


def closest_map(start: Shape, end: Shape, matched: BoolArray) -> Correspondence:
    """Of a shape whose `matched` (n,) vertices lie on the mesh `end`."""
    places = AABBTree(end.vertices, end.faces)(np.where(matched[:, None], start.vertices, np.nan))
    return replace(
        of_vertex_map(np.where(matched, places.nearest_corners(end.faces), -1)),
        points=np.where(matched[:, None], places.interpolate(end.vertices, end.faces), np.nan),
        faces=places.faces,
        barycentric=places.weights,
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
        self._near = self.end_faces[mapping.faces, mapping.barycentric.argmax(axis=1)]

    def __call__(self, places: SurfacePoints) -> SurfacePoints:
        """Blend the corners' places in space, and walk over `end` to below that point.

        Blending their UVs instead would smear wherever a seam runs between them.
        """
        corners = self.start.faces[places.faces]
        weights = places.weights * self._landed[corners]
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
            first = SurfacePoints(found.faces[again], found.weights[again])
            closer = self._gaps(second, goals[again]) < self._gaps(first, goals[again])
            found.faces[again[closer]] = second.faces[closer]
            found.weights[again[closer]] = second.weights[closer]

        result = SurfacePoints(np.full(len(shares), -1), np.zeros_like(places.weights))
        result.faces[rows], result.weights[rows] = found
        return result

    def points(self, places: SurfacePoints) -> FloatArray:
        """(q, 3), the positions of places on `end`."""
        return places.interpolate(self.end.vertices, self.end.faces)

    def _walk(self, goals: FloatArray, vertices: IntArray) -> SurfacePoints:
        return self._over_end(goals, self._near[vertices])

    def _gaps(self, places: SurfacePoints, goals: FloatArray) -> FloatArray:
        return np.linalg.norm(self.points(places) - goals, axis=1)


def scale_of(mapping: Correspondence, source: Shape) -> float:
    """Roughly, the length on the target for each length on the source."""
    landed = np.isfinite(mapping.points + source.vertices).all(axis=1)
    if not landed.any():
        return np.nan
    before, after = (end[landed].var(axis=0).sum() for end in (source.vertices, mapping.points))
    return float(np.sqrt(after / before)) if before * after > 0 else np.nan

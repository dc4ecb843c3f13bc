"""Distances along a target's surface, in the unit that errors are reported in."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.evaluation.bridges import bridges
from shapecorr.evaluation.metric import ErrorMetric
from shapecorr.evaluation.straightening import Straightener
from shapecorr.geometry.geodesics import distances_between, distances_from
from shapecorr.geometry.graph import components, link
from shapecorr.geometry.repair.cleaning import SEAM_WIDTH
from shapecorr.geometry.repair.parts import CRUMB
from shapecorr.geometry.repair.welding import proper_faces, weld
from shapecorr.geometry.triangles import face_areas, halfedges
from shapecorr.shape import Shape

DIAMETER_SOURCES = 16  # farthest points reach every extremity of a body well before this


class GeodesicError:
    """On one mesh. Seams are welded, and separate parts are joined at their nearest points.

    Attributes:
        scale: from the mesh's unit to that of errors.
    """

    def __init__(self, shape: Shape, metric: ErrorMetric | None = None) -> None:
        metric = metric or ErrorMetric()
        self._finite = np.abs(shape.vertices).max(axis=1) < 1e50
        self._points = points = np.where(self._finite[:, None], shape.vertices, 0)
        faces = shape.faces[self._finite[shape.faces].all(axis=1)]
        faces = faces[proper_faces(faces)]
        size = np.sqrt(face_areas(points, faces).sum())
        if not size > 0:
            raise InputError(
                f"{shape.name}: has no surface to measure errors on, so it can only be a source. "
                "Match to a mesh, with --protocol to-reference and --reference, or use "
                "--distance euclidean with --whole-area or --unit."
            )
        self._leader = weld(points, faces, SEAM_WIDTH * size)
        faces = self._leader[faces]
        faces = faces[proper_faces(faces)]
        self._part = components(len(points), halfedges(faces))
        used = np.unique(self._leader[self._finite])
        links = used[bridges(points[used], self._part[used])]
        self._graph = link(points, np.vstack([halfedges(faces), links]))
        straight = metric.distance == "straightened"
        self._straightener = Straightener(points, faces, shape.name) if straight else None

        areas = face_areas(points, faces)
        if metric.fixed_scale:
            self.scale = metric.fixed_scale
        elif metric.normalize == "diameter":
            part_areas = np.bincount(self._part[faces[:, 0]], areas, len(points))
            solid = np.flatnonzero(part_areas[self._part] >= CRUMB * part_areas.max())
            self.scale = 100 / self._diameter(solid)
        else:
            self.scale = 100 / np.sqrt(areas.sum())

    def between(self, starts: IntArray, ends: IntArray) -> FloatArray:
        """(p,), from each start vertex to its own end; infinite if either has no position."""
        known = self._finite[starts] & self._finite[ends]
        distances = np.full(len(starts), np.inf)
        distances[known] = self._lengths(self._leader[starts[known]], self._leader[ends[known]])
        return distances * self.scale

    def _lengths(self, starts: IntArray, ends: IntArray) -> FloatArray:
        lengths = distances_between(self._graph, self._points, starts, ends)
        if self._straightener:
            on_surface = (lengths > 0) & (self._part[starts] == self._part[ends])
            lengths[on_surface] = self._straightener.lengths(starts[on_surface], ends[on_surface])
        return lengths

    def _diameter(self, among: IntArray) -> float:
        """The longest of the shortest paths that leave a few farthest points."""
        nearest, longest = np.full(len(among), np.inf), []
        for _ in range(DIAMETER_SOURCES):
            start = among[nearest.argmax()]
            distances = distances_from(self._graph, np.array([start]))[0, among]
            longest.append((start, among[distances.argmax()]))
            nearest = np.minimum(nearest, distances)
        return float(self._lengths(*np.transpose(longest)).max())

"""Closest points on all parts of a file, with the hidden and loose ones that cleaning set aside."""

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.closest_points import AABBTree, SurfacePoints, barycentric_coordinates
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.geometry.threads import cached_property
from shapecorr.geometry.triangles import area_vectors, norms, sum_by, unit_vectors
from shapecorr.matching.prepared import SPACING
from shapecorr.matching.upsampling import Places

WIDEST_GAP = 2.1  # in spacings; one place in a million is farther from random points


class AllParts:
    """Positions are in the frame of the cleaned surface."""

    def __init__(self, cleaned: Cleaned) -> None:
        self.cleaned, self.faces = cleaned, cleaned.shape.faces

    def vertex_normals(self) -> FloatArray:
        """(n, 3), zero on a point cloud."""
        sums = sum_by(
            self.faces.ravel(), self._area_vectors.repeat(3, 0), len(self.cleaned.vertices)
        )
        return sums / (norms(sums)[:, None] + 1e-30)

    def tangent_planes(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """A quick `project`: the nearest points of the cleaned surface, and their normals."""
        surface, nearest = self.cleaned.surface, self.cleaned.tree.query(points)[1]
        return surface.points[nearest], surface.normals[nearest]

    def project(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The closest points, and the normals there."""
        if not len(self.faces):
            return self.tangent_planes(points)
        found = self._closest(points)
        return self._positions(found), unit_vectors(self._area_vectors[found.faces])

    def places(self, points: FloatArray, normals: FloatArray, slack: float) -> Places:
        """The closest points. A wall thinner than `slack` is met on the side that faces alike."""
        cleaned = self.cleaned
        if not len(self.faces):
            return self._on_discs(points, slack)
        found = self._closest(points)
        rows = np.flatnonzero(np.vecdot(self._area_vectors[found.faces], normals) < 0)
        faces = self._closest(points[rows] + slack * normals[rows]).faces
        weights = barycentric_coordinates(cleaned.vertices[self.faces[faces]], points[rows])
        better = norms(self._positions(SurfacePoints(faces, weights)) - points[rows]) < slack
        better &= np.vecdot(self._area_vectors[faces], normals[rows]) > 0
        found.faces[rows[better]], found.weights[rows[better]] = faces[better], weights[better]
        positions = found.interpolate(cleaned.shape.vertices, self.faces)
        return Places(found.nearest_corners(self.faces), positions, *found)

    def reach(self, vertices: IntArray) -> FloatArray | float:
        """How far from these vertices of a cloud its surface may lie. A mesh has no such gaps."""
        if len(self.faces):
            return 0.0
        return WIDEST_GAP * self._spacings(self.cleaned.point_of_vertex[vertices])

    def _on_discs(self, points: FloatArray, slack: float) -> Places:
        """Each point of a cloud stands for a small disc, whose faces lie `slack` from it."""
        cleaned, surface, rows = self.cleaned, self.cleaned.surface, self._no_strays()
        vertices = rows[KDTree(cleaned.vertices[rows], balanced_tree=False).query(points)[1]]
        centers = cleaned.vertices[vertices]
        near, offsets = cleaned.tree.query(centers)[1], points - centers
        heights = np.vecdot(offsets, normals := surface.normals[near])[:, None]
        offsets -= heights * normals
        offsets /= np.maximum(1, norms(offsets) / self._spacings(near))[:, None]
        places = cleaned.outward(centers + offsets + heights.clip(-slack, slack) * normals)
        return Places(vertices, places, np.full(len(points), -1), np.zeros_like(points))

    def _spacings(self, points: IntArray) -> FloatArray:
        """Of a cloud's own vertices, at these points of its cleaned surface."""
        surface, count = self.cleaned.surface, len(self.cleaned.vertices)
        areas = np.maximum(surface.areas[points], np.median(surface.areas))
        return np.sqrt(areas * max(1, len(surface) / count))

    def _no_strays(self) -> IntArray:
        """The vertices of a cloud that lie on its cleaned surface, or in a patch of their own."""
        cleaned = self.cleaned
        rows = np.flatnonzero((np.abs(cleaned.vertices) < 1e9).all(axis=1))
        points, own = cleaned.vertices[rows], cleaned.point_of_vertex[rows]
        aside = norms(points - cleaned.surface.points[own]) > SPACING
        aside[aside] = KDTree(points[aside]).query(points[aside], [3])[0][:, 0] > SPACING
        return rows[~aside]

    def _positions(self, found: SurfacePoints) -> FloatArray:
        return found.interpolate(self.cleaned.vertices, self.faces)

    @cached_property
    def _area_vectors(self) -> FloatArray:
        """(m, 3), outward if the file is wound one way throughout."""
        cleaned = self.cleaned
        with np.errstate(invalid="ignore", over="ignore"):
            vectors = np.nan_to_num(area_vectors(cleaned.vertices, self.faces), posinf=0, neginf=0)
        outward = area_vectors(cleaned.surface.points, cleaned.surface.faces)
        return vectors * np.copysign(1, np.vdot(vectors[cleaned.face_origin], outward))

    @cached_property
    def _closest(self) -> AABBTree:
        ignored = self.cleaned.shape.ignored[:, None]
        return AABBTree(np.where(ignored, np.nan, self.cleaned.vertices), self.faces)

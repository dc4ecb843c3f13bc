"""Tie a few points to a shape as it is in its file: welded or not, with NaN vertices or not."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.closest_points import barycentric_coordinates
from shapecorr.shape import Shape


class Anchors(NamedTuple):
    """Each point as a weighted mean of three vertices."""

    points: FloatArray  # (p, 3), NaN for one that is missing
    faces: IntArray  # (p,), -1 for one that is missing, and on a point cloud
    corners: IntArray  # (p, 3)
    weights: FloatArray  # (p, 3)


class Projector:
    """Finds the closest point of a mesh, or of the triangle of a cloud's three nearest points."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        usable = np.all(np.abs(shape.vertices) < 1e100, axis=1)
        if len(shape.faces):
            self.elements = np.flatnonzero(usable[shape.faces].all(axis=1))
            triangles = shape.vertices[shape.faces[self.elements]]
        else:
            self.elements = np.flatnonzero(usable)
            triangles = shape.vertices[self.elements, None]
        self.tree = KDTree(triangles.mean(axis=1), balanced_tree=False)
        self.radii = np.linalg.norm(triangles - self.tree.data[:, None], axis=2).max(axis=1)
        self.largest_radius = self.radii.max()

    def __call__(self, queries: FloatArray) -> Anchors:
        count = len(queries)
        points, faces = np.full((count, 3), np.nan), np.full(count, -1)
        corners, weights = np.zeros((count, 3), np.int64), np.zeros((count, 3))
        for index in np.flatnonzero(np.isfinite(queries).all(axis=1)):
            query = queries[index]
            candidates, triples = self._candidates(query)
            triangles = self.shape.vertices[triples]
            shares = barycentric_coordinates(triangles, np.tile(query, (len(triples), 1)))
            closest = np.einsum("tc,tci->ti", shares, triangles)
            best = np.linalg.norm(closest - query, axis=1).argmin()
            points[index], faces[index] = closest[best], candidates[best]
            corners[index], weights[index] = triples[best], shares[best]
        return Anchors(points, faces, corners, weights)

    def _candidates(self, query: FloatArray) -> tuple[IntArray, IntArray]:
        """The faces (t,) that may hold the closest point, and their corners (t, 3)."""
        if not len(self.shape.faces):
            return np.array([-1]), self.elements[self.tree.query(query[None], 3)[1]]
        # The nearest centroid is a point of the surface, so the closest is no farther.
        bound = 1.000001 * self.tree.query(query)[0]
        near = np.array(self.tree.query_ball_point(query, bound + self.largest_radius))
        within = np.linalg.norm(self.tree.data[near] - query, axis=1) - self.radii[near] <= bound
        faces = self.elements[near[within]]
        return faces, self.shape.faces[faces]

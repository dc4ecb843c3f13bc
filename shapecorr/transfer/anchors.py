"""Tie a few points to a shape as it is in its file: welded or not, with NaN vertices or not."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.closest_points import AABBTree, barycentric_coordinates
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
        self.shape, self.usable = shape, np.flatnonzero((np.abs(shape.vertices) < 1e100).all(1))
        vertices, faces = shape.vertices, shape.faces
        self.tree = AABBTree(vertices, faces) if len(faces) else KDTree(vertices[self.usable])

    def __call__(self, queries: FloatArray) -> Anchors:
        present = np.isfinite(queries.sum(axis=1))
        queries = np.where(present[:, None], queries, 0)
        if isinstance(self.tree, AABBTree):
            faces, weights = self.tree(queries)
            corners = self.shape.faces[faces]
        else:
            faces, corners = np.full(len(queries), -1), self.usable[self.tree.query(queries, 3)[1]]
            weights = barycentric_coordinates(self.shape.vertices[corners], queries)
        points = np.einsum("pc,pci->pi", weights, self.shape.vertices[corners])
        points[~present], faces[~present], weights[~present] = np.nan, -1, 0
        return Anchors(points, faces, corners, weights)

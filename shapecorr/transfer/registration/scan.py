"""The scan as the fit sees it: the place on it for any oriented point, and where it ends."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.repair.cleaning import CLOUD_POINTS, Cleaned
from shapecorr.geometry.repair.point_cloud import NEIGHBORS, thinned
from shapecorr.geometry.triangles import boundary_vertices, norms, unit_vectors
from shapecorr.matching.prepared import NORMAL_WEIGHT

MOST_CLOUD_POINTS = 100_000
# The centroid of a disc's points is the middle, and of a half disc's 0.42 radii away from it.
NEAR_BOUNDARY, PAST_BOUNDARY = 0.25, 0.5


class Projections(NamedTuple):
    """The places on the scan that lie under some points."""

    points: FloatArray  # (q, 3)
    normals: FloatArray  # (q, 3)
    past_boundary: BoolArray  # (q,), the point lies over a hole, or beyond the scan's edge
    near_boundary: BoolArray  # (q,), or may do so: the edge of a cloud is vague


class MeshScan:
    """A cleaned scan, with each axis multiplied by its entry of `factors`."""

    def __init__(self, cleaned: Cleaned, factors: FloatArray) -> None:
        self.walk, self.faces, self.factors = cleaned.walk, cleaned.surface.faces, factors
        points, normals = cleaned.surface.points, cleaned.surface.normals
        oriented = np.hstack([points * factors, NORMAL_WEIGHT * normals * np.sign(factors)])
        self.tree = KDTree(oriented, balanced_tree=False)
        self.values = np.column_stack([oriented, ~boundary_vertices(self.faces, len(points))])

    def project(self, points: FloatArray, normals: FloatArray) -> Projections:
        """On a nearby sheet that faces the same way, even where another sheet is nearer."""
        near = self.tree.query(np.hstack([points, NORMAL_WEIGHT * normals]))[1]
        found = self.walk(points / self.factors, near).interpolate(self.values, self.faces)
        outside = np.isclose(found[:, -1], 0)
        return Projections(found[:, :3], unit_vectors(found[:, 3:-1]), outside, outside)


class CloudScan:
    """Each point stands for a small disc. Cleaning thins a dense cloud, so this goes back to it."""

    def __init__(self, cleaned: Cleaned, factors: FloatArray) -> None:
        points = cleaned.surface.points
        if len(cleaned.vertices) > CLOUD_POINTS.stop:
            points = thinned(cleaned.vertices[cleaned.point_of_vertex >= 0], MOST_CLOUD_POINTS)
        self.points = points * factors
        self.tree = KDTree(self.points)
        around = self.points[self.tree.query(self.points, NEIGHBORS)[1]]
        around -= around.mean(axis=1, keepdims=True)
        self.normals = np.linalg.eigh(around.mT @ around)[1][:, :, 0]

    def project(self, points: FloatArray, normals: FloatArray) -> Projections:
        nearest = self.tree.query(points)[1]
        axes = self.normals[nearest]
        closest = _on_planes(points, self.points[nearest], axes)
        gaps, around = self.tree.query(closest, 2 * NEIGHBORS)
        centroids = _on_planes(self.points[around].mean(axis=1), closest, axes)
        lopsided = norms(centroids - closest) / gaps[:, -1]
        axes *= np.sign(np.vecdot(axes, normals))[:, None]
        return Projections(closest, axes, lopsided > PAST_BOUNDARY, lopsided > NEAR_BOUNDARY)


Scan = MeshScan | CloudScan


def _on_planes(points: FloatArray, origins: FloatArray, normals: FloatArray) -> FloatArray:
    return points - np.vecdot(points - origins, normals)[:, None] * normals

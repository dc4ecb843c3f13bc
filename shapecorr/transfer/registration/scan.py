"""The scan as the fit sees it: the place on it for any oriented point, and where it ends."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.repair.cleaning import CLOUD_POINTS, Cleaned
from shapecorr.geometry.repair.neighborhoods import NEIGHBORS
from shapecorr.geometry.repair.point_cloud import thinned
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import boundary_vertices, norms, unit_vectors
from shapecorr.matching.prepared import NORMAL_WEIGHT

SAMPLES, MOST_POINTS = 12_000, 100_000  # that pull on the template; of a cloud
# The centroid of a disc's points is the middle, and of a half disc's 0.42 radii away from it.
NEAR_BOUNDARY, PAST_BOUNDARY = 0.25, 0.5


class Projections(NamedTuple):
    """The places on the scan that lie under some points."""

    points: FloatArray  # (q, 3)
    normals: FloatArray  # (q, 3)
    past_boundary: BoolArray  # (q,), the point lies over a hole, or beyond the scan's edge
    near_boundary: BoolArray  # (q,), or may do so: the edge of a cloud is vague


class Scan:
    """A cleaned scan, with each axis multiplied by its entry of `factors`."""

    def __init__(self, cleaned: Cleaned, factors: FloatArray) -> None:
        self.cleaned, self.factors, surface = cleaned, factors, cleaned.surface
        points, normals = surface.points * factors, surface.normals * np.sign(factors)
        whole = Surface(points, normals, surface.areas * factors[0] ** 2, surface.graph)
        self.samples = whole.coarsened(surface.sample(SAMPLES)) if len(whole) > SAMPLES else whole
        if len(surface.faces):
            self.tree = KDTree(oriented(points, normals))
            self.inner = ~boundary_vertices(surface.faces, len(surface))
            return
        if len(cleaned.vertices) > CLOUD_POINTS.stop:  # then cleaning has thinned it too much
            points = factors * thinned(cleaned.vertices[cleaned.point_of_vertex >= 0], MOST_POINTS)
        self.tree = KDTree(points)

    def project(self, points: FloatArray, normals: FloatArray) -> Projections:
        """On a nearby sheet that faces the same way, even where another sheet is nearer."""
        if len(faces := self.cleaned.surface.faces) == 0:
            return self._onto_cloud(points, normals)
        near = self.tree.query(oriented(points, normals))[1]
        under = self.cleaned.walk(points / self.factors, near)
        closest, axes = np.hsplit(under.interpolate(self.tree.data, faces), 2)
        outside = (under.weights * self.inner[faces[under.faces]]).sum(axis=1) < 1e-8
        return Projections(closest, unit_vectors(axes), outside, outside)

    def _onto_cloud(self, points: FloatArray, normals: FloatArray) -> Projections:
        """Each of its points stands for a small disc."""
        cloud = self.tree.data
        nearest = cloud[self.tree.query(points)[1]]
        around = cloud[self.tree.query(nearest, NEIGHBORS)[1]]
        around -= around.mean(axis=1, keepdims=True)
        axes = np.linalg.eigh(around.mT @ around)[1][:, :, 0]
        closest = _on_planes(points, nearest, axes)
        gaps, wider = self.tree.query(closest, 2 * NEIGHBORS)
        centroids = _on_planes(cloud[wider].mean(axis=1), closest, axes)
        lopsided = norms(centroids - closest) / gaps[:, -1]
        axes *= np.sign(np.vecdot(axes, normals))[:, None]
        return Projections(closest, axes, lopsided > PAST_BOUNDARY, lopsided > NEAR_BOUNDARY)


def oriented(points: FloatArray, normals: FloatArray) -> FloatArray:
    return np.hstack([points, NORMAL_WEIGHT * normals])


def _on_planes(points: FloatArray, origins: FloatArray, normals: FloatArray) -> FloatArray:
    return points - np.vecdot(points - origins, normals)[:, None] * normals

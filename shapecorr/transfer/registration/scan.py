"""The scan as the fit sees it: the place on it for any oriented point, and where it ends."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.closest_points import SurfaceWalk
from shapecorr.geometry.repair.cleaning import CLOUD_POINTS, Cleaned
from shapecorr.geometry.repair.point_cloud import NEIGHBORS, thinned
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import boundary_vertices, unit_vectors

SAMPLES = 12_000
NORMAL_WEIGHT = 0.02  # a point of the scan that faces the other way counts as twice this far off
ARRIVED = 0.005
MOST_CLOUD_POINTS = 100_000
THICKEST = 0.15  # the variance across a disc of points, over the least along it
# The centroid of a disc's points is the middle, and of a half disc's 0.42 radii away from it.
NEAR_BOUNDARY, AT_BOUNDARY, PAST_BOUNDARY = 0.25, 0.45, 0.55


class Projections(NamedTuple):
    """The places on the scan that lie under some points."""

    points: FloatArray  # (q, 3)
    normals: FloatArray  # (q, 3); zero where a cloud is too sparse to have one
    on_boundary: BoolArray  # (q,), the point lies over a hole or past the scan's edge
    maybe_on_boundary: BoolArray  # (q,), with no allowance for the unevenness of a cloud


class Scan:
    """A cleaned scan, divided by `size`."""

    def __init__(self, cleaned: Cleaned, size: float) -> None:
        surface = cleaned.surface
        samples = surface.coarsened(surface.sample(SAMPLES)) if len(surface) > SAMPLES else surface
        self.points, self.normals = samples.points / size, samples.normals
        self.areas = samples.areas / size**2
        self._samples = KDTree(oriented(self.points, self.normals))
        self._detail = _Mesh(surface, size) if len(surface.faces) else _Cloud(cleaned, size)

    def project(self, points: FloatArray, normals: FloatArray) -> Projections:
        """On a nearby sheet that faces the same way, even where another sheet is nearer."""
        samples = self._samples.query(oriented(points, normals))[1]
        landed = _on_planes(points, self.points[samples], self.normals[samples])
        # The samples are too sparse to show a finger, so a point that has arrived goes by itself.
        arrived = self._detail.tree.query(points, [1], distance_upper_bound=ARRIVED)[0] < np.inf
        sides = np.where(arrived, normals, self.normals[samples])
        return self._detail.project(points, np.where(arrived, points, landed), sides)

    def on_boundary(self, points: FloatArray) -> BoolArray:
        """(q,), for points that lie on the scan."""
        return self._detail.on_boundary(points)


class _Mesh:
    def __init__(self, surface: Surface, size: float) -> None:
        self.points, self.normals = surface.points / size, surface.normals
        self.faces = surface.faces
        self.tree, self.walk = KDTree(self.points), SurfaceWalk(self.points, self.faces)
        self.inner = 1.0 - boundary_vertices(self.faces, len(surface))

    def project(self, points: FloatArray, landed: FloatArray, sides: FloatArray) -> Projections:
        nearest = self.tree.query(landed, 6)[1]
        same_side = np.einsum("qki,qi->qk", self.normals[nearest], sides) >= 0
        found = self.walk(points, nearest[np.arange(len(points)), same_side.argmax(axis=1)])
        normals = unit_vectors(found.interpolate(self.normals, self.faces))
        outside = found.interpolate(self.inner[:, None], self.faces)[:, 0] < 1e-6
        return Projections(found.interpolate(self.points, self.faces), normals, outside, outside)

    def on_boundary(self, points: FloatArray) -> BoolArray:
        return self.project(points, points, np.zeros_like(points)).on_boundary


class _Cloud:
    """Each point stands for a small disc. Cleaning thins a dense cloud, so this goes back to it."""

    def __init__(self, cleaned: Cleaned, size: float) -> None:
        points = cleaned.surface.points
        if len(cleaned.vertices) > CLOUD_POINTS.stop:
            points = thinned(cleaned.vertices[cleaned.point_of_vertex >= 0], MOST_CLOUD_POINTS)
        self.points = points / size
        self.tree = KDTree(self.points)
        around = self.points[self.tree.query(self.points, NEIGHBORS)[1]]
        around -= around.mean(axis=1, keepdims=True)
        variances, axes = np.linalg.eigh(around.transpose(0, 2, 1) @ around)
        self.normals = axes[:, :, 0]
        # Points from both sides of a finger make no disc. In a noisy cloud, every disc is thick.
        thickness = variances[:, 0] / variances[:, 1].clip(1e-300)
        self.flat = thickness < max(THICKEST, 2 * np.median(thickness))

    def project(self, points: FloatArray, landed: FloatArray, sides: FloatArray) -> Projections:
        nearest = self.tree.query(landed)[1]
        normals = self.normals[nearest]
        normals *= np.where((normals * sides).sum(axis=1, keepdims=True) < 0, -1, 1)
        closest = _on_planes(points, self.points[nearest], normals)
        normals, lopsided = normals * self.flat[nearest, None], self._lopsidedness(closest)
        return Projections(closest, normals, lopsided > PAST_BOUNDARY, lopsided > AT_BOUNDARY)

    def on_boundary(self, points: FloatArray) -> BoolArray:
        return self._lopsidedness(points) > NEAR_BOUNDARY

    def _lopsidedness(self, points: FloatArray) -> FloatArray:
        """(q,), how far to one side of each point its neighbours lie, in their radii."""
        gaps, nearest = self.tree.query(points, 2 * NEIGHBORS)
        centroids = _on_planes(
            self.points[nearest].mean(axis=1), points, self.normals[nearest[:, 0]]
        )
        return np.linalg.norm(centroids - points, axis=1) / gaps[:, -1]


def oriented(points: FloatArray, normals: FloatArray) -> FloatArray:
    return np.hstack([points, NORMAL_WEIGHT * normals])


def _on_planes(points: FloatArray, origins: FloatArray, normals: FloatArray) -> FloatArray:
    return points - ((points - origins) * normals).sum(axis=1, keepdims=True) * normals

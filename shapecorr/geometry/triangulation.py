"""Triangles for surfaces that have none: a point cloud, or an even sample of a mesh."""

from dataclasses import replace

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.geometry.geodesics import Sampling
from shapecorr.geometry.polar import log_maps
from shapecorr.geometry.repair.welding import distinct_rows
from shapecorr.geometry.surface import Surface

NEIGHBORS = 12
# In degrees. Gabriel's graph drops an edge that a third point sees under 90; with a little more,
# fans are close to Delaunay's.
BLOCKED, WIDEST_CORNER = 110, 150


def triangulated(surface: Surface) -> Surface:
    """A mesh as it is. A cloud gets a fan of triangles in each point's tangent plane.

    Neighbouring fans may overlap, as in the point cloud Laplacian of Sharp and Crane (2020).
    """
    if len(surface.faces):
        return surface
    neighbors, chart = log_maps(surface, 1 + NEIGHBORS)
    neighbors, chart = neighbors[:, 1:], chart[:, 1:]
    thirds, ends = chart[:, None], chart[:, :, None]
    blocked = np.abs(np.angle(thirds * (thirds - ends).conj() + 1e-30)) > np.radians(BLOCKED)
    angles = np.where(blocked.any(axis=2), np.inf, np.angle(chart))
    order = np.argsort(angles, axis=1)
    angles, neighbors = np.sort(angles, axis=1), np.take_along_axis(neighbors, order, 1)

    hubs, first = np.nonzero(linked := np.isfinite(angles))
    second = (first + 1) % linked.sum(axis=1)[hubs]
    corners = (angles[hubs, second] - angles[hubs, first]) % (2 * np.pi)
    faces = np.column_stack([hubs, neighbors[hubs, first], neighbors[hubs, second]])
    return replace(surface, faces=_proper(faces[corners < np.radians(WIDEST_CORNER)]))


def resampled(mesh: Surface, sampling: Sampling) -> Surface:
    """The samples, with a triangle wherever three cells meet: the dual of their Voronoi diagram."""
    return replace(mesh.coarsened(sampling), faces=_proper(sampling.cell[mesh.faces]))


def _proper(faces: IntArray) -> IntArray:
    a, b, c = faces.T
    faces = faces[(a != b) & (b != c) & (c != a)]
    return faces[np.sort(distinct_rows(np.sort(faces, axis=1))[0])]

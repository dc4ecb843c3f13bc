"""Closest points on triangles, and the labels that they carry over to another mesh."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry import closest_points
from tools.bodies.mesh import Mesh, unit

# Faces tried for each vertex, nearest centre first: two rings' worth.
CANDIDATES = 12


class Anchors(NamedTuple):
    """Points on a mesh, in a form that follows it when it moves."""

    corners: IntArray  # (k, 3), the vertices of each point's face
    weights: FloatArray  # (k, 3), barycentric

    def positions(self, mesh: Mesh) -> FloatArray:
        return self.interpolate(mesh.vertices)

    def interpolate(self, values: FloatArray) -> FloatArray:
        """(k, d), from (n, d) values at the mesh's vertices."""
        return np.einsum("kc,kci->ki", self.weights, values[self.corners])

    def nearest_vertices(self, mesh: Mesh) -> IntArray:
        offsets = mesh.vertices[self.corners] - self.positions(mesh)[:, None]
        return np.choose(np.vecdot(offsets, offsets).argmin(axis=1), self.corners.T)


def anchor(mesh: Mesh, original: Mesh) -> tuple[Anchors, FloatArray]:
    """For each vertex, the nearest point of the original that faces its way, and the distance.

    Where no face nearby does, the anchor is just the nearest point and the distance is infinite.
    """
    triangles = original.vertices[original.faces]
    tree = KDTree(triangles.mean(axis=1), balanced_tree=False)
    _, candidates = tree.query(mesh.vertices, CANDIDATES)
    agreeing = np.einsum("kci,ki->kc", unit(original.vector_areas)[candidates], mesh.normals) > 0
    found = agreeing.any(axis=1)
    eligible = agreeing | ~found[:, None]
    faces, weights, distances = _closest(mesh.vertices, triangles, candidates, eligible)
    return Anchors(original.faces[faces], weights), np.where(found, distances, np.inf)


@njit(cache=True)
def _closest(
    points: FloatArray, triangles: FloatArray, candidates: IntArray, eligible: BoolArray
) -> tuple[IntArray, FloatArray, FloatArray]:
    faces, weights = np.zeros(len(points), np.int64), np.zeros((len(points), 3))
    least = np.full(len(points), np.inf)
    for index, (x, y, z) in enumerate(points):
        for rank, face in enumerate(candidates[index]):
            if eligible[index, rank]:
                squared, u, v = closest_on_triangle(x, y, z, triangles[face])
                if squared < least[index]:
                    least[index], faces[index], weights[index] = squared, face, (1 - u - v, u, v)
    return faces, weights, np.sqrt(least)


@njit(cache=True, inline="always")
def closest_on_triangle(
    x: float, y: float, z: float, triangle: FloatArray
) -> tuple[float, float, float]:
    """The squared distance to triangle abc, and u, v of the nearest a + u (b - a) + v (c - a)."""
    bb = bc = cc = pb = pc = pp = 0.0
    for axis, coordinate in enumerate((x, y, z)):
        a = triangle[0, axis]
        b, c, p = triangle[1, axis] - a, triangle[2, axis] - a, coordinate - a
        bb, bc, cc = bb + b * b, bc + b * c, cc + c * c
        pb, pc, pp = pb + p * b, pc + p * c, pp + p * p
    squared, u, v = closest_points.closest_on_triangle(bb, bc, cc, pb, pc, pp)
    return max(squared, 0.0), u, v

"""A character's surface as artists build it: open, in layers, and in many shells."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.correspondence.surface_map import seamless
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.graph import Graph, components, link
from shapecorr.geometry.repair.cleaning import normalized
from shapecorr.geometry.repair.parts import hidden_faces
from shapecorr.geometry.repair.winding import inward_faces
from shapecorr.geometry.triangles import (
    area_vectors,
    corner_matrix,
    face_areas,
    halfedges,
    unit_vectors,
    vertex_areas,
    vertex_normals,
)
from shapecorr.geometry.visibility import spiral_directions
from shapecorr.shape import Shape

RAYS = spiral_directions(48)
ENCLOSED = 0.85  # of the rays from a point inside meet the surface; the rest leave by its holes


class Samples(NamedTuple):
    blend: sparse.csr_array  # (q, n), from values at the vertices
    points: FloatArray  # (q, 3)
    normals: FloatArray  # (q, 3)
    areas: FloatArray  # (q,), what each stands for


class Skin:
    """Its `faces` join the `leader` of each vertex, so that seams are shut."""

    def __init__(self, shape: Shape) -> None:
        _, usable, origin, _ = normalized(shape.vertices)
        self.shape, self.leader = shape, seamless(shape)
        self.vertices = np.where(usable[:, None], shape.vertices, origin)
        faces = self.leader[shape.faces[usable[shape.faces].all(axis=1)]]
        self.faces = faces[face_areas(self.vertices, faces) > 0]
        self.areas = vertex_areas(self.vertices, self.faces)  # (n,), zero but for leaders
        self.size = float(np.sqrt(self.areas.sum()))

    @cached_property
    def graph(self) -> Graph:
        return link(self.vertices, halfedges(self.faces))

    @cached_property
    def shells(self) -> IntArray:
        """(n,), the connected piece that each vertex is in."""
        return components(len(self.leader), self.graph.edges)[self.leader]

    @cached_property
    def tree(self) -> AABBTree:
        return AABBTree(self.vertices, self.faces)

    @cached_property
    def normals(self) -> FloatArray:
        """(n, 3), outward."""
        return vertex_normals(self.vertices, self._outward)[self.leader]

    @cached_property
    def outer(self) -> IntArray:
        """(k, 3), the faces that can be seen, wound outward."""
        hidden = hidden_faces(self._unit, self.faces, self.shells)
        return self._outward if hidden.all() else self._outward[~hidden]

    def samples(self, count: int, density: FloatArray) -> Samples:
        """Of the outer faces, in proportion to `density` (n,)."""
        density = density[self.outer].mean(axis=1)
        totals = np.cumsum(face_areas(self.vertices, self.outer) * density)
        chosen = np.searchsorted(totals, totals[-1] * (np.arange(count) + 0.5) / count)
        faces, shares = self.outer[chosen], np.random.default_rng(0).dirichlet([1, 1, 1], count)
        blend = corner_matrix(faces, shares, len(self.vertices))
        normals = unit_vectors(area_vectors(self.vertices, faces))
        return Samples(blend, blend @ self.vertices, normals, totals[-1] / count / density[chosen])

    def closest(self, points: FloatArray) -> FloatArray:
        return self.tree(points).interpolate(self.vertices, self.faces)

    def holds(self, points: FloatArray) -> BoolArray:
        """(q,), whether they are inside. This asks nothing of the faces' winding."""
        lengths = self.tree.cast(points.repeat(len(RAYS), 0), np.tile(RAYS, (len(points), 1)))
        return np.isfinite(lengths).reshape(-1, len(RAYS)).mean(axis=1) >= ENCLOSED

    @cached_property
    def _unit(self) -> FloatArray:
        """The vertices at unit area. Those in no face could lie anywhere."""
        offsets = self.vertices - self.vertices[self.faces[0, 0]]
        return offsets * (self.areas[:, None] > 0) / self.size

    @cached_property
    def _outward(self) -> IntArray:
        inward = inward_faces(self._unit, self.faces)
        return np.where(inward[:, None], self.faces[:, ::-1], self.faces)

"""A closed triangle mesh, with the few operators that the generator needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from shapecorr.arrays import FloatArray, IntArray

# Taubin's pair of steps: the second, slightly larger and backwards, undoes the first's shrinkage.
TAUBIN_STEPS = (0.5, -0.53)


def unit(vectors: FloatArray) -> FloatArray:
    """The vectors along the last axis at length one; zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def half_edges(faces: IntArray) -> tuple[IntArray, IntArray]:
    """The (3m,) tails and (3m,) heads of the triangles' sides."""
    return faces.ravel(), np.roll(faces, -1, axis=1).ravel()


@dataclass(frozen=True)
class Mesh:
    vertices: FloatArray  # (n, 3)
    faces: IntArray  # (m, 3), counter-clockwise seen from outside

    @cached_property
    def vector_areas(self) -> FloatArray:
        """(m, 3): each face's normal times its area."""
        first, second, third = self.vertices[self.faces.T]
        return np.cross(second - first, third - first) / 2

    @cached_property
    def face_areas(self) -> FloatArray:
        return np.linalg.norm(self.vector_areas, axis=1)

    @cached_property
    def size(self) -> float:
        """The square root of the area: about 1.3 m for an adult."""
        return float(np.sqrt(self.face_areas.sum()))

    @cached_property
    def normals(self) -> FloatArray:
        """(n, 3), at the vertices."""
        corners, count = self.faces.ravel(), len(self.vertices)
        sums = [np.bincount(corners, axis.repeat(3), count) for axis in self.vector_areas.T]
        return unit(np.column_stack(sums))

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """(n, n): how many half-edges lead from one vertex to another."""
        shape = (len(self.vertices),) * 2
        return sparse.csr_array((np.ones(self.faces.size), half_edges(self.faces)), shape=shape)

    def is_watertight(self) -> bool:
        """Whether every edge lies between exactly two faces that are wound alike."""
        return self.adjacency.max() == 1 and (self.adjacency != self.adjacency.T).nnz == 0

    def diffuse(self, values: FloatArray, steps: tuple[float, ...]) -> FloatArray:
        """Move (n, k) values, at each step, by that share of the way to their neighbours' mean."""
        valences = self.adjacency.sum(axis=1)[:, None]
        for step in steps:
            values = (1 - step) * values + step / valences * (self.adjacency @ values)
        return values

    def moved(self, vertices: FloatArray) -> Self:
        return type(self)(vertices, self.faces)

    def smoothed(self, rounds: int) -> Self:
        return self.moved(self.diffuse(self.vertices, TAUBIN_STEPS * rounds))

    def largest_component(self) -> Self:
        _, component = connected_components(self.adjacency, directed=False)
        kept = component == np.bincount(component).argmax()
        faces = self.faces[kept[self.faces[:, 0]]]
        return type(self)(self.vertices[kept], (np.cumsum(kept) - 1)[faces])

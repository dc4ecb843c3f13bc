"""Morph targets by deformation transfer (Sumner and Popovic 2004).

Each edge deforms as the old surface does where the map takes it. Weak springs to the old offsets
keep the result where it belongs, and leave at rest all that the old morph did.
"""

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence.surface_map import seamless
from shapecorr.geometry.arap import sparse_lu
from shapecorr.geometry.graph import link
from shapecorr.geometry.triangles import area_vectors, halfedges, unit_vectors
from shapecorr.shape import Shape

SPRING = 0.5  # against edges of weight one
STEEPEST = 2.0  # a sliver's gradient says nothing of its surroundings


class MorphTransfer:
    """`blend` (n, vertices of the source) and `faces` (n,) are where each new vertex lies.

    `turns` (n, 3, 3) take the source's directions there to the target's.
    """

    def __init__(
        self,
        source: Shape,
        target: Shape,
        blend: sparse.csr_array,
        faces: IntArray,
        turns: FloatArray,
    ) -> None:
        self.source, self.blend, self.faces, self.turns = source, blend, faces, turns
        self.points, self.leader = np.nan_to_num(target.vertices), seamless(target)
        self.images = blend @ np.nan_to_num(source.vertices)
        self.edges = link(self.points, halfedges(self.leader[target.faces])).edges

    def __call__(self, offsets: sparse.csr_array) -> sparse.csr_array:
        found = np.einsum("nij,nj->ni", self.turns, (self.blend @ offsets).toarray())
        moves = found.any(axis=1)
        edges = self.edges[moves[self.edges].all(axis=1)]
        if len(edges):
            rows, edges = np.unique(edges, return_inverse=True)
            tails, heads = edges.reshape(-1, 2).T
            gradients = self._gradients(rows, offsets.toarray())
            spans = self.points[rows[heads]] - self.points[rows[tails]]
            # The offsets already say what becomes of an edge's image. The gradient does the rest.
            images = self.images[rows[heads]] - self.images[rows[tails]]
            spans -= np.einsum("eij,ej->ei", self.turns[rows[tails]], images)
            wanted = np.einsum("eij,ej->ei", gradients[tails] + gradients[heads], spans) / 2
            wanted += found[rows[heads]] - found[rows[tails]]
            identity = sparse.eye_array(len(rows), format="csr")
            incidence = identity[heads] - identity[tails]
            solve = sparse_lu(incidence.T @ incidence + SPRING * identity)
            found[rows] = solve(incidence.T @ wanted + SPRING * found[rows])
        return sparse.csr_array(found[self.leader])

    def _gradients(self, rows: IntArray, offsets: FloatArray) -> FloatArray:
        """(r, 3, 3), of the offsets on the source's triangle under each vertex, turned."""
        faces, rest = self.source.faces[self.faces[rows]], np.nan_to_num(self.source.vertices)
        before, after = _frames(rest, faces), _frames(rest + offsets, faces)
        gradients = (after - before) @ np.linalg.pinv(before)
        gradients /= (np.linalg.norm(gradients, axis=(1, 2), keepdims=True) / STEEPEST).clip(1)
        return self.turns[rows] @ gradients @ np.linalg.pinv(self.turns[rows])


def _frames(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(m, 3, 3), whose columns are two edges and a normal of about their length."""
    vectors = area_vectors(vertices, faces)
    normals = unit_vectors(vectors) * np.linalg.norm(vectors, axis=1, keepdims=True) ** 0.5
    first, *others = vertices[faces.T]
    return np.stack([*(each - first for each in others), normals], axis=2)

"""Morph targets by deformation transfer (Sumner and Popovic 2004).

Each edge deforms as the old surface does where the map takes it. Weak springs to the old offsets
keep the result where it belongs, and leave at rest all that the old morph did.
"""

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.arap import sparse_lu
from shapecorr.geometry.closest_points import SurfacePoints
from shapecorr.geometry.triangles import area_vectors, norms, unit_vectors
from shapecorr.shape import Shape

SPRING = 2.0  # against edges of weight one
STEEPEST = 2.0  # a sliver's gradient says nothing of its surroundings
NEGLIGIBLE = 1e-3  # of a morph's longest offset


class DeformationTransfer:
    """To (n, 3) `points` with (e, 2) `edges`, which lie at `places` on the source.

    Args:
        turns: (n, 3, 3), which take the source's directions there to the target's.
        trust: (n,), from 0 to 1. A point with none only follows its neighbours.
    """

    def __init__(
        self,
        source: Shape,
        points: FloatArray,
        edges: IntArray,
        places: SurfacePoints,
        turns: FloatArray,
        trust: FloatArray,
    ) -> None:
        self.rest, self.corners = np.nan_to_num(source.vertices), source.faces[places.faces]
        self.weights, self.edges, self.turns, self.trust = places.weights, edges, turns, trust
        self.undone = np.linalg.pinv(turns @ _frames(self.rest, self.corners))
        # The offsets already say what becomes of an edge's image. The gradient does the rest.
        tails, heads = edges.T
        images = self._at_places(self.rest)
        images = np.einsum("eij,ej->ei", turns[tails], images[heads] - images[tails])
        self.spans = points[heads] - points[tails] - images

    def __call__(self, offsets: FloatArray) -> FloatArray:
        """(n, 3), from those of the source's vertices."""
        found = np.einsum("nij,nj->ni", self.turns, self._at_places(offsets))
        moves = norms(found) > NEGLIGIBLE * norms(found).max(initial=0)
        found[~moves] = 0
        if not moves.any() or not (chosen := (moves | (self.trust < 0.5))[self.edges].all(1)).any():
            return found
        rows, edges = np.unique(self.edges[chosen], return_inverse=True)
        tails, heads = edges.reshape(-1, 2).T
        gradients, trust = self._gradients(rows, offsets), self.trust[rows]
        wanted = (
            np.einsum("eij,ej->ei", gradients[tails] + gradients[heads], self.spans[chosen]) / 2
        )
        wanted += found[rows[heads]] - found[rows[tails]]
        wanted *= np.minimum(trust[tails], trust[heads])[:, None]
        identity = sparse.eye_array(len(rows), format="csr")
        incidence, springs = identity[heads] - identity[tails], SPRING * trust + 1e-4
        solve = sparse_lu(incidence.T @ incidence + sparse.diags_array(springs))
        found[rows] = solve(incidence.T @ wanted + springs[:, None] * found[rows])
        return found * (norms(found) > NEGLIGIBLE * norms(found).max())[:, None]

    def _at_places(self, values: FloatArray) -> FloatArray:
        return np.einsum("nc,nci->ni", self.weights, values[self.corners])

    def _gradients(self, rows: IntArray, offsets: FloatArray) -> FloatArray:
        """(r, 3, 3), of the offsets on the source's triangle under each point, turned."""
        before, after = (_frames(x, self.corners[rows]) for x in (self.rest, self.rest + offsets))
        gradients = self.turns[rows] @ (after - before) @ self.undone[rows]
        return gradients / (np.linalg.norm(gradients, axis=(1, 2), keepdims=True) / STEEPEST).clip(
            1
        )


def _frames(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(m, 3, 3), whose columns are two edges and a normal of about their length."""
    vectors = area_vectors(vertices, faces)
    normals = unit_vectors(vectors) * np.linalg.norm(vectors, axis=1, keepdims=True) ** 0.5
    first, *others = vertices[faces.T]
    return np.stack([*(each - first for each in others), normals], axis=2)

"""Continue values smoothly into the part of a mesh where they are unknown."""

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.arap import sparse_lu
from shapecorr.geometry.graph import link
from shapecorr.geometry.triangles import halfedges


def harmonic_extension(
    vertices: FloatArray, faces: IntArray, known: BoolArray, values: FloatArray, reach: float
) -> FloatArray:
    """(u, d) at the vertices that are not known, from (k, d) values at those that are.

    They fade to zero over a distance of about `reach` (the screened Poisson equation).
    """
    graph = link(vertices, halfedges(faces))
    lengths, neighbors = graph.matrix, graph.matrix.sign()
    screening = np.square(lengths.sum(axis=1) / np.maximum(neighbors.sum(axis=1), 1) / reach) * 1.5
    rows, diagonal = neighbors[~known], neighbors.sum(axis=1) + screening + 1e-9
    solve = sparse_lu(sparse.diags_array(diagonal[~known]) - rows[:, ~known])
    return solve(rows[:, known] @ values)

"""Elementary quantities of a triangle mesh."""

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray


def halfedges(faces: IntArray) -> IntArray:
    """(3m, 2), tail and head; halfedge 3f + c leaves corner c of face f."""
    return faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def edge_keys(faces: IntArray) -> IntArray:
    """(3m,), a number for each halfedge that is equal for those on one edge."""
    tails, heads = halfedges(faces).T
    return np.minimum(tails, heads) << 32 | np.maximum(tails, heads)


def faces_on_edge(faces: IntArray) -> IntArray:
    """(3m,), how many faces share each halfedge's edge: 1 on a boundary, over 2 if non-manifold."""
    _, edge, counts = np.unique(edge_keys(faces), return_inverse=True, return_counts=True)
    return counts[edge]


def boundary_vertices(faces: IntArray, count: int) -> BoolArray:
    """(count,), those on an edge that has only one face."""
    return np.bincount(halfedges(faces)[faces_on_edge(faces) == 1].ravel(), minlength=count) > 0


def area_vectors(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(m, 3), each face's normal scaled by its area."""
    a, b, c = (vertices[corner] for corner in faces.T)
    return np.cross(b - a, c - a) / 2


def face_areas(vertices: FloatArray, faces: IntArray) -> FloatArray:
    return np.linalg.norm(area_vectors(vertices, faces), axis=1)


def vertex_areas(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(n,), a third of the area of the faces around each vertex."""
    return total_by(faces.ravel(), np.repeat(face_areas(vertices, faces) / 3, 3), len(vertices))


def vertex_normals(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(n, 3), the area-weighted unit normals."""
    vectors = np.repeat(area_vectors(vertices, faces), 3, axis=0)
    return unit_vectors(sum_by(faces.ravel(), vectors, len(vertices)))


def total_by(groups: IntArray, values: FloatArray, count: int = 0) -> FloatArray:
    """The sum of the values in each group, for `count` groups at least."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def sum_by(groups: IntArray, rows: FloatArray, count: int) -> FloatArray:
    """(count, d), the sum of the rows in each group."""
    return np.stack([total_by(groups, column, count) for column in rows.T], axis=1)


def unit_vectors(vectors: FloatArray) -> FloatArray:
    """Scale (n, 3) rows to length one. A zero row has no direction, and is given +z."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(lengths > 0, vectors / np.where(lengths > 0, lengths, 1), [0.0, 0.0, 1.0])

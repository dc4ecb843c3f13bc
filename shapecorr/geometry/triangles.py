"""Elementary quantities of a triangle mesh."""

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray, IntArray

BLOCK = 8192


def halfedges(faces: IntArray) -> IntArray:
    """(3m, 2), tail and head; halfedge 3f + c leaves corner c of face f."""
    return faces.take([0, 1, 1, 2, 2, 0], axis=1).reshape(-1, 2)


def edge_keys(faces: IntArray) -> IntArray:
    """(3m,), a number for each halfedge that is equal for those on one edge."""
    return _keys(faces.ravel(), faces.take([1, 2, 0], axis=1).ravel())


def _keys(tails: IntArray, heads: IntArray) -> IntArray:
    keys = np.minimum(tails, heads)
    keys <<= 32
    keys |= np.maximum(tails, heads)
    return keys


def boundary_halfedges(faces: IntArray) -> IntArray:
    """(b, 2), those whose edge has only one face."""
    (keys := edge_keys(faces)).sort()  # many times faster than to find the order
    differs = np.concatenate([[True], keys[1:] != keys[:-1], [True]])
    single = keys[(differs[:-1] & differs[1:])[: len(keys)]]
    if len(single) == 0:
        return halfedges(faces[:0])
    nearby = halfedges(faces[np.isin(faces, single >> 32).any(axis=1)])
    return nearby[np.isin(_keys(*nearby.T), single)]


def boundary_vertices(faces: IntArray, count: int) -> BoolArray:
    """(count,), those on an edge that has only one face."""
    return np.bincount(boundary_halfedges(faces).ravel(), minlength=count) > 0


def valence_counts(faces: IntArray) -> list[int]:
    """How many vertices have 1, 2, 3... faces: the same for a triangulation in any vertex order."""
    return np.bincount(np.bincount(faces.ravel()))[1:].tolist()


def area_vectors(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(m, 3), each face's normal scaled by its area."""
    vectors = np.empty(faces.shape, np.result_type(vertices, 0.5))
    for block in blocks(len(faces)):
        a, b, c = (vertices.take(corner, axis=0) for corner in faces[block].T)
        vectors[block] = np.cross(b - a, c - a) / 2
    return vectors


def edge_lengths(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(m, 3), of the edge that leaves each corner."""
    lengths = np.empty(faces.shape)
    for block in blocks(len(faces)):
        corners = vertices.take(faces[block], axis=0)[..., :3]
        lengths[block] = norms(corners.take([1, 2, 0], axis=1) - corners)
    return lengths


def face_areas(vertices: FloatArray, faces: IntArray) -> FloatArray:
    return norms(area_vectors(vertices, faces))


def vertex_areas(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(n,), a third of the area of the faces around each vertex."""
    return total_by(faces.ravel(), np.repeat(face_areas(vertices, faces) / 3, 3), len(vertices))


def vertex_normals(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(n, 3), the area-weighted unit normals."""
    return unit_vectors(_at_corners(faces, len(vertices)) @ area_vectors(vertices, faces))


def faces_around(faces: IntArray, count: int) -> tuple[IntArray, IntArray]:
    """The faces at vertex i are the second array from `offsets[i]` to `offsets[i + 1]`."""
    rows = _at_corners(faces, count).tocsr()
    return rows.indptr.astype(np.int64), rows.indices.astype(np.int64)


def _at_corners(faces: IntArray, count: int) -> sparse.csc_array:
    """(count, m), one where a vertex is a corner of a face."""
    columns = np.ones(faces.size, np.int8), faces.ravel(), np.arange(0, faces.size + 1, 3)
    return sparse.csc_array(columns, shape=(count, len(faces)))


def corner_matrix(corners: IntArray, weights: FloatArray, count: int) -> sparse.csr_array:
    """(q, count), takes values at vertices to weighted sums over (q, 3) corners."""
    rows = weights.ravel(), corners.ravel(), np.arange(0, corners.size + 1, 3)
    return sparse.csr_array(rows, shape=(len(corners), count), copy=True)


def tangent_frames(normals: FloatArray) -> FloatArray:
    """(n, 2, 3), right-handed tangent axes for unit normals (Duff et al. 2017)."""
    x, y, z = normals.T
    sign = np.copysign(1, z)
    a = -1 / (sign + z)
    b = x * y * a
    axes = 1 + sign * x * x * a, sign * b, -sign * x, b, sign + y * y * a, -y
    return np.stack(axes, axis=1).reshape(-1, 2, 3)


def blocks(count: int) -> list[slice]:
    """Rows in pieces whose temporary arrays stay in the processor's cache."""
    return [slice(first, first + BLOCK) for first in range(0, count, BLOCK)]


def norms(vectors: FloatArray) -> FloatArray:
    """Of the last axis. For short rows, `np.linalg.norm` takes four times as long."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def total_by(groups: IntArray, values: FloatArray, count: int = 0) -> FloatArray:
    """The sum of the values in each group, for `count` groups at least."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def sum_by(groups: IntArray, rows: FloatArray, count: int) -> FloatArray:
    """(count, d), the sum of the rows in each group."""
    return np.stack([total_by(groups, column, count) for column in rows.T], axis=1)


def unit_vectors(vectors: FloatArray) -> FloatArray:
    """Scale (n, 3) rows to length one. A zero row has no direction, and is given +z."""
    lengths = norms(vectors)[:, None]
    return np.where(lengths > 0, vectors / np.where(lengths > 0, lengths, 1), [0.0, 0.0, 1.0])

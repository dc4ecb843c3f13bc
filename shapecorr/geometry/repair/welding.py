"""Undo the splitting of vertices and the doubling of faces that file formats bring."""

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.triangles import boundary_vertices

CRACK = 0.25  # of a triangle's shortest edge, at the most
SOUP = 0.9  # of the vertices on seams; with fewer, a narrow gap may lie between two layers
PROBES = 2_000


def weld(vertices: FloatArray, faces: IntArray, tolerance: float) -> IntArray:
    """(n,), the vertex that stands for each: the first of those that meet it along a seam.

    Only boundary vertices merge, so two limbs that merely touch stay apart.
    """
    leader = np.arange(len(vertices))
    on_seam = np.flatnonzero(boundary_vertices(faces, len(vertices)))
    if len(on_seam):
        # Exact copies first: a search would pair each of them with all the others.
        distinct, copy_of = distinct_rows(vertices[on_seam])
        tree = KDTree(vertices[on_seam[distinct]])
        is_soup = len(on_seam) > SOUP * np.count_nonzero(np.bincount(faces.ravel()))
        width = max(tolerance, _crack_width(tree, vertices, faces) if is_soup else 0)
        near = tree.query_pairs(width, output_type="ndarray")
        group = components(len(distinct), near)[copy_of]
        leader[on_seam] = on_seam[np.unique(group, return_index=True)[1]][group]
    return leader


def _crack_width(tree: KDTree, vertices: FloatArray, faces: IntArray) -> float:
    """If most points on seams have a near copy, the noise between copies; otherwise zero."""
    gap = np.median(tree.query(tree.data[:: 1 + tree.n // PROBES], [2])[0])
    some = faces[:: 1 + len(faces) // PROBES]
    edge = np.median(np.linalg.norm(vertices[some] - vertices[some[:, [1, 2, 0]]], axis=2).min(1))
    return float(min(4 * gap, CRACK * edge)) if gap < CRACK * edge / 3 else 0.0


def proper_faces(faces: IntArray) -> IntArray:
    """The faces with three different corners, and of those on the same corners only the first."""
    a, b, c = faces.T
    proper = (a != b) & (b != c) & (c != a)
    # Only faces that share a hash of their corners can be doubles, and they are few.
    hashes = (a + 1) * (b + 1) * (c + 1) + ((a + b + c) << 32)
    in_order = np.sort(hashes)
    suspects = np.flatnonzero(np.isin(hashes, in_order[1:][in_order[1:] == in_order[:-1]]) & proper)
    proper[np.delete(suspects, distinct_rows(np.sort(faces[suspects], axis=1))[0])] = False
    return np.flatnonzero(proper)


def distinct_rows(rows: FloatArray | IntArray) -> tuple[IntArray, IntArray]:
    """The first row with each value (d,), and which of those each row equals (n,)."""
    order = np.lexsort(rows.T)
    starts = np.ones(len(rows), bool)
    starts[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    group = np.empty(len(rows), np.int64)
    group[order] = np.cumsum(starts) - 1
    return order[starts], group


def grid_cells(points: FloatArray, size: float) -> IntArray:
    """(n, 3), the cube of side `size` that each point falls in."""
    return np.floor(points / size).clip(-1e18, 1e18).astype(np.int64)

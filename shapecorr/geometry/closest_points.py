"""The point of a mesh that is closest to a query."""

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.threads import in_parallel

STARTS = 8


class SurfaceWalk:
    """A mesh made ready for many calls of `closest_points_near`."""

    def __init__(self, vertices: FloatArray, faces: IntArray) -> None:
        corners = faces.ravel()
        counts = np.bincount(corners, minlength=len(vertices))
        self._mesh = np.array(vertices, order="C"), np.array(faces, order="C")
        self._offsets = np.concatenate([[0], np.cumsum(counts)])
        self._around = np.argsort(corners, kind="stable") // 3

    def __call__(self, queries: FloatArray, near: IntArray) -> tuple[IntArray, FloatArray]:
        found, weights = np.full(len(queries), -1), np.zeros((len(queries), 3))
        asked = np.array(queries, order="C"), near.astype(np.int64)
        in_parallel(
            _walk, len(queries), *self._mesh, *asked, self._offsets, self._around, found, weights
        )
        return found, weights


def closest_points_near(
    vertices: FloatArray, faces: IntArray, queries: FloatArray, near: IntArray
) -> tuple[IntArray, FloatArray]:
    """Walk over the mesh from the vertices `near` (q,) for as long as that comes closer.

    Starting on the right limb, the walk stays on it even where another limb is closer. Returns
    faces (q,), -1 for a start that is in no face, and barycentric coordinates (q, 3).
    """
    return SurfaceWalk(vertices, faces)(queries, near)


def closest_points(
    vertices: FloatArray, faces: IntArray, queries: FloatArray
) -> tuple[IntArray, FloatArray]:
    """The best that walks from several nearest vertices find, as in `closest_points_near`."""
    used = np.flatnonzero(np.bincount(faces.ravel()))
    used = used[np.abs(vertices[used]).max(axis=1) < 1e100]
    near = used[KDTree(vertices[used]).query(queries, range(1, min(STARTS, len(used)) + 1))[1]]
    queries = np.repeat(queries, near.shape[1], axis=0)
    found, weights = closest_points_near(vertices, faces, queries, near.ravel())
    gaps = np.linalg.norm(
        np.einsum("qc,qci->qi", weights, vertices[faces[found]]) - queries, axis=1
    )
    gaps = np.nan_to_num(gaps, nan=np.inf).reshape(near.shape)
    best = near.shape[1] * np.arange(len(near)) + gaps.argmin(axis=1)
    return found[best], weights[best]


def barycentric_coordinates(triangles: FloatArray, points: FloatArray) -> FloatArray:
    """(q, 3), of the point of each of (q, 3, 3) triangles that is closest to each of `points`."""
    vertices, faces = triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3)
    return closest_points_near(vertices, faces, points, faces[:, 0])[1]


@compiled
def _walk(
    start: int,
    stop: int,
    vertices: FloatArray,
    faces: IntArray,
    queries: FloatArray,
    near: IntArray,
    offsets: IntArray,
    around: IntArray,
    found: IntArray,
    weights: FloatArray,
) -> None:
    for query in range(start, stop):
        if offsets[near[query]] == offsets[near[query] + 1]:
            continue
        nearest, searched, face = np.inf, np.int64(-1), around[offsets[near[query]]]
        while face != searched:
            searched = face
            for corner in faces[searched]:
                for slot in range(offsets[corner], offsets[corner + 1]):
                    squared, v, w = _on_triangle(vertices, faces, around[slot], queries, query)
                    if squared < nearest:
                        nearest, face = squared, around[slot]
                        weights[query, 0] = max(1 - v - w, 0.0)
                        weights[query, 1], weights[query, 2] = v, w
        found[query] = face


@compiled
def _on_triangle(
    vertices: FloatArray, faces: IntArray, face: int, queries: FloatArray, query: int
) -> tuple[float, float, float]:
    """The squared distance to a + v (b - a) + w (c - a), the closest point, with v and w."""
    bb = bc = cc = pb = pc = pp = 0.0
    for axis in range(3):
        a = vertices[faces[face, 0], axis]
        b, c = vertices[faces[face, 1], axis] - a, vertices[faces[face, 2], axis] - a
        p = queries[query, axis] - a
        bb, bc, cc = bb + b * b, bc + b * c, cc + c * c
        pb, pc, pp = pb + p * b, pc + p * c, pp + p * p

    on_ab, on_ac = _share(pb, bb), _share(pc, cc)
    on_bc = _share(pc - pb + bb - bc, bb + cc - 2 * bc)
    determinant = bb * cc - bc * bc
    inside = (cc * pb - bc * pc) / determinant, (bb * pc - bc * pb) / determinant
    best = np.inf, 0.0, 0.0
    for v, w in (inside, (on_ab, 0.0), (0.0, on_ac), (1 - on_bc, on_bc)):
        if v >= 0 and w >= 0 and v + w <= 1 + 1e-12:
            squared = pp - 2 * (v * pb + w * pc) + v * v * bb + 2 * v * w * bc + w * w * cc
            if squared < best[0]:
                best = squared, v, w
    return best


@compiled
def _share(along: float, length: float) -> float:
    return min(max(along / length, 0.0), 1.0) if length > 0 else 0.0

"""The point of a mesh that is closest to a query: anywhere, or by a walk from a given start."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.threads import in_parallel
from shapecorr.geometry.triangles import faces_around


class SurfacePoints(NamedTuple):
    faces: IntArray  # (q,), -1 for none
    weights: FloatArray  # (q, 3), barycentric

    def interpolate(self, values: FloatArray, faces: IntArray | None = None) -> FloatArray:
        """(q, d), from (n, d) values at the vertices of `faces`, or (m, 3, d) at their corners."""
        corners = values[self.faces if faces is None else faces[self.faces]]
        return np.einsum("qc,qci->qi", self.weights, corners)

    def nearest_corners(self, faces: IntArray) -> IntArray:
        return faces[self.faces, self.weights.argmax(axis=1)]


class AABBTree:
    """Exact closest points, by a hierarchy of bounding boxes (Ericson 2005, chapter 6).

    A face with a corner that is not finite is left out, and such a query finds none.
    """

    def __init__(self, vertices: FloatArray, faces: IntArray) -> None:
        usable = np.flatnonzero(np.abs(vertices).max(axis=1)[faces].max(axis=1) < 1e100)
        order = KDTree(vertices[faces[usable]].mean(axis=1), balanced_tree=False).indices
        # As in a heap, the children of box i are 2i and 2i + 1. The last boxes hold one face each.
        leaves, count = usable[order], len(order)
        boxes = np.empty((2 * count, 2, 3))
        triangles = vertices[faces[leaves]]
        boxes[count:, 0], boxes[count:, 1] = triangles.min(axis=1), triangles.max(axis=1)
        while count > 1:
            parents, count = np.arange((count + 1) // 2, count), (count + 1) // 2
            boxes[parents, 0] = np.minimum(boxes[2 * parents, 0], boxes[2 * parents + 1, 0])
            boxes[parents, 1] = np.maximum(boxes[2 * parents, 1], boxes[2 * parents + 1, 1])
        self._tree = np.array(vertices, order="C"), np.array(faces, order="C"), boxes, leaves

    def __call__(self, queries: FloatArray) -> SurfacePoints:
        found = SurfacePoints(np.full(len(queries), -1), np.zeros((len(queries), 3)))
        in_parallel(_descend, len(queries), self._tree, np.array(queries, float, order="C"), found)
        return found

    def cast(self, origins: FloatArray, directions: FloatArray) -> FloatArray:
        """(q,), how many times its direction each ray runs until it meets a face, or infinity."""
        rays, lengths = np.stack([origins, directions], axis=1, dtype=float), np.empty(len(origins))
        in_parallel(_cast, len(rays), self._tree, rays, lengths)
        return lengths


class SurfaceWalk:
    """A mesh made ready for many calls of `closest_points_near`."""

    def __init__(self, vertices: FloatArray, faces: IntArray) -> None:
        around = faces_around(faces, len(vertices))
        self._mesh = np.array(vertices, order="C"), np.array(faces, order="C"), *around

    def __call__(self, queries: FloatArray, near: IntArray) -> SurfacePoints:
        found = SurfacePoints(np.full(len(queries), -1), np.zeros((len(queries), 3)))
        asked = np.array(queries, order="C"), near.astype(np.int64)
        in_parallel(_walk, len(queries), self._mesh, *asked, found)
        return found

    def slide(self, queries: FloatArray, faces: IntArray) -> SurfacePoints:
        """For queries close to the surface and to the `faces` (q,) that they start from.

        It stops at the first face that lies right below a query, which is many times sooner.
        """
        found = SurfacePoints(faces.astype(np.int64), np.zeros((len(queries), 3)))
        _slide(*self._mesh, np.array(queries, order="C"), *found)
        return found


def closest_points_near(
    vertices: FloatArray, faces: IntArray, queries: FloatArray, near: IntArray
) -> SurfacePoints:
    """Walk over the mesh from the vertices `near` (q,) for as long as that comes closer.

    Starting on the right limb, the walk stays on it even where another limb is closer. A start
    that is in no face finds none.
    """
    return SurfaceWalk(vertices, faces)(queries, near)


def barycentric_coordinates(triangles: FloatArray, points: FloatArray) -> FloatArray:
    """(q, 3), of the point of each of (q, 3, 3) triangles that is closest to each of `points`."""
    vertices, faces = triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3)
    own, weights = np.arange(len(faces)), np.zeros((len(faces), 3))
    around = np.arange(faces.size + 1), own.repeat(3)
    _slide(
        np.array(vertices, float, order="C"),
        faces,
        *around,
        np.array(points, float, order="C"),
        own,
        weights,
    )
    return weights


@compiled
def _descend(start: int, stop: int, tree: tuple, queries: FloatArray, out: SurfacePoints) -> None:
    (vertices, faces, boxes, leaves), (found, weights) = tree, out
    stack = np.empty(64, np.int64)
    for query in range(start, stop):
        nearest, stack[0], depth = np.inf, 1, min(len(leaves), 1)
        while depth:
            depth -= 1
            box = stack[depth]
            if not _to_box(boxes[box], queries[query]) < nearest:
                continue
            if box < len(leaves):
                left, right = boxes[2 * box], boxes[2 * box + 1]
                nearer = 2 * box + (_to_box(right, queries[query]) < _to_box(left, queries[query]))
                stack[depth], stack[depth + 1], depth = nearer ^ 1, nearer, depth + 2
                continue
            face = leaves[box - len(leaves)]
            squared, v, w = _on_face(vertices, faces, face, queries, query)
            if squared < nearest:
                nearest, found[query] = squared, face
                weights[query, 0], weights[query, 1], weights[query, 2] = max(1 - v - w, 0.0), v, w


@compiled
def _to_box(box: FloatArray, point: FloatArray) -> float:
    """The squared distance."""
    squared = 0.0
    for axis in range(3):
        squared += max(box[0, axis] - point[axis], point[axis] - box[1, axis], 0.0) ** 2
    return squared


@compiled
def _cast(start: int, stop: int, tree: tuple, rays: FloatArray, lengths: FloatArray) -> None:
    vertices, faces, boxes, leaves = tree
    stack = np.empty(64, np.int64)
    for ray in range(start, stop):
        nearest, stack[0], depth = np.inf, 1, min(len(leaves), 1)
        while depth:
            depth -= 1
            box, enters, exits = stack[depth], 0.0, nearest
            for axis in range(3):
                low = (boxes[box, 0, axis] - rays[ray, 0, axis]) / rays[ray, 1, axis]
                high = (boxes[box, 1, axis] - rays[ray, 0, axis]) / rays[ray, 1, axis]
                enters, exits = max(enters, min(low, high)), min(exits, max(low, high))
            if enters > exits:
                continue
            if box < len(leaves):
                stack[depth], stack[depth + 1], depth = 2 * box, 2 * box + 1, depth + 2
            else:
                nearest = min(
                    nearest, _to_face(vertices, faces[leaves[box - len(leaves)]], rays[ray])
                )
        lengths[ray] = nearest


@compiled
def _to_face(vertices: FloatArray, corners: IntArray, ray: FloatArray) -> float:
    """Along the ray, by Cramer's rule (Möller and Trumbore 1997)."""
    a, b, c = vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]
    determinant = v = w = length = 0.0
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        p = ray[1, j] * (c[k] - a[k]) - ray[1, k] * (c[j] - a[j])
        q = (ray[0, j] - a[j]) * (b[k] - a[k]) - (ray[0, k] - a[k]) * (b[j] - a[j])
        determinant += p * (b[i] - a[i])
        v, w, length = v + p * (ray[0, i] - a[i]), w + q * ray[1, i], length + q * (c[i] - a[i])
    v, w, length = v / determinant, w / determinant, length / determinant
    return length if v >= 0 and w >= 0 and v + w <= 1 and length > 0 else np.inf


@compiled
def _walk(
    start: int, stop: int, mesh: tuple, queries: FloatArray, near: IntArray, out: SurfacePoints
) -> None:
    (vertices, faces, offsets, around), (found, weights) = mesh, out
    for query in range(start, stop):
        if offsets[near[query]] == offsets[near[query] + 1]:
            continue
        nearest, searched, face = np.inf, np.int64(-1), around[offsets[near[query]]]
        while face != searched:
            searched = face
            for corner in faces[searched]:
                for slot in range(offsets[corner], offsets[corner + 1]):
                    squared, v, w = _on_face(vertices, faces, around[slot], queries, query)
                    if squared < nearest:
                        nearest, face = squared, around[slot]
                        weights[query, 0] = max(1 - v - w, 0.0)
                        weights[query, 1], weights[query, 2] = v, w
        found[query] = face


@compiled
def _slide(
    vertices: FloatArray,
    faces: IntArray,
    offsets: IntArray,
    around: IntArray,
    queries: FloatArray,
    found: IntArray,
    weights: FloatArray,
) -> None:
    """Try the faces around the corner that is nearest, until that corner stays the same."""
    for query in range(len(queries)):
        nearest, face, hub, slot, last = np.inf, found[query], -1, 0, 0
        u = v = w = 0.0
        while True:
            bb = bc = cc = pb = pc = pp = 0.0
            for axis in range(3):  # calling `_on_face` would take longer than this
                a = vertices[faces[face, 0], axis]
                b, c = vertices[faces[face, 1], axis] - a, vertices[faces[face, 2], axis] - a
                p = queries[query, axis] - a
                bb, bc, cc = bb + b * b, bc + b * c, cc + c * c
                pb, pc, pp = pb + p * b, pc + p * c, pp + p * p
            closest = closest_on_triangle(bb, bc, cc, pb, pc, pp)
            if closest[0] < nearest:
                (nearest, v, w), found[query] = closest, face
                u = max(1 - v - w, 0.0)
                if min(u, v, w) > 1e-9:
                    break
            if slot == last:
                corner = faces[found[query], 0 if u >= max(v, w) else 1 if v >= w else 2]
                if corner == hub:
                    break
                hub, slot, last = corner, offsets[corner], offsets[corner + 1]
            face, slot = around[slot], slot + 1
        weights[query, 0], weights[query, 1], weights[query, 2] = u, v, w


@compiled
def _on_face(
    vertices: FloatArray, faces: IntArray, face: int, queries: FloatArray, query: int
) -> tuple[float, float, float]:
    bb = bc = cc = pb = pc = pp = 0.0
    for axis in range(3):
        a = vertices[faces[face, 0], axis]
        b, c = vertices[faces[face, 1], axis] - a, vertices[faces[face, 2], axis] - a
        p = queries[query, axis] - a
        bb, bc, cc = bb + b * b, bc + b * c, cc + c * c
        pb, pc, pp = pb + p * b, pc + p * c, pp + p * p
    return closest_on_triangle(bb, bc, cc, pb, pc, pp)


@compiled
def closest_on_triangle(
    bb: float, bc: float, cc: float, pb: float, pc: float, pp: float
) -> tuple[float, float, float]:
    """The squared distance from p to v b + w c, the closest point of the triangle 0, b, c, with v
    and w. The arguments are dot products, so the dimension is free."""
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

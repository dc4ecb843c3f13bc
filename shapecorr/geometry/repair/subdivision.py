"""Split long edges, so that a coarse mesh has points wherever a sample may be wanted."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.triangles import edge_keys, edge_lengths

# Splitting needles makes many more needles; an ordinary mesh needs a tenth of this.
MOST_NEW_VERTICES = 100_000


def split_long_edges(
    vertices: FloatArray, faces: IntArray, longest: float
) -> tuple[FloatArray, IntArray, IntArray]:
    """Bisect edges until none is over `longest`. The surface and its old vertices stay put.

    Returns the vertices, the faces, and the given face that each new one is part of. Columns
    of `vertices` after the third are interpolated along.
    """
    most = len(vertices) + MOST_NEW_VERTICES
    origin = np.arange(len(faces))
    settled = []
    while len(vertices) < most:
        lengths = edge_lengths(vertices, faces)
        coarse = np.logical_or.reduce([*(lengths > longest).T])
        settled.append((faces[~coarse], origin[~coarse]))
        faces, origin, lengths = faces[coarse], origin[coarse], lengths[coarse]
        if len(faces) == 0:
            break
        keys = np.unique(edge_keys(faces)[3 * np.arange(len(faces)) + lengths.argmax(axis=1)])
        first_midpoint = len(vertices)
        vertices = np.vstack([vertices, (vertices[keys >> 32] + vertices[keys & 0xFFFFFFFF]) / 2])
        for _ in range(3):
            faces, parent = _bisect(vertices, faces, keys, first_midpoint)
            origin = origin[parent]
    face_parts, origin_parts = zip(*settled, (faces, origin), strict=True)
    return vertices, np.vstack(face_parts), np.concatenate(origin_parts)


def _bisect(
    vertices: FloatArray, faces: IntArray, keys: IntArray, first_midpoint: int
) -> tuple[IntArray, IntArray]:
    """Halve each face across the longest of its edges that is among the sorted `keys`, if any."""
    own_keys = edge_keys(faces).reshape(-1, 3)
    slots = np.searchsorted(keys, own_keys).clip(max=len(keys) - 1)
    marked = keys[slots] == own_keys
    whole, halved = np.flatnonzero(~marked.any(axis=1)), np.flatnonzero(marked.any(axis=1))
    side = (marked[halved] * edge_lengths(vertices, faces[halved])).argmax(axis=1)
    a, b, c = (faces[halved, (side + turn) % 3] for turn in range(3))
    middle = first_midpoint + slots[halved, side]
    halves = np.stack([a, middle, c], axis=1), np.stack([middle, b, c], axis=1)
    return np.vstack([faces[whole], *halves]), np.concatenate([whole, halved, halved])

"""Make a consistently wound mesh a manifold, and close its holes."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.triangles import (
    boundary_halfedges,
    edge_keys,
    face_areas,
    halfedges,
    norms,
    sum_by,
)

SMALLEST_PIECE = 0.002  # of the area; fins and flaps that come loose are smaller


def twin_halfedges(faces: IntArray) -> IntArray:
    """(3m,), the other halfedge on each edge of a manifold, or -1 on the boundary."""
    order = np.argsort(keys := edge_keys(faces))
    paired = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
    twins = np.full(faces.size, -1)
    twins[order[paired]], twins[order[paired + 1]] = order[paired + 1], order[paired]
    return twins


def following(halfedge: IntArray, turns: int = 1) -> IntArray:
    """The next halfedge in the same face."""
    return halfedge - halfedge % 3 + (halfedge + turns) % 3


def manifold(vertices: FloatArray, faces: IntArray) -> tuple[FloatArray, IntArray]:
    """Drop the faces at edges that branch, and give each fan around a vertex its own copy."""
    tails, heads = halfedges(faces).T
    _, index, uses = np.unique(tails << 32 | heads, return_inverse=True, return_counts=True)
    faces = faces[(uses[index] == 1).reshape(-1, 3).all(axis=1)]

    inner = np.flatnonzero((twins := twin_halfedges(faces)) >= 0)
    fans = components(faces.size, np.column_stack([inner, following(twins[inner])]))
    vertices = vertices[faces.ravel()[np.unique(fans, return_index=True)[1]]]
    faces = fans.reshape(-1, 3).astype(np.int64)

    piece = components(len(vertices), halfedges(faces))[faces[:, 0]]
    areas = np.bincount(piece, face_areas(vertices, faces))
    return compacted(
        vertices, faces[areas[piece] >= min(SMALLEST_PIECE * areas.sum(), areas.max())]
    )


def compacted(vertices: FloatArray, faces: IntArray) -> tuple[FloatArray, IntArray]:
    """Without the vertices that no face uses."""
    used = np.bincount(faces.ravel(), minlength=len(vertices)) > 0
    return vertices[used], (np.cumsum(used) - 1)[faces]


def boundary_loops(vertices: FloatArray, faces: IntArray) -> tuple[IntArray, IntArray, FloatArray]:
    """(b, 2) the boundary's halfedges, (b,) the loop of each, and (l,) the loops' lengths."""
    rim = boundary_halfedges(faces)
    loop = np.unique(components(len(vertices), rim)[rim[:, 0]], return_inverse=True)[1]
    lengths = np.bincount(loop, norms(vertices[rim[:, 1]] - vertices[rim[:, 0]]))
    return rim, loop, lengths.astype(np.float64)


def fill_holes(
    vertices: FloatArray, faces: IntArray, left_open: int = 0
) -> tuple[FloatArray, IntArray]:
    """Close each hole of a manifold with a fan, but for the `left_open` longest."""
    rim, loop, lengths = boundary_loops(vertices, faces)
    centers = sum_by(loop, vertices[rim[:, 0]], len(lengths)) / np.bincount(loop)[:, None]
    caps = np.column_stack([rim[:, ::-1], len(vertices) + loop])
    closed = np.isin(loop, np.argsort(-lengths)[left_open:])
    return compacted(np.vstack([vertices, centers]), np.vstack([faces, caps[closed]]))

"""Where to look at a shape from. A view is a rotation with the rows right, up and backward."""

import numpy as np
from numpy.typing import ArrayLike

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.repair.welding import distinct_rows, grid_cells
from shapecorr.geometry.triangles import area_vectors, vertex_areas

UPRIGHT = 0.82  # the cosine of 35 degrees: a file's axis this near a principal axis was meant
FEET, STANCE = 0.15, 0.02  # their share of the height, and of the area that they must span
OPEN = 0.3  # the share of a surface's area that faces one way, net, when it has one good side


def view_from(direction: ArrayLike, up: ArrayLike = (0, 1, 0)) -> FloatArray:
    """(3, 3), the view of a camera that stands in `direction` from the shape."""
    backward = np.asarray(direction, dtype=np.float64)
    right = np.cross(np.asarray(up, dtype=np.float64), backward)
    rows = np.stack([right, np.cross(backward, right), backward])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def default_view(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(3, 3), a view of the broad side: upright if the file has y or z up, or else on end."""
    finite = np.all(np.isfinite(vertices), axis=1)
    vertices, faces = np.where(finite[:, None], vertices, 0), faces[finite[faces].all(axis=1)]
    areas = vertex_areas(vertices, faces)
    if areas.any():
        spread = np.cov(vertices.T, aweights=areas, bias=True)
    else:
        spread = np.cov(_evened(vertices[finite]).T, bias=True)
    backward, wide, long = np.linalg.eigh(spread)[1].T

    up = long * np.sign(long[np.argmax(np.abs(long))])
    for axis, principal in (1, long), (2, long), (1, wide), (2, wide):
        if abs(principal[axis]) > UPRIGHT:
            up = np.eye(3)[axis]
            break
    backward = backward - (backward @ up) * up

    # A scan of one side shows that side. Otherwise the front is +z with y up, and -y with z up.
    facing = area_vectors(vertices, faces).sum(axis=0)
    front = facing if abs(facing @ backward) > OPEN * areas.sum() else np.array([0.1, -1, 1])
    return view_from(backward if backward @ front >= 0 else -backward, up)


def on_its_feet(vertices: FloatArray, faces: IntArray, view: FloatArray) -> FloatArray:
    """The view, rolled by quarter turns if the shape has legs to stand on that point elsewhere."""
    areas, vectors = vertex_areas(vertices, faces), area_vectors(vertices, faces)
    if not areas.any() or np.linalg.norm(vectors.sum(axis=0)) > OPEN * areas.sum():
        return view
    rolled = [view_from(view[2], up) for up in (view[1], -view[1], view[0], -view[0])]
    stances = np.array([_stance(vertices @ each.T, areas) for each in rolled]) / areas.sum()
    stances[0] = max(2 * stances[0], STANCE)
    return rolled[stances.argmax()]


def _stance(seen: FloatArray, areas: FloatArray) -> float:
    """The ground that the lowest points span, less their area: much for legs, none for a back."""
    lowest = seen[:, 1] < seen[:, 1].min() + FEET * np.ptp(seen[:, 1])
    return float(np.ptp(seen[lowest][:, ::2], axis=0).prod() - areas[lowest].sum())


def _evened(points: FloatArray) -> FloatArray:
    """One point from each coarse cell, so that a cloud's dense parts do not outweigh the rest."""
    return points[distinct_rows(grid_cells(points, np.ptp(points, axis=0).max() / 32 or 1))[0]]

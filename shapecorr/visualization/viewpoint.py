"""Where to look at a shape from. A view is a rotation with the rows right, up and backward."""

import numpy as np
from numpy.typing import ArrayLike

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.repair.welding import distinct_rows, grid_cells
from shapecorr.geometry.triangles import area_vectors, face_areas, vertex_areas

UPRIGHT = 0.82  # the cosine of 35 degrees: a file's axis this near a principal axis was meant
FEET, STANCE = 0.15, 0.02  # their share of the height, and of the area that they must span
FLOOR = 0.04  # of its height, within which a shape stands on the plane through the origin
SLENDER = 5  # the least variance along a standing person, over that across
OPEN = 0.3  # the share of a surface's area that faces one way, net, when it has one good side


def view_from(direction: ArrayLike, up: ArrayLike = (0, 1, 0)) -> FloatArray:
    """(3, 3), the view of a camera that stands in `direction` from the shape."""
    backward = np.asarray(direction, dtype=np.float64)
    right = np.cross(np.asarray(up, dtype=np.float64), backward)
    rows = np.stack([right, np.cross(backward, right), backward])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def default_view(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(3, 3), a view of the broad side: upright if the file has y or z up, or else on end."""
    faces = faces[np.isfinite(vertices)[faces].all(axis=(1, 2))]
    backward, wide, long = np.linalg.eigh(_spread(vertices, faces))[1].T

    up = long * np.sign(long[np.argmax(np.abs(long))])
    for axis, principal in (1, long), (2, long), (1, wide), (2, wide):
        if abs(principal[axis]) > UPRIGHT:
            up = np.eye(3)[axis]
            break
    return _from_the_front(vertices, faces, backward - (backward @ up) * up, up)


def upright_view(vertices: FloatArray, faces: IntArray, up: int | None = None) -> FloatArray:
    """(3, 3), with the file's own axis `up`, or with y or z if the shape stands along that.

    What lies down is shown on its feet, and what lies flat from above.
    """
    view, spread = default_view(vertices, faces), _spread(vertices, faces)
    up = up or _standing_axis(vertices, spread.diagonal())
    if up is None:
        return _on_its_feet(vertices, faces, view)
    if abs(view[2, up]) > UPRIGHT:
        return view
    level = np.delete(np.eye(3), up, axis=0)
    thinnest = np.linalg.eigh(level @ spread @ level.T)[1][:, 0] @ level
    return _from_the_front(vertices, faces, thinnest, np.eye(3)[up])


def _standing_axis(vertices: FloatArray, variances: FloatArray) -> int | None:
    """By the floor, or else by its length, unless that may be an animal's: along z, and deep."""
    floors = [axis for axis in (1, 2) if abs((at := vertices[:, axis]).min()) < FLOOR * np.ptp(at)]
    x, y, z = variances
    if len(floors) == 1:
        return floors[0]
    return 1 if y > max(x, z) else 2 if z > x > y or z > SLENDER * max(x, y) else None


def _spread(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(3, 3), the covariance of the surface. Vertices that no face uses may be NaN."""
    if (areas := vertex_areas(np.nan_to_num(vertices), faces)).any():
        return np.cov(vertices[areas > 0].T, aweights=areas[areas > 0], bias=True)
    return np.cov(_evened(vertices[np.isfinite(vertices).all(axis=1)]).T, bias=True)


def _from_the_front(
    vertices: FloatArray, faces: IntArray, backward: FloatArray, up: FloatArray
) -> FloatArray:
    # A scan of one side shows that side. Otherwise the front is +z with y up, and -y with z up.
    facing, area = area_vectors(vertices, faces).sum(axis=0), face_areas(vertices, faces).sum()
    front = facing if abs(facing @ backward) > OPEN * area else np.array([0.1, -1, 1])
    return view_from(backward if backward @ front >= 0 else -backward, up)


def _on_its_feet(vertices: FloatArray, faces: IntArray, view: FloatArray) -> FloatArray:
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

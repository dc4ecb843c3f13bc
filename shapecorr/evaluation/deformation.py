"""What a map does to the source's triangles: which it folds over, and how far it stretches them.

Neither needs ground truth. `points` (n, 3) is where each vertex of the source lands, or NaN.
Triangles with a corner that lands nowhere are left out, and with none left the result is NaN.
"""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.triangles import area_vectors, face_areas, norms


def folded_share(faces: IntArray, points: FloatArray, normals: FloatArray) -> float:
    """The percentage of triangles whose image faces the other way than most do on the target.

    So a mirrored map, or a mesh that is inside out, has no folds. Nor has a collapsed triangle.

    Args:
        normals: (n, 3), the target's normal at each of `points`.
    """
    sides = np.einsum("mi,mi->m", area_vectors(points, faces), normals[faces].sum(axis=1))
    sides = sides[np.isfinite(sides)]
    return 100 * min((sides < 0).mean(), (sides > 0).mean()) if len(sides) else np.nan


def distortion(vertices: FloatArray, faces: IntArray, points: FloatArray) -> float:
    """By how many percent lengths change, on average over the source's area.

    This is the mean of |s / scale - 1| over both principal stretches s of every triangle, where the
    scale is the median stretch. It is 0 for an isometry at any scale. No stretch counts for more
    than a collapse does, or a few triangles across a tear would outweigh all the rest.
    """
    areas = face_areas(vertices, faces)
    usable = (areas > 0) & np.isfinite(points[faces]).all(axis=(1, 2))
    if not usable.any():
        return np.nan
    stretches, areas = principal_stretches(vertices, faces[usable], points), areas[usable]
    scale = np.quantile(stretches.mean(axis=1), 0.5, weights=areas, method="inverted_cdf")
    changes = np.abs(stretches / scale - 1).clip(max=1) if scale else np.ones_like(stretches)
    return 100 * np.average(changes.mean(axis=1), weights=areas)


def principal_stretches(vertices: FloatArray, faces: IntArray, points: FloatArray) -> FloatArray:
    """(m, 2), the singular values of the map's Jacobian on each triangle, the larger first."""
    a, b = (vertices[faces[:, corner]] - vertices[faces[:, 0]] for corner in (1, 2))
    image_a, image_b = (points[faces[:, corner]] - points[faces[:, 0]] for corner in (1, 2))
    # The images of unit steps along the first edge, and at right angles to it.
    base = norms(a)[:, None]
    along = image_a / base
    height, foot = norms(np.cross(a, b))[:, None] / base, (a * b).sum(axis=1, keepdims=True) / base
    across = (image_b - foot * along) / height
    return np.linalg.svd(np.stack([along, across], axis=1), compute_uv=False)

"""One map, and then another."""

from dataclasses import replace

import numpy as np

from shapecorr.correspondence import GIVEN, Correspondence, of_vertex_map, placed
from shapecorr.correspondence.surface_map import SurfaceMap, scale_of
from shapecorr.geometry.closest_points import SurfacePoints
from shapecorr.shape import Shape


def composed(
    first: Correspondence, second: Correspondence, source: Shape, middle: Shape, target: Shape
) -> Correspondence:
    """Between meshes each point is followed inside its triangle; on a cloud, its nearest vertex."""
    via = first.vertex_map
    images = np.where(via >= 0, second.vertex_map[via], -1)
    result, rows = placed(of_vertex_map(images), source, target, "the map"), images >= 0
    for name in "points", "faces", "barycentric":
        getattr(result, name)[rows] = getattr(second, name)[via[rows]]
    if len(middle.faces) and len(target.faces):
        inside = np.flatnonzero(rows & (first.faces >= 0))
        onward = SurfaceMap(second, middle, target)
        found = onward(SurfacePoints(first.faces[inside], first.barycentric[inside]))
        landed = found.faces >= 0
        inside, found = inside[landed], SurfacePoints(found.faces[landed], found.weights[landed])
        result.faces[inside], result.barycentric[inside] = found
        result.points[inside] = onward.points(found)
        # Of the copies of a vertex along a seam, the one that the second map names is kept.
        corners = found.nearest_corners(target.faces)
        moved = (target.vertices[corners] != target.vertices[images[inside]]).any(axis=1)
        result.vertex_map[inside[moved]] = corners[moved]

    methods, lacking = {first.method, second.method}, {first.partial, second.partial} - {""}
    # The first map's errors lie on the middle shape, so the second scales them.
    scale = scale_of(second, middle)
    expected, bound = (
        np.where(rows, np.hypot(scale * getattr(first, name), getattr(second, name)[via]), np.nan)
        for name in ("expected_error", "error_bound")
    )
    later = np.where(second.doubtful > 0, second.doubtful + first.doubtful.max(), 0)[via]
    if first.transform is not None and second.transform is not None:
        residual = float(np.hypot(scale * (first.residual or 0), second.residual or 0))
        result = replace(result, transform=second.transform @ first.transform, residual=residual)
    return replace(
        result,
        expected_error=expected,
        error_bound=bound,
        doubtful=np.where(first.doubtful > 0, first.doubtful, later) * rows,
        confidence=np.where(rows, first.confidence * second.confidence[via], 0),
        reliable=first.reliable and second.reliable,
        reason=second.reason if first.reliable else first.reason,
        mirrored=first.mirrored != second.mirrored,
        partial="both" if len(lacking) > 1 else "".join(lacking),
        method=min(methods & {"", GIVEN}, default=f"{first.method}, then {second.method}"),
    )

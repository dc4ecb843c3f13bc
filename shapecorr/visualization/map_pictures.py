"""Pictures of a vertex map, as in Figures 6 to 9 of MoNet's paper: (height, width, 3) bytes."""

import numpy as np
from matplotlib import colormaps

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.range_map import RangeMap
from shapecorr.shape import Shape
from shapecorr.visualization.paints import box_around, painted
from shapecorr.visualization.still import Picture, render
from shapecorr.visualization.viewpoint import default_view

SATURATION = 7.5  # percent of the geodesic diameter
CAMERA_VIEW = np.diag([1.0, -1.0, -1.0])
NO_TRUTH = (0.55, 0.7, 0.9)
SIZE = 360


def error_picture(shape: Shape, errors: FloatArray, *, size: int = SIZE) -> Picture:
    """White for no error, through yellow and red to black at 7.5 or more; blue for NaN.

    Args:
        errors: (n,), at the vertices, in percent of the target's geodesic diameter.
    """
    return render(shape.vertices, shape.faces, colors=heat(errors), view=_view(shape), size=size)


def map_picture(
    source: Shape, target: Shape, vertex_map: IntArray, *, paint: str = "colors", size: int = SIZE
) -> Picture:
    """The source in the "colors" or the "checker" texture of its matches on the target."""
    seen = target.vertices @ _view(target).T
    finite = np.isfinite(seen).all(axis=1)
    seen = seen - (seen[finite].min(axis=0) + seen[finite].max(axis=0)) / 2
    seen /= np.linalg.norm(seen[finite], axis=1).max()
    box = box_around(seen[finite])
    return render(
        source.vertices,
        source.faces,
        colors=np.where(vertex_map[:, None] >= 0, seen[vertex_map], np.nan),
        shader=lambda places: painted(paint, places, np.empty(0), box),
        view=_view(source),
        size=size,
    )


def heat(errors: FloatArray) -> FloatArray:
    colors = colormaps["hot_r"](np.nan_to_num(errors / SATURATION).clip(0, 1))[..., :3]
    return np.where(np.isnan(errors)[..., None], NO_TRUTH, colors)


def heat_bar(height: int = SIZE) -> Picture:
    ramp = heat(np.linspace(SATURATION, 0, height // 2))[:, None].repeat(height // 24, axis=1)
    return np.pad(255 * ramp, ((1,), (1,), (0,))).astype(np.uint8)


def _view(shape: Shape) -> FloatArray:
    return CAMERA_VIEW if isinstance(shape, RangeMap) else default_view(shape.vertices, shape.faces)

"""What a shape looks like: its vertex colours, times the colours of its materials."""

from contextlib import suppress

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.geometry.closest_points import SurfacePoints
from shapecorr.shape import Shape


def colors_at(shape: Shape, places: SurfacePoints) -> FloatArray | None:
    """(q, 3), on any scale. A missing texture is passed over, since a match has warned of it."""
    layers = [] if shape.colors is None else [places.interpolate(shape.colors, shape.faces)]
    if shape.texture and len(places.faces):
        with suppress(InputError):
            layers.append(shape.texture(*places))
    return np.nan_to_num(np.prod(layers, axis=0), posinf=0, neginf=0).clip(0) if layers else None


def colors_of_vertices(shape: Shape) -> FloatArray | None:
    """(n, 3). Each is read a little inside one of its triangles, clear of the texture's seams."""
    if len(shape.faces) == 0 or not shape.texture:
        return None if shape.colors is None else np.nan_to_num(shape.colors, posinf=0).clip(0)
    corners = np.zeros(len(shape.vertices), np.int64)
    corners[shape.faces.ravel()] = np.arange(shape.faces.size)
    return colors_at(shape, SurfacePoints(corners // 3, 0.05 + 0.85 * np.eye(3)[corners % 3]))


def tones(colors: FloatArray) -> FloatArray:
    """Logarithms, to which light and exposure only add. The darkest colours are mostly noise."""
    return np.log(colors / (np.median(colors) + 1e-30) + 0.1)

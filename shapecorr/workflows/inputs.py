"""Shapes, in each form that callers may hold them."""

import os
from typing import Any

import numpy as np

from shapecorr.errors import InputError
from shapecorr.formats.meshes import load
from shapecorr.shape import Shape

ShapeLike = (
    Any  # a path, a Shape, (vertices, faces), an (n, 3) array, or a trimesh or Open3D object
)


def as_shape(given: ShapeLike, name: str) -> Shape:
    """`name` is what messages call a shape that has no file."""
    if isinstance(given, Shape):
        return given
    if isinstance(given, str | os.PathLike):
        return load(given)
    if isinstance(given, tuple | list) and len(given) == 2:
        return Shape(given[0], given[1], name=name)
    if isinstance(given, np.ndarray):
        return Shape(given, name=name)
    if hasattr(given, "vertices"):
        faces = getattr(given, "faces", getattr(given, "triangles", None))
        return Shape(given.vertices, faces, name=name)
    if hasattr(given, "points"):
        return Shape(given.points, name=name)
    raise InputError(
        f"{name}: a {type(given).__name__} is not a shape. Pass a path, a (vertices, faces) pair, "
        "or one trimesh or Open3D mesh."
    )

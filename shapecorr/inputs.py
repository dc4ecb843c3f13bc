"""Shapes, pins and options, in each form that callers may hold them."""

import os
from collections.abc import Collection, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shapecorr.arrays import FloatArray, as_floats
from shapecorr.errors import InputError
from shapecorr.formats.meshes.depth_images import Intrinsics
from shapecorr.formats.meshes.files import load
from shapecorr.formats.meshes.medical.label_images import Label
from shapecorr.formats.output import PathLike
from shapecorr.formats.tables.pins import read_pins
from shapecorr.formats.tables.vertex_tables import read_vertex_table
from shapecorr.shape import Shape

MOST_PINS = 1000


class PinRows(NamedTuple):
    rows: FloatArray  # (p, 6), a position on the source and one on the target
    name: str  # what messages call them

    def reversed(self) -> "PinRows":
        return PinRows(np.roll(self.rows, 3, axis=1), self.name)


# A path, a Shape, (vertices, faces), an (n, 3) array, or a trimesh or Open3D object.
ShapeLike = Any
Names = str | Sequence[str] | None
FeaturesLike = PathLike | ArrayLike
PinsLike = PathLike | ArrayLike | PinRows | None


def as_shape(
    given: ShapeLike, name: str, intrinsics: Intrinsics = None, label: Label = None
) -> Shape:
    """`name` is what messages call a shape that has no file."""
    if isinstance(given, Shape):
        return given
    if isinstance(given, str | os.PathLike):
        return load(given, intrinsics=intrinsics, label=label)
    if isinstance(given, tuple | list) and len(given) == 2:
        return Shape(given[0], given[1], name=name)
    if isinstance(given, np.ndarray):
        return Shape(given, name=name)
    if hasattr(given, "vertices"):
        faces = getattr(given, "faces", getattr(given, "triangles", None))
        return Shape(given.vertices, faces, name=name, colors=_colors_of(given))
    if hasattr(given, "points"):
        normals = given.normals if len(getattr(given, "normals", ())) else None
        return Shape(given.points, name=name, colors=_colors_of(given), normals=normals)
    raise InputError(
        f"{name}: a {type(given).__name__} is not a shape. Pass a path, a (vertices, faces) pair, "
        "or one trimesh or Open3D mesh."
    )


def _colors_of(given: Any) -> ArrayLike | None:
    """The vertex colours of a trimesh or Open3D object. Each stands in something for none."""
    if hasattr(given, "visual"):
        colors = given.visual.vertex_colors if given.visual.kind == "vertex" else ()
    else:
        colors = getattr(given, "vertex_colors", getattr(given, "colors", ()))
    return colors if colors is not None and len(colors) else None


def with_features(shape: Shape, given: FeaturesLike) -> Shape:
    if not isinstance(given, str | os.PathLike):
        return shape.with_features(given)
    named = read_vertex_table(Path(given), len(shape.vertices))
    if {values.shape[:1] for _, values in named} != {(len(shape.vertices),)}:
        raise InputError(
            f"{given}: must have a row for each of the {len(shape.vertices):,} vertices of "
            f"{shape.name}. Give the source's features first."
        )
    return shape.with_features(np.column_stack([v.reshape(len(v), -1) for _, v in named]))


def as_pins(given: PinsLike) -> PinRows:
    """None gives no rows."""
    if isinstance(given, PinRows):
        return given
    name, rows = (
        (given, read_pins(given)) if isinstance(given, str | os.PathLike) else ("pins", given)
    )
    unusable = InputError(f"{name}: must be rows of six finite numbers: ax, ay, az, bx, by, bz.")
    try:
        rows = np.atleast_2d(as_floats([] if rows is None else rows))
    except (TypeError, ValueError):
        raise unusable from None
    if rows.size and (rows.shape[1:] != (6,) or not (np.abs(rows) < 1e100).all()):
        raise unusable
    if len(rows) > MOST_PINS:
        raise InputError(f"{name}: holds {len(rows):,} pins. Keep at most {MOST_PINS:,}.")
    return PinRows(rows.reshape(-1, 6), str(name))


def check_choice(option: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{option} '{value}' is unknown. Choose from: {', '.join(choices)}.")


def check_seed(seed: int) -> None:
    if not (isinstance(seed, Integral) and 0 <= seed < 2**63):
        raise InputError(f"seed must be a whole number from 0, not {seed!r}.")

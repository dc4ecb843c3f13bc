"""Shapes whose vertices are known to show certain points of a common template."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.landmarks.base import is_present
from shapecorr.formats.meshes.files import load
from shapecorr.formats.tables.indices import read_indices
from shapecorr.shape import Shape

FARTHEST_LANDMARK = 0.1  # of the bounding box's diagonal; one farther off is in another frame


@dataclass(frozen=True)
class Annotated:
    shape: Shape
    vertices: IntArray  # (p,), vertices of the shape; one may appear several times
    template_points: IntArray  # (p,), the point of the template that each of them shows
    exhaustive: bool = False  # the other vertices are known to show none, and not just unknown
    positions: FloatArray | None = None  # (n, 3) on the template or NaN, if known between vertices


def read_annotated(mesh: Path, truth: Path | None) -> Annotated:
    return annotate(load(mesh), truth)


def annotate(shape: Shape, truth: Path | None, base: int = 0) -> Annotated:
    """Without `truth`, vertex i shows point i. Labels count from `base`; a .vts file, from 1."""
    count, name = len(shape.vertices), Path(shape.name).name
    if truth is None:
        return Annotated(shape, np.arange(count), np.arange(count), exhaustive=True)

    numbers = read_indices(truth, base=1 if truth.suffix.lower() == ".vts" else base)
    if truth.suffix.lower() == ".vts":
        wrong = numbers[(numbers < 1) | (numbers > count)]
        if len(wrong):
            raise InputError(
                f"{truth}: names vertex {wrong[0]}, but a .vts file counts from 1 and {name} "
                f"has {count} vertices. Check that the two belong together."
            )
        return Annotated(shape, numbers - 1, np.arange(len(numbers)))

    if len(numbers) != count:
        raise InputError(
            f"{truth}: has {len(numbers)} rows, but {name} has {count} vertices. "
            "Give one reference vertex for each, or -1."
        )
    return labelled(shape, numbers - base)


def labelled(shape: Shape, labels: IntArray) -> Annotated:
    """From (n,) points of the template, with -1 for none."""
    return Annotated(shape, np.flatnonzero(labels >= 0), labels[labels >= 0], exhaustive=True)


def at_landmarks(shape: Shape, points: FloatArray, truth: Path) -> Annotated:
    """Each of (p, 3) landmarks that is not NaN stands for its nearest vertex."""
    present = np.flatnonzero(is_present(points))
    return Annotated(shape, nearest_vertices(shape, points[present], truth), present)


def nearest_vertices(shape: Shape, points: FloatArray, truth: Path) -> IntArray:
    """(p,), for (p, 3) points that the file `truth` says lie on the shape."""
    usable = np.flatnonzero((np.abs(shape.vertices) < 1e100).all(axis=1))
    gaps, nearest = KDTree(shape.vertices[usable]).query(points)
    size = np.linalg.norm(np.ptp(shape.vertices[usable], axis=0))
    if gaps.max(initial=0) > FARTHEST_LANDMARK * size:
        raise InputError(
            f"{truth}: a point lies {gaps.max():.3g} from every vertex of {shape.name}. Check "
            "that they belong together, in one unit, and that one is not in LPS and one in RAS."
        )
    return usable[nearest]


def true_pairs(source: Annotated, target: Annotated) -> tuple[IntArray, IntArray]:
    """Vertices of the source (p,) and of the target (p,) that show the same points."""
    shown, first = np.unique(target.template_points, return_index=True)
    shared = np.isin(source.template_points, shown)
    if not shared.any():
        raise InputError(
            f"{source.shape.name} and {target.shape.name}: their ground truth has no point in "
            "common. Check that it refers to one template."
        )
    slots = np.searchsorted(shown, source.template_points[shared])
    return source.vertices[shared], target.vertices[first[slots]]

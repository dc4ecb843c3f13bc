"""Shapes whose vertices are known to show certain points of a common template."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import load
from shapecorr.formats.tables.indices import read_indices
from shapecorr.shape import Shape


@dataclass(frozen=True)
class Annotated:
    shape: Shape
    vertices: IntArray  # (p,), vertices of the shape; one may appear several times
    template_points: IntArray  # (p,), the point of the template that each of them shows


def read_annotated(mesh: Path, truth: Path | None) -> Annotated:
    """Without `truth`, vertex i shows point i."""
    shape = load(mesh)
    count = len(shape.vertices)
    if truth is None:
        return Annotated(shape, np.arange(count), np.arange(count))

    numbers = read_indices(truth, base=int(truth.suffix.lower() == ".vts"))
    if truth.suffix.lower() == ".vts":
        wrong = numbers[(numbers < 1) | (numbers > count)]
        if len(wrong):
            raise InputError(
                f"{truth}: names vertex {wrong[0]}, but a .vts file counts from 1 and {mesh.name} "
                f"has {count} vertices. Check that the two belong together."
            )
        return Annotated(shape, numbers - 1, np.arange(len(numbers)))

    if len(numbers) != count:
        raise InputError(
            f"{truth}: has {len(numbers)} rows, but {mesh.name} has {count} vertices. "
            "Give one reference vertex for each, or -1."
        )
    return Annotated(shape, np.flatnonzero(numbers >= 0), numbers[numbers >= 0])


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

"""Wrap's points on triangles: [triangle, u, v] stands for uA + vB + (1 - u - v)C.

A file is a JSON list of them, or an object that names each.
"""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.formats.landmarks.base import LandmarkFile, Placed, is_present
from shapecorr.shape import Shape

ROUNDING = 1e-3  # how far outside its triangle a point may have been written


@dataclass(frozen=True, eq=False)
class WrapPoints(LandmarkFile):
    def text_for(self, placed: Placed) -> str:
        known = is_present(placed.points)
        present = np.flatnonzero(known & (placed.faces >= 0))  # an estimate lies on no triangle
        if known.any() and not len(present):
            raise InputError(
                f"{placed.name}: is a point cloud, and Wrap's points lie on triangles. "
                "Give the landmarks in another format."
            )
        entries = [[int(placed.faces[i]), *placed.barycentric[i, :2].tolist()] for i in present]
        if not any(self.labels) and len(present) == len(self.labels):
            return json.dumps(entries) + "\n"
        # Wrap has no missing point. With names, one can be left out and the rest stay who they are.
        names = [self.names[i] for i in present]
        return json.dumps(dict(zip(names, entries, strict=True))) + "\n"


def read_wrap(document: list[Any] | dict[str, Any], shape: Shape) -> WrapPoints:
    named = document.items() if isinstance(document, dict) else [("", each) for each in document]
    points = [_position(entry, count, shape) for count, (_, entry) in enumerate(named, 1)]
    return WrapPoints([label for label, _ in named], np.array(points), "")


def _position(entry: Any, count: int, shape: Shape) -> FloatArray:
    match entry:
        case [int() | float() as face, int() | float() as u, int() | float() as v] if (
            face % 1 == 0 and all(-ROUNDING <= w <= 2 for w in (u, v)) and u + v <= 1 + ROUNDING
        ):
            if 0 <= face < len(shape.faces):
                return np.array([u, v, 1 - u - v]) @ shape.vertices[shape.faces[int(face)]]
            raise InputError(
                f"point {count} lies on triangle {face}, but {shape.name} has "
                f"{len(shape.faces):,}. Give the mesh that the points were picked on."
            )
    raise InputError(
        f"entry {count} ({json.dumps(entry)[:60]}) is not [triangle, u, v]. "
        "Save points on triangles from Wrap, or a point list from 3D Slicer."
    )

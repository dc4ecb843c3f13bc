"""What all landmark formats share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.tables.rows import is_blank, is_number, number

NOWHERE = [np.nan] * 3


class Placed(NamedTuple):
    """Landmarks on one specimen."""

    name: str
    points: FloatArray  # (p, 3), NaN where missing
    faces: IntArray  # (p,), the triangles that hold them; -1 where missing, and on a point cloud
    barycentric: FloatArray  # (p, 3)


@dataclass(frozen=True, eq=False)
class LandmarkFile(ABC):
    labels: list[str]  # empty where the file gives none
    points: FloatArray  # (p, 3), as written; NaN where missing
    space: str  # "LPS", "RAS", or empty for the frame of the mesh, whichever that is
    # The number of points on each curve. They follow the fixed landmarks.
    curves: Sequence[int] = field(default=(), kw_only=True)

    @cached_property
    def names(self) -> list[str]:
        """The labels, with numbers from 1 where there are none."""
        return [label or str(count) for count, label in enumerate(self.labels, 1)]

    @abstractmethod
    def text_for(self, placed: Placed) -> str:
        """A file like this one, with the same labels at other places, which are in `space`."""


def is_present(points: FloatArray) -> BoolArray:
    return np.all(np.isfinite(points), axis=1)


def position(cells: Sequence[str], where: str) -> list[float]:
    """Three coordinates, with decimal points or commas; NaN for a missing landmark."""
    if len(cells) == 3 and all(map(is_blank, cells)):
        return NOWHERE
    if len(cells) == 3 and all(is_number(cell) and abs(number(cell)) < 1e100 for cell in cells):
        return [number(cell) for cell in cells]
    raise InputError(
        f"{where}: {' '.join(cells)[:60]!r} is not three numbers. "
        "Give x, y and z, or write NA for all three if the landmark is missing."
    )


def written(point: FloatArray, missing: str) -> list[str]:
    """Ten digits hold a micrometre on a specimen that lies a kilometre from the origin."""
    return [f"{value:.10g}" if np.isfinite(value) else missing for value in point]

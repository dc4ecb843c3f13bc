"""Landmarks and semilandmarks as geomorph and SlicerMorph take them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.landmarks.base import Placed
from shapecorr.formats.landmarks.markups import Markups
from shapecorr.formats.tables.spreadsheet import csv_text


class Scheme(NamedTuple):
    """What each of a configuration's points is. Those that do not slide are fixed."""

    labels: list[str]
    curves: Sequence[IntArray]  # the points along each, whose ends do not slide
    surface: IntArray

    @property
    def sliders(self) -> IntArray:
        """(c, 3), each point that slides along a curve, between its two neighbours."""
        rows = [curve[at : at + 3] for curve in self.curves for at in range(len(curve) - 2)]
        return np.array(rows, np.int64).reshape(-1, 3)


def curveslide_csv(scheme: Scheme) -> str:
    """As geomorph's define.sliders writes it, for the argument `curves` of gpagen."""
    return csv_text([("before", "slide", "after"), *(scheme.sliders + 1).astype(str)])


def surfslide_csv(scheme: Scheme) -> str:
    """As geomorph's buildtemplate writes it, for the argument `surfaces` of gpagen."""
    return csv_text([("x",), *(scheme.surface[:, None] + 1).astype(str)])


def slicermorph_json(scheme: Scheme, points: FloatArray) -> str:
    """Of points in LPS. Its GPA wants a description of each, and knows "Semi"."""
    semi = {*scheme.sliders[:, 1], *scheme.surface}
    entries = [
        {"id": str(index + 1), "label": label, "description": "Semi" if index in semi else "Fixed"}
        for index, label in enumerate(scheme.labels)
    ]
    file = Markups(scheme.labels, points, "LPS", {"controlPoints": entries})
    return file.text_for(Placed("", points, np.full(len(points), -1), 0 * points))

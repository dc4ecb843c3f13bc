"""The landmarks of many specimens in one file, for statistics."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.formats.landmarks.base import written
from shapecorr.formats.landmarks.tps import tps_record
from shapecorr.formats.tables.spreadsheet import as_text, csv_text

COLUMNS = (
    "specimen", "label", "x", "y", "z", "confidence", "mirrored", "reliable", "expected_error",
    "doubtful",
)  # fmt: skip


class Configuration(NamedTuple):
    name: str
    points: FloatArray  # (p, 3), NaN where missing
    confidence: FloatArray  # (p,), NaN where unknown
    mirrored: bool
    reliable: bool
    expected_error: FloatArray  # (p,), NaN where unknown
    doubtful: BoolArray  # (p,)
    estimated: BoolArray | None = None  # (p,), if estimates were asked for


def combined_tps(specimens: Iterable[Configuration], curves: Sequence[int] = ()) -> str:
    return "".join(tps_record(each.name, each.points, curves) for each in specimens)


def combined_csv(labels: Sequence[str], specimens: Sequence[Configuration]) -> str:
    """One row for each landmark of each specimen."""
    rows: list[Sequence[str]] = [COLUMNS]
    if any(each.estimated is not None for each in specimens):
        rows = [(*COLUMNS, "estimated")]
    for each in specimens:
        flags = str(each.mirrored).lower(), str(each.reliable).lower()
        for index, (label, point) in enumerate(zip(labels, each.points, strict=True)):
            confidence = _cell(each.confidence[index], ".4f")
            error = _cell(each.expected_error[index], ".3g")
            marks = [
                str(x[index]).lower() for x in (each.doubtful, each.estimated) if x is not None
            ]
            names = as_text(each.name), as_text(label)
            rows.append([*names, *written(point, "NA"), confidence, *flags, error, *marks])
    return csv_text(rows)


def _cell(value: float, style: str) -> str:
    return format(value, style) if np.isfinite(value) else "NA"

"""Match pairs, score them, and print rows of a Markdown table."""

import time
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import shapecorr
from tools.results.trials import Trial, mean_error

WRONG, RIGHT = 10, 4  # a map with more error must be flagged, and one with less should not be
HEADER = (
    "| Set | Pairs | Mean error | Median | Over 10 | IoU | Flagged | Longest | Starts that won |\n"
    "|---|--:|--:|--:|--:|--:|--:|--:|---|"
)


class Outcome(NamedTuple):
    error: float
    iou: float
    reliable: bool
    seconds: float
    start: str


def outcome(trial: Trial, **options: Any) -> Outcome:
    """`options` are those of `match`."""
    case, began = trial(), time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=shapecorr.ShapecorrWarning):
        result = shapecorr.match(case.source, case.target, **options)
    seconds = time.perf_counter() - began
    error, iou = mean_error(case.errors(result.vertex_map)), case.iou(result.vertex_map)
    return Outcome(error, iou, result.reliable, seconds, result.method)


def row(name: str, found: Sequence[Outcome]) -> str:
    errors, ious, reliable, seconds, starts = map(np.array, zip(*found, strict=True))
    winners = zip(*np.unique(starts, return_counts=True), strict=True)
    cells = [name, len(found), f"{errors.mean():.2f}", f"{np.median(errors):.2f}"]
    cells += [(errors > WRONG).sum(), f"{ious.mean():.0f}".replace("nan", "")]
    cells += [(~reliable).sum(), f"{seconds.max():.1f} s"]
    cells += [", ".join(f"{start} {count}" for start, count in winners)]
    return f"| {' | '.join(map(str, cells))} |"


def flag_rates(found: Sequence[Outcome]) -> str:
    wrong = [not each.reliable for each in found if each.error > WRONG]
    right = [not each.reliable for each in found if each.error < RIGHT]
    return (
        f"Flagged: {sum(wrong)} of {len(wrong)} maps with error over {WRONG}, "
        f"and {sum(right)} of {len(right)} under {RIGHT}."
    )

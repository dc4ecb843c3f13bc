"""Match pairs, score them, and print rows of a Markdown table."""

import time
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import spearmanr

import shapecorr
from shapecorr.evaluation.geodesic_error import GeodesicError
from shapecorr.geometry.triangles import face_areas
from tools.results.trials import Trial, mean_error

WRONG, RIGHT = 10, 4  # a map with more error must be flagged, and one with less should not be
COLUMNS = (
    "Pairs", "Mean error", "In the half not tuned on", "Median", "Over 10", "IoU", "Flagged",
    "Within bound", "Rank correlation", "Median time", "Longest",
)  # fmt: skip
HEADER = f"| Set | {' | '.join(COLUMNS)} | Starts that won |\n|---{'|--:' * len(COLUMNS)}|---|"
VERDICT_HEADER = (
    f"| Family | Maps | Over {WRONG} and flagged | Under {RIGHT} and flagged | Missed, with a "
    f"doubtful region | Within bound | Rank correlation |\n|---{'|--:' * 6}|"
)


class Outcome(NamedTuple):
    error: float
    iou: float
    reliable: bool
    covered: float  # the share of the points whose error is within their bound
    correlation: float  # between the points' expected and true errors
    has_doubts: bool
    related: bool
    seconds: float
    start: str


def outcome(trial: Trial, **options: Any) -> Outcome:
    """`options` are those of `match`."""
    case, began = trial(), time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=shapecorr.ShapecorrWarning):
        result = shapecorr.match(case.source, case.target, **options)
    seconds, geodesic = time.perf_counter() - began, GeodesicError(case.target)
    errors = case.errors(result.vertex_map, geodesic)
    scored = np.isfinite(errors + result.error_bound[case.known])
    covered = correlation = np.nan
    if scored.sum() > 2:
        unit = (
            np.sqrt(
                np.nansum(face_areas(case.target.vertices, case.target.faces))
                * (case.whole_area or 1)
            )
            / 100
        )
        lengths, rows = unit * errors[scored], case.known[scored]
        covered = np.mean(lengths <= result.error_bound[rows])
        correlation = spearmanr(lengths, result.expected_error[rows]).statistic
    verdict = result.reliable, covered, correlation, result.doubtful.any(), len(case.known) > 0
    return Outcome(
        mean_error(errors), case.iou(result.vertex_map), *verdict, seconds, result.method
    )


def row(name: str, found: Sequence[Outcome]) -> str:
    every = Outcome(*map(np.array, zip(*found, strict=True)))
    winners = zip(*np.unique(every.start, return_counts=True), strict=True)
    errors = every.error.mean(), every.error[1::2].mean(), np.median(every.error)
    cells = [name, len(found), *(f"{each:.2f}" for each in errors)]
    cells += [(every.error > WRONG).sum(), _mean(every.iou, ".0f"), (~every.reliable).sum()]
    cells += [_mean(every.covered, ".0%"), _mean(every.correlation, ".2f")]
    cells += [f"{np.median(every.seconds):.1f} s", f"{every.seconds.max():.1f} s"]
    cells += [", ".join(f"{start} {count}" for start, count in winners)]
    return f"| {' | '.join(map(str, cells))} |"


def verdict_row(family: str, found: Sequence[Outcome]) -> str:
    every = Outcome(*map(np.array, zip(*found, strict=True)))
    wrong, right, flagged = every.error > WRONG, every.error < RIGHT, ~every.reliable
    cells = [family, len(found), *(f"{flagged[w].sum()} of {w.sum()}" for w in (wrong, right))]
    cells += [(wrong & every.reliable & every.has_doubts).sum()]
    cells += [_mean(every.covered, ".0%"), _mean(every.correlation, ".2f")]
    return f"| {' | '.join(map(str, cells))} |"


def _mean(values: np.ndarray, style: str) -> str:
    return format(np.nanmean(values), style) if np.isfinite(values).any() else ""

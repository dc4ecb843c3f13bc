"""Match pairs, score them, and print rows of a Markdown table."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import shapecorr
from shapecorr.evaluation.scoring import match_errors
from tools.results.sets import Pair

WRONG, RIGHT = 10, 4  # a map with more error must be flagged, and one with less should not be
HEADER = (
    "| Set | Pairs | Mean error | Median | Over 10 | Flagged | Called partial | Starts that won |\n"
    "|---|--:|--:|--:|--:|--:|--:|---|"
)


class Outcome(NamedTuple):
    error: float
    reliable: bool
    partial: bool
    start: str


def outcomes(pairs: Sequence[Pair], **options: Any) -> list[Outcome]:
    """`options` are those of `match`."""
    found = []
    for pair in pairs:
        source, target = (item.read() for item in pair)
        with warnings.catch_warnings(action="ignore", category=shapecorr.ShapecorrWarning):
            result = shapecorr.match(source.shape, target.shape, **options)
        error = float(match_errors(result.vertex_map, source, target).mean())
        found.append(Outcome(error, result.reliable, bool(result.partial), result.method))
    return found


def row(name: str, found: Sequence[Outcome]) -> str:
    errors, reliable, partial, starts = map(np.array, zip(*found, strict=True))
    winners = zip(*np.unique(starts, return_counts=True), strict=True)
    cells = [name, len(found), f"{errors.mean():.2f}", f"{np.median(errors):.2f}"]
    cells += [(errors > WRONG).sum(), (~reliable).sum(), partial.sum()]
    cells += [", ".join(f"{start} {count}" for start, count in winners)]
    return f"| {' | '.join(map(str, cells))} |"


def flag_rates(found: Sequence[Outcome]) -> str:
    wrong = [not each.reliable for each in found if each.error > WRONG]
    right = [not each.reliable for each in found if each.error < RIGHT]
    return (
        f"Flagged: {sum(wrong)} of {len(wrong)} maps with error over {WRONG}, "
        f"and {sum(right)} of {len(right)} under {RIGHT}."
    )

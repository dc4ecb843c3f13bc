"""What is kept of each pair's errors, and its average over pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.evaluation.scoring import NO_MATCH_ERROR

CURVE_ERRORS = np.arange(251) / 10  # up to 25, as far as the papers' figures go
THRESHOLDS = (1, 2, 4, 5, 10, 25)  # 4, because MoNet's paper quotes the share within 4 cm


@dataclass(frozen=True)
class PairScore:
    source: Path
    target: Path
    mean_error: float
    curve: FloatArray  # the percentage of points with at most each of CURVE_ERRORS
    exact: float | None  # None where the ground truth does not name exact vertices
    failure: str = ""
    reliable: bool | None = None
    seconds: float | None = None
    # Figures that only some pairs have, such as the overlap between parts, by name.
    extras: dict[str, float] = field(default_factory=dict)
    vertex_map: IntArray | None = None  # kept only for the pairs that pictures show


@dataclass(frozen=True)
class Scores:
    """One method on all pairs. Each pair weighs the same, however many points it has."""

    name: str
    refined: bool | None  # None for saved maps, which do not say
    pairs: Sequence[PairScore]

    @property
    def label(self) -> str:
        return f"{self.name} (raw)" if self.refined is False else self.name

    @property
    def curve(self) -> FloatArray:
        return np.mean([pair.curve for pair in self.pairs], axis=0)

    @property
    def extras(self) -> dict[str, float]:
        """The mean of each figure over the pairs that have it."""
        names = dict.fromkeys(name for pair in self.pairs for name in pair.extras)
        return {
            name: float(np.mean([pair.extras[name] for pair in self.pairs if name in pair.extras]))
            for name in names
        }

    def summary(self) -> dict[str, Any]:
        exact = [pair.exact for pair in self.pairs if pair.exact is not None]
        return {
            "name": self.name,
            "refined": self.refined,
            "pairs": len(self.pairs),
            "failed": sum(bool(pair.failure) for pair in self.pairs),
            "mean_error": float(np.mean([pair.mean_error for pair in self.pairs])),
            "exact": float(np.mean(exact)) if len(exact) == len(self.pairs) else None,
            "within": within(self.curve),
            **self.extras,
        }


def score_pair(source: Path, target: Path, errors: FloatArray, *, exact: bool) -> PairScore:
    curve = 100 * np.searchsorted(np.sort(errors), CURVE_ERRORS, side="right") / len(errors)
    return PairScore(
        source, target, float(errors.mean()), curve, float(curve[0]) if exact else None
    )


def failed_pair(source: Path, target: Path, failure: str, *, exact: bool) -> PairScore:
    nowhere = np.zeros(len(CURVE_ERRORS))
    return PairScore(source, target, NO_MATCH_ERROR, nowhere, 0.0 if exact else None, failure)


def within(curve: FloatArray) -> dict[str, float]:
    return {str(limit): float(np.interp(limit, CURVE_ERRORS, curve)) for limit in THRESHOLDS}

"""Judge each specimen against its collection, by how it differs from the mean of the others.

Any blob can be matched to another with little strain, but it does not have the other's ridges and
hollows in the same places. So strain alone, or the verdict on one pair, takes a distinct specimen
for a wrong one. Each limit has a floor, lest a uniform collection reject every other species.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.groupwise.fits import FRAGMENT, OUTLIER, RELIABLE, VERDICTS, Fit

LEAST_COVERAGE = 0.75
CLEARLY_BETTER = 0.9  # a rival map's share of the unlikeness


class Limit(NamedTuple):
    ratio: float  # to the typical value
    floor: float

    def is_passed(self, value: float, typical: float) -> bool:
        return value > max(self.ratio * typical, self.floor)


# Chosen on bones, teeth and brain structures, with the intruders of `tools.results.intruders`.
MISMATCH, STRAIN, SURPLUS = Limit(2, 0.39), Limit(2, 0.65), Limit(3, 0.08)
# Of unlikeness. Some scrap of anything lies well on the mean, so a fragment has less leeway.
OF_A_FRAGMENT, DISTINCT, SUSPECT = Limit(1.7, 0.24), Limit(1.35, 0.1), Limit(1.25, 0.15)
ALIEN = Limit(5, 0.3)  # a bear among three small carnivorans has about twice the typical


class Typical(NamedTuple):
    strain: float = 0
    mismatch: float = 0
    unshared: float = 0  # lacking or surplus, as where every shaft is cut at another length

    @classmethod
    def of(cls, fits: Collection[Fit]) -> "Typical":
        rows = [(fit.strain, fit.mismatch, 1 - fit.coverage + fit.quality.surplus) for fit in fits]
        return cls(*map(_low_median, zip(*rows, strict=True)))

    @property
    def unlikeness(self) -> float:
        return float(np.sqrt(self.strain * self.mismatch))


def judged(fit: Fit, typical: Typical) -> Fit:
    if fault := _fault(fit, typical):
        return replace(fit, verdict=OUTLIER, reason=fault)
    if fit.coverage < LEAST_COVERAGE:
        reason = f"it matches only {fit.coverage:.0%} of the mean's surface."
        return replace(fit, verdict=FRAGMENT, reason=reason)
    is_distinct = DISTINCT.is_passed(fit.unlikeness, typical.unlikeness)
    return replace(fit, is_distinct=is_distinct)


def is_suspect(fit: Fit, typical: Typical) -> bool:
    """Whether its map disagrees enough with the collection to be worth another try."""
    return fit.verdict == OUTLIER or SUSPECT.is_passed(fit.unlikeness, typical.unlikeness)


def is_better(rival: Fit, fit: Fit) -> bool:
    """Of two judged maps to one specimen. It must not pay to match less of it."""
    if rival.verdict == OUTLIER:
        return False
    bar = fit.unlikeness
    if fit.verdict != OUTLIER:
        bar *= CLEARLY_BETTER
    elif rival.coverage >= LEAST_COVERAGE:  # a whole map that passes need only be about as good
        bar /= CLEARLY_BETTER
    return rival.unlikeness**2 * fit.coverage < bar**2 * rival.coverage


def members_of(fits: Mapping[Path, Fit], kept: Collection[Path]) -> list[Path]:
    """Those that shape the mean. Where too few are reliable, the next best make up for them."""
    for verdicts in [RELIABLE], [RELIABLE, FRAGMENT], VERDICTS:
        members = [path for path, fit in fits.items() if fit.verdict in verdicts or path in kept]
        if len(members) >= 2:
            break
    return members


def _fault(fit: Fit, typical: Typical) -> str:
    if SURPLUS.is_passed(fit.quality.surplus, typical.unshared):
        return f"{fit.quality.surplus:.0%} of its surface stands out where the mean has none."
    if fit.coverage < LEAST_COVERAGE:
        if OF_A_FRAGMENT.is_passed(fit.unlikeness, typical.unlikeness):
            return f"it matches only {fit.coverage:.0%} of the mean, and is unlike even that part."
    elif MISMATCH.is_passed(fit.mismatch, typical.mismatch):
        return (
            f"its ridges and hollows are not those of the others: their mismatch is "
            f"{fit.mismatch:.2f}, and the usual one {typical.mismatch:.2f}."
        )
    elif STRAIN.is_passed(fit.strain, typical.strain):
        return (
            f"its strain from the mean is {fit.strain:.2f}, and the usual one {typical.strain:.2f}."
        )
    elif ALIEN.is_passed(fit.unlikeness, typical.unlikeness):
        return "it differs from the mean many times as much as the others do."
    return ""


def _low_median(values: Iterable[float]) -> float:
    """The lower one, since one of two may be the outlier."""
    known = sorted(value for value in values if np.isfinite(value))
    return known[(len(known) - 1) // 2] if known else 0.0

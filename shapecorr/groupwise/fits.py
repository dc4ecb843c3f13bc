"""What is known of each specimen's map, and which of them may shape the mean."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import load_map
from shapecorr.groupwise.jobs import Job
from shapecorr.groupwise.unfolding import FitQuality
from shapecorr.statistics.mean_surface import MeanSurface

RELIABLE, FRAGMENT, UNRELIABLE, OUTLIER, FAILED = VERDICTS = (
    "reliable", "fragment", "unreliable", "outlier", "failed",
)  # fmt: skip
LEAST_COVERAGE = 0.75
NOTABLE_STRAIN = 0.2  # about twice that of human femurs
OUTLYING_RATIO = 2.0  # to the typical strain
RIGID_BEND = 0.12  # teeth of two genera have 0.09, and a cat in two poses 0.3
OTHER_SIDE = {"left": "right", "right": "left"}
SKETCH = 128  # samples, by which a specimen's neighbour is found


@dataclass(frozen=True)
class Fit:
    """Small, since there is one for each specimen. The map itself stays on disk."""

    job: Job
    mirrored: bool
    method: str
    is_rigid: bool
    coverage: float
    strain: float
    sketch: FloatArray
    verdict: str
    reason: str

    @classmethod
    def of(cls, job: Job, reference: MeanSurface, share: float) -> "Fit":
        """`share` is the part that this specimen had in the reference, which it would flatter."""
        found = load_map(job.record)
        aligned = reference.alignment(found.points, found.mirrored)(found.points)
        coverage, verdict, reason = reference.coverage(aligned), RELIABLE, ""
        if not found.reliable:
            verdict, reason = UNRELIABLE, found.reason
        elif coverage < LEAST_COVERAGE:
            verdict, reason = FRAGMENT, f"it matches only {coverage:.0%} of the mean's surface."
        strain = reference.strain(aligned) / (1 - share) if share < 1 else np.nan
        sketch = aligned[reference.samples[:SKETCH]]
        is_rigid = found.method == "rigid" or (
            found.method == "pair" and reference.bend(aligned) < RIGID_BEND
        )
        how = found.mirrored, found.method, is_rigid
        return cls(job, *how, coverage, strain, sketch, verdict, reason)

    @property
    def points(self) -> FloatArray:
        """(n, 3), the mean's vertices on the specimen."""
        return load_map(self.job.record).points

    @property
    def quality(self) -> FitQuality:
        """Of a final fit."""
        with np.load(self.job.record) as stored:
            return FitQuality(*map(float, stored["quality"]))

    @property
    def is_doubtful(self) -> bool:
        return self.verdict in (UNRELIABLE, OUTLIER)

    def side(self, of_the_mean: str) -> str:
        """Left or right if the mean's side is known, and otherwise as against the mean."""
        return OTHER_SIDE.get(of_the_mean, "mirrored") if self.mirrored else of_the_mean or "same"

    def stands_out(self, typical: float, ratio: float) -> bool:
        return self.strain > max(ratio * typical, NOTABLE_STRAIN)

    @property
    def rank(self) -> tuple[int, float]:
        """Lower is better."""
        return VERDICTS.index(self.verdict), float(np.nan_to_num(self.strain))


def typical_strain(fits: Collection[Fit]) -> float:
    """The lower median, since one of two may be the outlier."""
    strains = sorted(fit.strain for fit in fits if np.isfinite(fit.strain))
    return strains[(len(strains) - 1) // 2] if strains else 0.0


def flagged(fit: Fit, typical: float) -> Fit:
    if not fit.stands_out(typical, OUTLYING_RATIO):
        return fit
    reason = (
        f"its strain from the mean is {fit.strain:.2f}, and the usual one {typical:.2f}. "
        "Check that it is the same kind of object."
    )
    return replace(fit, verdict=OUTLIER, reason=reason)


def members_of(fits: Mapping[Path, Fit], kept: Collection[Path]) -> list[Path]:
    """Those that shape the mean. Where too few are reliable, the next best make up for them."""
    for verdicts in VERDICTS[:1], VERDICTS[:2], VERDICTS[:3], VERDICTS:
        members = [path for path, fit in fits.items() if fit.verdict in verdicts or path in kept]
        if len(members) >= 2:
            break
    return members

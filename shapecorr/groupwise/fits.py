"""What is known of each specimen's map."""

from dataclasses import dataclass

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import load_map
from shapecorr.groupwise.jobs import Job
from shapecorr.groupwise.unfolding import FitQuality
from shapecorr.statistics.mean_surface import MeanSurface

RELIABLE, FRAGMENT, OUTLIER, FAILED = VERDICTS = "reliable", "fragment", "outlier", "failed"
RIGID_BEND = 0.12  # teeth of two genera have 0.09, and a cat in two poses 0.3
OTHER_SIDE = {"left": "right", "right": "left"}
SKETCH = 128  # samples, by which a specimen's neighbour is found


@dataclass(frozen=True)
class Fit:
    """Small, since there is one for each specimen. The map itself stays on disk.

    Attributes:
        strain, mismatch: as `MeanSurface.differences` gives them.
        quality: zero throughout, unless the fit is final.
        verdict, reason, is_distinct: from `verdicts.judged`. A distinct specimen is reliable.
    """

    job: Job
    mirrored: bool
    method: str
    is_rigid: bool
    coverage: float
    strain: float
    mismatch: float
    quality: FitQuality
    sketch: FloatArray
    verdict: str = RELIABLE
    reason: str = ""
    is_distinct: bool = False

    @classmethod
    def of(cls, job: Job, reference: MeanSurface, share: float) -> "Fit":
        """`share` is the part that this specimen had in the reference, which it would flatter."""
        found = load_map(job.record)
        aligned = reference.alignment(found.points, found.mirrored)(found.points)
        is_rigid = found.method == "rigid" or (
            found.method == "pair" and reference.bend(aligned) < RIGID_BEND
        )
        return cls(
            job,
            found.mirrored,
            found.method,
            is_rigid,
            reference.coverage(aligned),
            *reference.differences(aligned, share),
            _quality(job) if job.final else FitQuality(0, 0, 0),
            aligned[reference.samples[:SKETCH]],
        )

    @property
    def points(self) -> FloatArray:
        """(n, 3), the mean's vertices on the specimen."""
        return load_map(self.job.record).points

    @property
    def unlikeness(self) -> float:
        return float(np.sqrt(self.strain * self.mismatch))

    def side(self, of_the_mean: str) -> str:
        """Left or right if the mean's side is known, and otherwise as against the mean."""
        return OTHER_SIDE.get(of_the_mean, "mirrored") if self.mirrored else of_the_mean or "same"

    @property
    def rank(self) -> tuple[int, float]:
        """Lower is better."""
        return VERDICTS.index(self.verdict), float(np.nan_to_num(self.unlikeness))


def _quality(job: Job) -> FitQuality:
    with np.load(job.record) as stored:
        return FitQuality(*map(float, stored["quality"]))

"""Choose among the candidates, and compare the winner with the others.

One that ends in the same place confirms the winner. One that lies elsewhere and costs about as
little makes it ambiguous, as do the other side of a body or any rotation of a sphere.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from shapecorr.arrays import FloatArray
from shapecorr.matching.frames import frame_credit
from shapecorr.matching.quality.evidence import FLOOR, HERE, gaps_between, overall, smoothed
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Assessment, Evidence, Hints, Proposal, Verdict

SAME_PLACE, ELSEWHERE = 0.04, 0.1  # mean gaps between two maps
TIED = 0.5  # in cost


class Candidate(NamedTuple):
    start: str
    proposal: Proposal
    mapping: SampleMap
    evidence: Evidence
    assessment: Assessment


class Gaps(NamedTuple):
    """From one map to each of c, in the larger shape's sqrt(area)."""

    local: FloatArray  # (c, n)
    mean: FloatArray  # (c,)

    @classmethod
    def of(cls, own: SampleMap, found: Sequence[Candidate]) -> "Gaps":
        gaps = [gaps_between(own, each.mapping) / max(1, own.scale) for each in found]
        return cls(*(np.array([f(each, own) for each in gaps]) for f in (smoothed, overall)))

    def disagreement(self, margins: FloatArray) -> Evidence:
        """`margins` (c,) is how much more each costs than the winner."""
        chances = softmax(-margins)
        return {
            "winner": 1,
            "confirmed": np.count_nonzero(self.mean < SAME_PLACE) > 1,
            "rivalry": np.exp(-self.rival(margins)[1]),
            f"disagreement{HERE}": np.log1p(chances @ self.local / FLOOR),
        }

    def rival(self, margins: FloatArray) -> tuple[int, float]:
        """The best of those that lie elsewhere, and its margin, which is infinite if none does."""
        margins = np.where(self.mean > ELSEWHERE, margins, np.inf)
        return int(margins.argmin()), float(margins.min())


def mean_gap(own: SampleMap, other: SampleMap) -> float:
    """In the larger shape's sqrt(area)."""
    return overall(gaps_between(own, other), own) / max(1, own.scale)


def winner_among(found: Sequence[Candidate], verdict: Verdict, hints: Hints) -> Candidate:
    costs = np.array([each.assessment.cost - frame_credit(each.mapping) for each in found])
    best, margins = found[int(costs.argmin())], costs - costs.min()
    gaps = Gaps.of(best.mapping, found)
    evidence = {**best.evidence, **gaps.disagreement(margins)}
    assessment = verdict(best.mapping, evidence, hints)
    rival, lead = gaps.rival(margins)
    is_contested = lead < TIED or (lead < np.inf and not assessment.reliable)
    if is_contested and (best.assessment.reliable or assessment.reliable):
        reason = _ambiguity(best.mapping, gaps.local[rival])
        assessment = assessment._replace(risk=max(assessment.risk, 0), reason=reason)
    elif not assessment.reliable and best.proposal.caveat:
        assessment = assessment._replace(reason=best.proposal.caveat)
    return best._replace(evidence=evidence, assessment=assessment)


def _ambiguity(best: SampleMap, gaps: FloatArray) -> str:
    """The pin that tells the rivals apart is where they differ most."""
    source, sample = best.source.cleaned, (gaps * best.shared[0]).argmax()
    vertex = source.vertex_of_point[best.source.sampling.samples[sample]]
    place = ", ".join(f"{coordinate:.3g}" for coordinate in source.shape.vertices[vertex])
    return (
        "it is ambiguous: a quite different map fits about as well. To settle it, pin vertex "
        f"{vertex} of {source.shape.name}, at ({place})."
    )

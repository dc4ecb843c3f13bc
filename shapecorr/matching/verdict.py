"""Whether to trust a map, and where: two logistic models of its flaws."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import expit

from shapecorr.arrays import FloatArray
from shapecorr.matching.flaws import Flaws, flaws_at_samples, mean_flaws
from shapecorr.matching.pins import Pins, pinned_scale
from shapecorr.matching.prepared import SPACING
from shapecorr.matching.quality import pin_misses
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Assessment, Evidence, Hints

WEIGHTS_FILE = Path(__file__).with_name("verdict.json")  # from tools.results.calibrate
FLOOR = 0.01  # flaws below this are sampling noise
MOST_REVERSED = 0.3
SMALLEST_PART = 0.12  # of the area; less than a leg, which may belong to either side
PIN_SLACK, SCALE_SLACK = 2 * SPACING, 0.25
MIRROR_COST = 0.4  # a left femur fits a mirrored right one better by more than this
COMPLAINTS = {
    "stretch": "it tears or stretches the surface",
    "distortion": "it changes distances along the surface",
    "round_trip": "points do not come back to where they began",
    "reversal": "it turns part of the surface over",
    "unlikeness": "it pairs places that curve differently",
    "omission": "it leaves part of a shape uncovered",
}
ADVICE = "Check that both show the same kind of object, or give a few pins."


@dataclass(frozen=True)
class LogisticVerdict:
    """Weights go by the name of their evidence. Evidence that has no weight is passed over."""

    models: dict[str, str]  # the SHA-256 of each shipped model when the weights were fitted
    map_weights: dict[str, float]
    sample_weights: dict[str, float]
    typical: dict[str, float]  # each flaw's evidence on a right map
    # For a map whose evidence has one of these names, in place of `map_weights`.
    own_weights: dict[str, dict[str, float]] = field(default_factory=dict)
    version: int = 1

    @classmethod
    def load(cls) -> Self:
        return cls(**json.loads(WEIGHTS_FILE.read_text()))

    def __call__(self, mapping: SampleMap, evidence: Evidence, hints: Hints) -> Assessment:
        evidence = {**evidence, **map_evidence(mapping)}
        own = (weights for name, weights in self.own_weights.items() if name in evidence)
        terms = {name: w * evidence.get(name, 0) for name, w in next(own, self.map_weights).items()}
        risk, reason = self._explained(sum(terms.values()), evidence, mapping, hints.pins)
        cost = risk
        if not _is_held(hints.pins) and (share := _share_covered(mapping)) < SMALLEST_PART:
            reason = f"a part that covers {share:.0%} of a shape fits in several places."
            risk, reason = max(risk, 1), f"{reason} Give a few pins."
        if mapping.target.mirrored and hints.mirror == "auto":
            # It must beat the plain maps on its flaws alone.
            return Assessment(risk, reason, cost - min(0, terms.get("agreement", 0)) + MIRROR_COST)
        return Assessment(risk, reason, cost)

    def confidence(self, mapping: SampleMap, risk: float) -> FloatArray:
        """(n,), the chance that each sample lands within 5% of sqrt(area) of its twin."""
        evidence = sample_evidence(mapping, risk)
        return expit(-sum(weight * evidence[name] for name, weight in self.sample_weights.items()))

    def _explained(
        self, risk: float, evidence: Evidence, mapping: SampleMap, pins: Pins | None
    ) -> tuple[float, str]:
        conflict = _conflict_with(pins, mapping) if pins else 0
        risk += conflict
        advice = "Check the pins." if _is_held(pins) else ADVICE

        # A left-right flip keeps distances and comes back, so it is not left to the weights.
        if (share := np.exp(evidence["reversal"]) - FLOOR) > MOST_REVERSED:
            reason = f"it reverses the orientation of {share:.0%} of the surface. {advice}"
            return max(risk, 1), reason
        if risk < 0:
            return risk, "distortion, round trip, coverage and orientation are in order."
        if conflict > 2:
            return risk, "no smooth map honours the pins. Check that each pair is right."
        first, second, *_ = sorted(
            COMPLAINTS,
            key=lambda flaw: (self.typical[flaw] - evidence[flaw]) * self.map_weights[flaw],
        )
        return risk, f"{COMPLAINTS[first]}, and {COMPLAINTS[second]}. {advice}"


def map_evidence(mapping: SampleMap) -> dict[str, float]:
    partial = mapping.source_lacks or mapping.target_lacks
    # Little holds a part in place where it is mostly boundary, as on a scan from one side.
    boundary = partial * max(mapping.source.boundary.mean(), mapping.target.boundary.mean())
    flaws = dict(zip(Flaws._fields, np.log(mean_flaws(mapping) + FLOOR), strict=True))
    smallness = -np.log(_share_covered(mapping))
    return flaws | {
        "boundary": 10 * boundary,
        "smallness": smallness,
        "partial": partial,
        "constant": 1,
    }


def sample_evidence(mapping: SampleMap, risk: float) -> dict[str, FloatArray]:
    flaws = np.stack(flaws_at_samples(mapping), axis=1)
    for _ in range(3):  # a flaw casts doubt on its surroundings
        flaws = flaws[mapping.source.neighbors].mean(axis=1)
    local, ones = (
        dict(zip(Flaws._fields, np.log(flaws.T + FLOOR), strict=True)),
        np.ones(len(flaws)),
    )
    return local | {"map_risk": np.logaddexp(0, risk) * ones, "constant": ones}


def _is_held(pins: Pins | None) -> bool:
    return pins is not None and len(pins.source.samples) >= 3


def _conflict_with(pins: Pins, mapping: SampleMap) -> float:
    """In risk. Refinement drags any map through the pins, but their span still tells the scale."""
    conflict = 2 * max(0, pin_misses(mapping, pins) / PIN_SLACK - 1)
    if (scale := pinned_scale(mapping.source, mapping.target, pins)) is not None:
        conflict += 5 * max(0, abs(np.log(scale / mapping.scale)) - SCALE_SLACK)
    return conflict


def _share_covered(mapping: SampleMap) -> float:
    share = min(mapping.scale, 1 / mapping.scale) ** 2
    if mapping.source_lacks and mapping.target_lacks:
        ours, theirs = mapping.shared
        share = min(share, float(mapping.source.areas @ ours), float(mapping.target.areas @ theirs))
    return max(share, FLOOR)

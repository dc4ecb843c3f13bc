"""Whether to trust a map, and how far off each point may be: linear models of the evidence."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.matching.pins import Pins, pinned_scale
from shapecorr.matching.prepared import SPACING
from shapecorr.matching.quality.evidence import FLOOR
from shapecorr.matching.quality.flaws import pin_misses
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import ANY, Assessment, Errors, Evidence, Hints

WEIGHTS_FILE = Path(__file__).with_name("verdict.json")  # from tools.results.calibrate
MOST_REVERSED = 0.3  # of the surface
MIDDLING = 0.05  # an error
PIN_SLACK, SCALE_SLACK = 2 * SPACING, 0.25
MIRRORED_PARTS = 2.0  # a cost, for each unit of smallness
UNLIKE, UNLIKE_DISTORTION = "unlike", 0.16  # two species have under 0.1
COMPLAINTS = {
    "stretch": "it tears or stretches the surface",
    "distortion": "it changes distances along the surface",
    "round_trip": "points do not come back to where they began",
    "reversal": "it turns part of the surface over",
    "relief_mismatch": "it pairs places that curve differently",
    "uncovered": "it leaves part of a shape uncovered",
}
LEAST_BLAME = 0.3  # a flaw has no weight if others foretell it, and may be what shows most
ADVICE = "Check that both show the same kind of object, or give a few pins."

Weights = dict[str, float]


@dataclass(frozen=True)
class LogisticVerdict:
    """Each kind of map has its own weights, which go by the name of their evidence.

    A kind that calibration never met has those of `ANY`.
    A user's start may give evidence that has no weight. From one of ours, that is an error.
    """

    models: dict[str, str]  # the SHA-256 of each shipped model when the weights were fitted
    risk: dict[str, Weights]  # the log odds that a map is wrong
    location: dict[str, Weights]  # the mean logarithm of a sample's error
    spread: dict[str, Weights]  # the logarithm of its standard deviation
    typical: Weights  # each flaw's evidence on a right map
    version: int = 2

    @classmethod
    def load(cls) -> Self:
        return cls(**json.loads(WEIGHTS_FILE.read_text()))

    def __call__(self, mapping: SampleMap, evidence: Evidence, hints: Hints) -> Assessment:
        if (kind := evidence.get("kind", ANY)) != ANY:
            tables = *self.risk.values(), *self.location.values()
            if unknown := evidence.keys() - {"kind"}.union(*tables):
                raise KeyError(f"maps of kind '{kind}' have no weight for {sorted(unknown)}")
        risk = risk_of(self.risk, evidence)
        risk, reason = self._explained(risk, evidence, mapping, hints.pins)
        mirrored = mapping.target.mirrored and hints.mirror == "auto"
        return Assessment(risk, reason, cost_of(risk, evidence, mirrored))

    def errors(self, mapping: SampleMap, evidence: Evidence, risk: float) -> Errors:
        evidence = {**evidence, **risk_evidence(risk)}
        location = weighed(self.location, evidence) + np.zeros(len(mapping.forward))
        spread = np.exp(weighed(self.spread, {**evidence, **location_evidence(location)}))
        return Errors(np.exp(location.clip(max=0)), spread + np.zeros_like(location))

    def _explained(
        self, risk: float, evidence: Evidence, mapping: SampleMap, pins: Pins | None
    ) -> tuple[float, str]:
        conflict = _conflict_with(pins, mapping) if pins else 0
        risk += conflict
        advice = "Check the pins." if _has_three(pins) else ADVICE

        # A left-right flip keeps distances and comes back, so it is not left to the weights.
        if (share := np.exp(evidence["reversal"]) - FLOOR) > MOST_REVERSED:
            reason = f"it reverses the orientation of {share:.0%} of the surface. {advice}"
            return max(risk, 1), reason
        if risk >= 0 and conflict > 2:
            return risk, "no smooth map honours the pins. Check that each pair is right."
        if is_unlike(evidence):
            opinion = "trusts the map." if risk < 0 else f"doubts the map. {advice}"
            return risk, f"the shapes differ much in proportions, and the network {opinion}"
        if risk < 0:
            return risk, "distortion, round trip, coverage and orientation are in order."
        return risk, f"{self._complaint(evidence)}. {advice}"

    def _complaint(self, evidence: Evidence) -> str:
        """The one or two flaws that most exceed those of a right map."""
        excess = {
            complaint: (float(evidence[flaw]) - self.typical[flaw])
            * max(self.risk[ANY][flaw], LEAST_BLAME)
            for flaw, complaint in COMPLAINTS.items()
            if flaw in evidence
        }
        first, second, *_ = sorted(excess, key=excess.__getitem__, reverse=True)
        if excess[first] <= 0:
            return "it is smooth, but the shapes do not bear it out"
        return f"{first}, and {second}" if excess[second] > excess[first] / 3 else first


def risk_of(by_kind: dict[str, Weights], evidence: Evidence) -> float:
    kind = {"kind": UNLIKE} if is_unlike(evidence) else {}
    return float(weighed(by_kind, {**evidence, **kind}))


def is_unlike(evidence: Evidence) -> bool:
    """Whether it is the pair network's winning map between wholes of very different proportions.

    Its flaws then show how the shapes differ, and only the network's trust whether it is right.
    """
    is_whole = evidence.get("kind") == "pair" and "winner" in evidence and not evidence["partial"]
    return is_whole and bool(evidence["distortion"] > np.log(UNLIKE_DISTORTION))


def cost_of(risk: float, evidence: Evidence, mirrored: bool) -> float:
    """Two parts do not show whether their whole is bilateral, so a mirror must fit much better."""
    return risk + MIRRORED_PARTS * mirrored * evidence["two_parts"] * float(evidence["smallness"])


def weighed(by_kind: dict[str, Weights], evidence: Evidence) -> FloatArray:
    weights = by_kind.get(evidence.get("kind", ANY)) or by_kind[ANY]
    return np.asarray(sum(weight * evidence.get(name, 0) for name, weight in weights.items()))


def risk_evidence(risk: float) -> Evidence:
    """A map's risk, as evidence about its samples. Past some point a map is simply wrong."""
    return {"risk": min(risk, 3), "doubt": min(float(np.logaddexp(0, risk)), 3)}


def location_evidence(location: FloatArray) -> Evidence:
    """Errors vary most at a middling size: beyond it, a point is surely far off."""
    return {"location": location, "far": np.maximum(location - np.log(MIDDLING), 0)}


def _has_three(pins: Pins | None) -> bool:
    return pins is not None and len(pins.source.samples) >= 3


def _conflict_with(pins: Pins, mapping: SampleMap) -> float:
    """In risk. Refinement drags any map through the pins, but their span still tells the scale."""
    conflict = 2 * max(0, pin_misses(mapping, pins) / PIN_SLACK - 1)
    if (scale := pinned_scale(mapping.source, mapping.target, pins)) is not None:
        conflict += 5 * max(0, abs(np.log(scale / mapping.scale)) - SCALE_SLACK)
    return conflict

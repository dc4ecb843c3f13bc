"""Whether to trust a map, and where: two logistic models of its flaws."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from shapecorr.arrays import FloatArray
from shapecorr.matching import calibration
from shapecorr.matching.flaws import Flaws, flaws_at_samples, mean_flaws
from shapecorr.matching.pins import Pins, pinned_scale
from shapecorr.matching.prepared import SPACING
from shapecorr.matching.quality import pin_misses
from shapecorr.matching.sample_map import SampleMap

FLOOR = 0.01  # flaws below this are sampling noise
MOST_REVERSED = 0.3
SMALLEST_PART = 0.12  # of the area; less than a leg, which may belong to either side
PIN_SLACK, SCALE_SLACK = 2 * SPACING, 0.25
VOUCHED_WEIGHT = float(calibration.MAP_WEIGHTS[-2])
COMPLAINTS = (
    "it tears or stretches the surface",
    "it changes distances along the surface",
    "points do not come back to where they began",
    "it turns part of the surface over",
    "it pairs places that curve differently",
    "it leaves part of a shape uncovered",
)
ADVICE = "Check that both show the same kind of object, or give a few pins."


class Origin(NamedTuple):
    start: str
    vouched: bool  # the shapes are of the kind that the start is made for


class Verdict(NamedTuple):
    doubt: float  # the log odds that the map is wrong
    reason: str

    @property
    def reliable(self) -> bool:
        return self.doubt < 0


def judge(mapping: SampleMap, origin: Origin, pins: Pins | None) -> Verdict:
    flaws = mean_flaws(mapping)
    evidence = map_evidence(mapping, flaws, origin)
    doubt = float(evidence @ calibration.MAP_WEIGHTS)
    conflict = _conflict_with(pins, mapping) if pins else 0
    doubt += conflict
    held = pins is not None and len(pins.source.samples) >= 3
    advice = "Check the pins." if held else ADVICE

    # A left-right flip keeps distances and comes back, so it is not left to the weights.
    if (reversed_share := Flaws(*flaws).reversal) > MOST_REVERSED:
        reason = f"it reverses the orientation of {reversed_share:.0%} of the surface. {advice}"
        return Verdict(max(doubt, 1), reason)
    if not held and (share := _share_covered(mapping)) < SMALLEST_PART:
        reason = (
            f"a part that covers {share:.0%} of a shape fits in several places. Give a few pins."
        )
        return Verdict(max(doubt, 1), reason)
    if doubt < 0:
        return Verdict(doubt, "distortion, round trip, coverage and orientation are in order.")
    if conflict > 2:
        return Verdict(doubt, "no smooth map honours the pins. Check that each pair is right.")
    excess = (evidence - calibration.TYPICAL) * calibration.MAP_WEIGHTS
    first, second = np.argsort(-excess[: len(COMPLAINTS)])[:2]
    return Verdict(doubt, f"{COMPLAINTS[first]}, and {COMPLAINTS[second]}. {advice}")


def confidence(mapping: SampleMap, doubt: float) -> FloatArray:
    """(n,), the chance that each sample of the source lands within 5% of sqrt(area) of its twin."""
    return expit(-sample_evidence(mapping, doubt) @ calibration.SAMPLE_WEIGHTS)


def map_evidence(mapping: SampleMap, flaws: FloatArray, origin: Origin) -> FloatArray:
    partial = mapping.source_lacks or mapping.target_lacks
    # Little holds a part in place where it is mostly boundary, as on a scan from one side.
    boundary = partial * max(mapping.source.boundary.mean(), mapping.target.boundary.mean())
    smallness = -np.log(_share_covered(mapping))
    # Bent from a rigid alignment, a body may end back to front with few flaws.
    long_shot = origin == ("rigid", False)
    facts = 10 * boundary, smallness, partial, long_shot, origin.vouched, 1
    return np.array([*np.log(flaws + FLOOR), *facts])


def sample_evidence(mapping: SampleMap, doubt: float) -> FloatArray:
    flaws = np.stack(flaws_at_samples(mapping), axis=1)
    for _ in range(3):  # a flaw casts doubt on its surroundings
        flaws = flaws[mapping.source.neighbors].mean(axis=1)
    whole_map = np.broadcast_to([np.logaddexp(0, doubt), 1], (len(flaws), 2))
    return np.hstack([np.log(flaws + FLOOR), whole_map])


def _conflict_with(pins: Pins, mapping: SampleMap) -> float:
    """In doubt. Refinement drags any map through the pins, but their span still tells the scale."""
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

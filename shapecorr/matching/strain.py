"""Which pins to warn of: those that a map misses by far, where it is sure of itself."""

from shapecorr.arrays import BoolArray
from shapecorr.errors import ShapecorrWarning
from shapecorr.matching.mending import misses
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import SPACING
from shapecorr.matching.quality.selection import Candidate
from shapecorr.matching.quality.uncertainty import confidence
from shapecorr.matching.stages import Verdict

STRAINED = 4 * SPACING
SURE = 0.75  # a confidence
MOST_NAMED = 10


class StrainedPins(ShapecorrWarning):
    def __init__(self, pins: list[int]) -> None:
        super().__init__(pins)
        self.pins = pins  # from 0

    def __str__(self) -> str:
        numbers = ", ".join(str(pin + 1) for pin in self.pins[:MOST_NAMED])
        return f"the map is strained at pin {numbers}. Check that both ends are the same point."


def strained(unpinned: Candidate, pins: Pins, verdict: Verdict) -> BoolArray:
    """(p,). Where the map is doubtful at either end of a pin, it is the map that is at fault."""
    mapping = unpinned.mapping
    sure = confidence(verdict.errors(mapping, unpinned.evidence, unpinned.assessment.risk)) > SURE
    here, there = pins.source.samples, pins.target.samples
    is_covered = mapping.sizes[1] * mapping.round_trips[1][there] < STRAINED
    is_sure = sure[here] & sure[mapping.backward[there]] & is_covered
    return is_sure & (misses(mapping, pins) > STRAINED)

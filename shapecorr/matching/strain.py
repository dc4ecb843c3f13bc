"""Which pins to warn of: those that a map misses by far, where it is otherwise sound."""

import numpy as np

from shapecorr.arrays import BoolArray
from shapecorr.errors import ShapecorrWarning
from shapecorr.matching.mending import misses
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import SPACING
from shapecorr.matching.sample_map import SampleMap

STRAINED = 4 * SPACING
MOST_NAMED = 10


class StrainedPins(ShapecorrWarning):
    def __init__(self, pins: list[int]) -> None:
        super().__init__(pins)
        self.pins = pins  # from 0

    def __str__(self) -> str:
        numbers = ", ".join(str(pin + 1) for pin in self.pins[:MOST_NAMED])
        return f"the map is strained at pin {numbers}. Check that both ends are the same point."


def strained(unpinned: SampleMap, pins: Pins) -> BoolArray:
    """(p,). Beside a tear, or on a limb that the map leaves uncovered, the map is at fault."""
    is_strained = misses(unpinned, pins) > STRAINED
    for way, end in zip((unpinned, unpinned.inverse), pins, strict=True):
        images, around = way.forward[way.source.neighbors], way.source.neighbors[end.samples]
        spans = way.sizes[1] * way.target.distances[images[:, :1], images].max(axis=1)
        is_sound = (spans < 2 * STRAINED) & (way.sizes[0] * way.round_trips[0] < STRAINED)
        is_strained &= np.all(is_sound[around], axis=1)
    return is_strained

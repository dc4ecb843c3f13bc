"""A wrong pin among right ones is honoured, so it shows only when the map is let go of."""

from dataclasses import replace

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import ShapecorrWarning, warn
from shapecorr.matching.fit.loop import Fitting
from shapecorr.matching.fit.presets import STIFF_ARAP
from shapecorr.matching.pins import Pins
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints

RELEASE = Fitting([replace(STIFF_ARAP, levels=(8, 8, 8, 5, 3, 2, 1), held=2)])
STRAINED = 0.09  # of the larger shape's sqrt(area)
MOST_NAMED = 10


class StrainedPins(ShapecorrWarning):
    def __init__(self, pins: list[int]) -> None:
        super().__init__(pins)
        self.pins = pins  # from 0

    def __str__(self) -> str:
        numbers = ", ".join(str(pin + 1) for pin in self.pins[:MOST_NAMED])
        return f"the map is strained at pin {numbers}. Check that both ends are the same point."


def warn_of_strain(mapping: SampleMap, pins: Pins) -> None:
    if strained := np.flatnonzero(recoil(mapping, pins) > STRAINED).tolist():
        warn(StrainedPins(strained))


def recoil(mapping: SampleMap, pins: Pins) -> FloatArray:
    """(p,), how far from each pin the map springs back without them."""
    (freed,) = RELEASE([mapping], Hints())
    misses = mapping.target.distances[freed.forward[pins.source.samples], pins.target.samples]
    return misses / max(1, mapping.scale)

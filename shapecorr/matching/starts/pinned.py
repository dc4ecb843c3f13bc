"""Starts from the user's pins."""

from collections.abc import Iterator

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.matching.nearest import nearest_both_ways
from shapecorr.matching.pins import Pins, pinned_scale
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import Overlap, SampleMap
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.matching.starts.growth import Bearings, smoothed

MOST = 24  # pins that are used; the refinement honours all
UNEQUAL = 1.08  # pins that span more of one shape than of the other say that it is a part


class PinStart:
    name = "pins"

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
        for rough in _maps(source, target, hints.pins) if hints.pins else ():
            yield Proposal([rough])


def _maps(source: Prepared, target: Prepared, pins: Pins) -> list[SampleMap]:
    """A map between whole shapes, and a partial one if the pins suggest that."""
    chosen = np.unique(np.linspace(0, len(pins.source.samples) - 1, MOST).astype(np.int64))
    ours, theirs = pins.source.samples[chosen], pins.target.samples[chosen]
    if (scale := pinned_scale(source, target, pins)) is None:
        return []

    def grown(a: Bearings, b: Bearings, scale: float) -> tuple[IntArray, IntArray]:
        every = np.arange(len(chosen))
        return nearest_both_ways(a.coordinates(every, scale), b.coordinates(every))

    here, there = Bearings.of(source, ours), Bearings.of(target, theirs)
    maps = [smoothed(SampleMap(source, target, *grown(here, there, scale)))]
    part = Overlap(source_lacks=True)
    if scale < 1 / UNEQUAL:
        maps.append(smoothed(SampleMap(source, target, *grown(here, there, scale), scale, part)))
    elif scale > UNEQUAL:
        found = grown(there, here, 1 / scale)
        maps.append(smoothed(SampleMap(target, source, *found, 1 / scale, part)).reversed())
    return maps

"""Starts for a part of a shape, from the extremities that it has kept. Its scale is unknown."""

from collections.abc import Iterator

import numpy as np

from shapecorr.matching.nearest import nearest_both_ways
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.quality import roughness
from shapecorr.matching.refiners.recipes import coarse_to_fine
from shapecorr.matching.sample_map import SampleMap, distinct
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.matching.starts.extremities import assignments, find_tips
from shapecorr.matching.starts.growth import Bearings

SCALES = np.sqrt(np.geomspace(0.9, 0.2, 8))  # from the shares of the whole's area that are tried
GROWN, COMPARED, KEPT = 30, 150, 24
APART = 0.08


class PartialStart:
    name = "partial"

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
        for part_first in (True, False):
            if not (source if part_first else target).is_open:
                continue
            yield Proposal([_refined(source, target, hints, part_first)])


def _refined(source: Prepared, target: Prepared, hints: Hints, part_first: bool) -> SampleMap:
    if part_first:
        maps = _maps(source, target, hints.pins)
    else:
        maps = [each.reversed() for each in _maps(target, source, hints.reversed().pins)]
    return coarse_to_fine(maps, hints)[0] if hints.refine else maps[0]


def _maps(part: Prepared, whole: Prepared, pins: Pins | None) -> list[SampleMap]:
    """Many distinct maps from a part into a whole. Only a refinement can tell them apart."""
    # A stump points to a tip that was cut off, but misleads if little of its limb remains.
    ranked = (
        sorted(_grown(part, whole, off_boundary), key=lambda rough: roughness(rough, pins))[
            :COMPARED
        ]
        for off_boundary in (True, False)
    )
    return [rough for maps in ranked for rough in distinct(maps, KEPT, APART)]


def _grown(part: Prepared, whole: Prepared, off_boundary: bool) -> Iterator[SampleMap]:
    theirs = find_tips(whole)
    there = Bearings.of(whole, theirs.samples)
    for scale in SCALES:
        ours = find_tips(part, scale, off_boundary)
        here = Bearings.of(part, ours.samples)
        for count in {len(ours.samples), max(2, len(ours.samples) - 1)}:
            for row in assignments(ours.leading(count), theirs)[:GROWN]:
                own = here.coordinates(np.arange(len(row)), scale)
                found = nearest_both_ways(own, there.coordinates(row))
                yield SampleMap(part, whole, *found, scale, source_lacks=True)

"""Starts for a part of a shape, from the extremities that it has kept. Its scale is unknown."""

import numpy as np

from shapecorr.matching.nearest import nearest_both_ways
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.quality import roughness
from shapecorr.matching.sample_map import SampleMap, distinct
from shapecorr.matching.starts.extremities import assignments, find_tips
from shapecorr.matching.starts.growth import Bearings, smoothed

SCALES = np.sqrt(np.geomspace(0.9, 0.2, 8))  # from the shares of the whole's area that are tried
GROWN, SMOOTHED = 16, 30


def partial_starts(
    part: Prepared, whole: Prepared, count: int, pins: Pins | None
) -> list[SampleMap]:
    """Up to `count` distinct maps from a part into a whole, the least distorted first."""
    theirs, maps = find_tips(whole), []
    there = Bearings.of(whole, theirs.samples)
    for scale in SCALES:
        ours = find_tips(part, scale, off_rim=True)
        here = Bearings.of(part, ours.samples)
        for count_kept in {len(ours.samples), max(2, len(ours.samples) - 1)}:
            for row in assignments(ours.leading(count_kept), theirs)[:GROWN]:
                found = nearest_both_ways(
                    here.coordinates(np.arange(len(row)), scale), there.coordinates(row)
                )
                maps.append(SampleMap(part, whole, *found, scale, source_lacks=True))
    maps = sorted(maps, key=lambda m: roughness(m, pins))[:SMOOTHED]
    maps = [smoothed(m) for m in maps]
    return distinct(sorted(maps, key=lambda m: roughness(m, pins)), count)

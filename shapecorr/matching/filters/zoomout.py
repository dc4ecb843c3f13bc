"""ZoomOut (Melzi et al. 2019): to and fro between a point map and a growing functional map."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.matching.fit.presets import polish
from shapecorr.matching.nearest import nearest_both_ways
from shapecorr.matching.pins import Pins, with_pins
from shapecorr.matching.prepared import BASIS_SIZE, SAMPLES, Prepared
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints

SIZES = range(10, BASIS_SIZE + 1, 5)


def zoomout(maps: Sequence[SampleMap], hints: Hints) -> list[SampleMap]:
    """For near isometries. A part lacks the eigenfunctions of its whole, and gets `polish`."""
    if maps[0].overlap.is_partial:
        return polish(maps, hints)
    return [
        replace(
            each,
            forward=_one_way(each.source, each.target, each.forward, hints.pins),
            backward=_one_way(each.target, each.source, each.backward, hints.reversed().pins),
            moved=None,
            vertex_map=None,
        )
        for each in map(SampleMap.completed, maps)
    ]


def _one_way(source: Prepared, target: Prepared, images: IntArray, pins: Pins | None) -> IntArray:
    for size in SIZES:
        ours, theirs = source.basis.functions[:, :size], target.basis.functions[:, :size]
        here, there = with_pins((np.arange(SAMPLES), images), pins)
        rows = ours[here].T * source.areas[here]
        pullback = np.linalg.solve(rows @ ours[here], rows @ theirs[there])
        images = nearest_both_ways(ours, theirs @ pullback.T)[0]
    return images

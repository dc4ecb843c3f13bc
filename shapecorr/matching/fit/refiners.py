"""The refiners that starts name: each is a few algorithms, in an order that suits its maps."""

from collections.abc import Sequence

import numpy as np

from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.threads import in_threads
from shapecorr.matching.fit.annealed_arap import annealed_arap
from shapecorr.matching.fit.arap import FIRM, LAST, LIGHT, STIFF, SUPPLE, TOUCH, arap
from shapecorr.matching.fit.averaging import averaged
from shapecorr.matching.fit.partial_shells import best_partial_shells
from shapecorr.matching.fit.smooth_shells import POSED, best_smooth_shells, smooth_shells
from shapecorr.matching.fit.warp import warp
from shapecorr.matching.overlap import trimmed_to_the_edges
from shapecorr.matching.pins import Pins
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints

COPY_GAP = 0.025  # a sample's spacing; two people in one pose differ by more on average


def coarse_to_fine(maps: Sequence[SampleMap], hints: Hints) -> list[SampleMap]:
    """For very rough maps: Smooth Shells picks the best and pulls it into place, then ARAP."""
    pins = hints.pins
    if maps[0].overlap.target_lacks:
        best = best_partial_shells([each.reversed() for each in maps], hints.reversed().pins)
        return [arap(best.reversed(), FIRM, pins)]
    if maps[0].overlap.source_lacks:
        return [arap(best_partial_shells(maps, pins), FIRM, pins)]
    return [arap(best_smooth_shells(maps, pins), SUPPLE, pins)]


def hold_in_place(maps: Sequence[SampleMap], hints: Hints) -> list[SampleMap]:
    """For maps whose pose is right and whose places are rough, whatever each shape lacks.

    Sliding finds the least distortion, which misleads between species. So the map ends between
    that and the rough map's own places.
    """

    def refined(rough: SampleMap, pins: Pins | None) -> SampleMap:
        if rough.overlap.target_lacks and not rough.overlap.source_lacks:
            return refined(rough.reversed(), pins and pins.reversed()).reversed()
        if rough.overlap.source_lacks:
            slid, finish = annealed_arap(rough, pins), LAST
        else:
            slid, finish = smooth_shells(rough, POSED, pins), SUPPLE
        mean = averaged(*in_threads(lambda job: arap(*job, pins), [(slid, finish), (rough, LIGHT)]))
        fitted = arap(mean, TOUCH, pins)
        return trimmed_to_the_edges(fitted) if rough.overlap.target_lacks else fitted

    return [refined(each, hints.pins) for each in maps]


def polish(maps: Sequence[SampleMap], hints: Hints) -> list[SampleMap]:
    """For maps that are noisy but in place: ARAP, then a warp if one shape remeshes the other."""
    if maps[0].overlap.is_partial:
        return [arap(each, STIFF, hints.pins) for each in maps]
    fitted = (arap(each, FIRM, hints.pins) for each in maps)
    return [warp(each, hints.pins) if _hardly_bends(each) else each for each in fitted]


def near_rigid(maps: Sequence[SampleMap], hints: Hints) -> list[SampleMap]:
    """For specimens that differ in shape but not in pose: a smooth warp of space."""
    return [warp(each, hints.pins) for each in maps]


def _hardly_bends(fitted: SampleMap) -> bool:
    assert fitted.moved is not None
    points = fitted.source.points
    misses = best_similarity(points, fitted.moved)(points) - fitted.moved
    return bool(np.quantile(np.linalg.norm(misses, axis=1), 0.99) < COPY_GAP)

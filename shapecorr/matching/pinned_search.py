"""The search when the user has given pins, which should change only what they contradict."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapecorr.arrays import BoolArray
from shapecorr.errors import warn
from shapecorr.matching.fit.presets import RELEASE
from shapecorr.matching.mending import MISSED, mended, misses
from shapecorr.matching.quality.selection import ELSEWHERE, Candidate, winner_among
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.search import Search, Step, assessed, run
from shapecorr.matching.stages import Hints, Verdict
from shapecorr.matching.strain import StrainedPins, strained


def best_map(plan: Sequence[Step], search: Search, verdict: Verdict) -> Candidate | None:
    """The map that the shapes give alone is mended, unless the pins lead to another altogether."""

    def winner(hints: Hints) -> Candidate | None:
        found = run(plan, search._replace(hints=hints), verdict)
        return winner_among(found, verdict, hints) if found else None

    hints, pins = search.hints, search.hints.pins
    if pins is None or not hints.refine:
        return winner(hints)
    free = winner(unpinned := replace(hints, pins=None))
    if free and free.assessment.reliable and misses(free.mapping, pins).max() <= MISSED:
        return free._replace(mapping=mended(free.mapping, pins))

    guided = winner(hints)
    if free:
        best = assessed(free.start, free.proposal, mended(free.mapping, pins), unpinned, verdict)
        doubted = strained(free, pins, verdict)
        if guided is None or _is_same_at_large(guided.mapping, free.mapping):
            # A tear counts against a map, but one that the pins ask for is no flaw.
            assessment = min(each.assessment for each in (free, guided) if each)
            return _warned(best._replace(assessment=assessment), doubted)
        # A part may have slid or turned as a whole, which mending does not undo.
        is_adrift = (
            free.mapping.overlap.is_partial and np.median(misses(free.mapping, pins)) > MISSED
        )
        explains_pins = (doubted.any() or is_adrift) and guided.assessment.reliable
        if best.assessment.cost < guided.assessment.cost and not explains_pins:
            return _warned(best, doubted)
    if guided is None:
        return None
    # Pins that contradict each other show once the map that they led to is let go.
    (let_go,) = RELEASE([guided.mapping], Hints())
    released = assessed(guided.start, guided.proposal, let_go, unpinned, verdict)
    best = guided._replace(mapping=mended(guided.mapping, pins))
    return _warned(best, strained(released, pins, verdict))


def _is_same_at_large(one: SampleMap, other: SampleMap) -> bool:
    gaps = one.sizes[1] * one.target.distances[one.forward, other.forward]
    is_near = np.median(gaps[one.shared[0]]) < ELSEWHERE * one.sizes[0] / 2
    return one.target is other.target and bool(is_near)


def _warned(best: Candidate, doubted: BoolArray) -> Candidate:
    if best.assessment.reliable and doubted.any():
        warn(StrainedPins(np.flatnonzero(doubted).tolist()))
    return best

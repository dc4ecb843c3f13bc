"""Search with the pair network for the few distinct ways in which two shapes may match."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from shapecorr.geometry.threads import in_threads
from shapecorr.matching.anchors import Anchors
from shapecorr.matching.outline import Outline
from shapecorr.matching.soft_match import Encounter, SoftMatch
from shapecorr.models.pair.network import PairNetwork
from shapecorr.models.pair.tokens import COARSE

STEP = 1.38  # between the scales that are tried; the network bears half of it
LADDER = STEP ** np.array([-1, 1, -2, 2, -3, 3, -4, 4])
ROUNDS = 4
SURE = 0.8  # a trust past which no other scale is tried
OWN_UNITS = 0.12  # in trust; the files' units are right more often than the network can tell
GUESSES = (7, 3)  # at the likeliest scale, and the next
GUESS_WIDTH, APART = 0.15, 0.07
MOST = 4  # rivals
MARGIN = 0.5  # of trust, by which one may trail where there is little overlap to judge it by


def rivals(
    network: PairNetwork, outlines: tuple[Outline, Outline], pins: Anchors, own_scale: float
) -> list[SoftMatch]:
    """Coarse matches, the most trusted first. `own_scale` is the one that the files' units give."""

    def probe(scale: float) -> SoftMatch:
        return Encounter(network, outlines, scale, COARSE).run(ROUNDS, pins)

    def merit(match: SoftMatch) -> float:
        return match.trust + OWN_UNITS * (match.encounter.scale == own_scale)

    first = [own_scale] if LADDER.min() / STEP < own_scale < LADDER.max() * STEP else []
    found = in_threads(probe, first + _unlike([1.0], first))
    if unsure := not any(each.trust > SURE and min(each.overlaps) > 0.3 for each in found):
        found += in_threads(probe, _unlike(LADDER.tolist(), first))
    if not len(pins.here):
        likeliest = sorted(found, key=merit, reverse=True)
        jobs = [*zip(likeliest, GUESSES if unsure else GUESSES[-1:], strict=False)]
        found += chain(*in_threads(lambda job: [*_guesses(*job)], jobs))

    kept: list[SoftMatch] = []
    found.sort(key=merit, reverse=True)
    margin = MARGIN * (1 - 0.7 * min(found[0].overlaps))
    for each in found:
        if len(kept) == MOST or merit(each) < merit(found[0]) - margin:
            break
        if all(each.gap_to(other) > APART for other in kept):
            kept.append(each)
    return kept


def _unlike(scales: list[float], tried: list[float]) -> list[float]:
    return [s for s in scales if all(abs(np.log(s / other)) > np.log(STEP) / 4 for other in tried)]


def _guesses(known: SoftMatch, count: int) -> Iterator[SoftMatch]:
    """Pin, again and again, the likeliest pair of tokens that no match so far accounts for."""
    source, target = known.encounter.source, known.encounter.target
    near_here, near_there = (
        end.distances_to(end.samples) < GUESS_WIDTH for end in (source, target)
    )
    chances = known.encounter.opening()
    for _ in range(count):
        chances *= 1 - (known.chances[0] @ near_there).clip(0, 1)
        here, there = np.unravel_index(chances.argmax(), chances.shape)
        chances[np.outer(near_here[here], near_there[there])] = 0
        pin = Anchors(source.samples[[here]], target.samples[[there]], np.ones(1))
        yield (known := known.encounter.run(ROUNDS, pin))

"""Search with the pair network for the few distinct ways in which two shapes may match."""

from collections.abc import Iterator
from operator import attrgetter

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
SURE = 0.75  # a trust past which no other scale is tried
GUESSES = (4, 2)  # at the likeliest scale, and the next
GUESS_WIDTH, APART = 0.15, 0.07
MOST, MARGIN = 4, 0.25  # rivals, and the trust by which they may trail


def rivals(
    network: PairNetwork, outlines: tuple[Outline, Outline], pins: Anchors, own_scale: float
) -> list[SoftMatch]:
    """Coarse matches, the most trusted first. `own_scale` is the one that the files' units give."""

    def probe(scale: float) -> SoftMatch:
        return Encounter(network, outlines, scale, COARSE).run(ROUNDS, pins)

    first = [own_scale] if LADDER.min() / STEP < own_scale < LADDER.max() * STEP else []
    found = in_threads(probe, first + _unlike([1.0], first))
    if max(each.trust for each in found) < SURE:
        found += in_threads(probe, _unlike(LADDER.tolist(), first))
    found.sort(key=attrgetter("trust"), reverse=True)
    if not len(pins.here):
        # The files' own units are right more often than the network can tell.
        likeliest = sorted(
            found, key=lambda each: -each.trust - 0.1 * (each.encounter.scale in first)
        )
        for guessed in in_threads(
            lambda job: [*_guesses(*job)], [*zip(likeliest, GUESSES, strict=False)]
        ):
            found += guessed

    kept: list[SoftMatch] = []
    for each in sorted(found, key=attrgetter("trust"), reverse=True):
        if kept and (len(kept) == MOST or each.trust < kept[0].trust - MARGIN):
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

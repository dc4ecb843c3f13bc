"""Search with the pair network for the few distinct ways in which two shapes may match."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from shapecorr.geometry.threads import in_threads
from shapecorr.matching.starts.pair.anchors import Anchors
from shapecorr.matching.starts.pair.outline import Outline
from shapecorr.matching.starts.pair.soft_match import EncodedPair, SoftMatch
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


class RivalSearch:
    """It begins with a first look: at the scale that the files' units give, and at equal areas."""

    def __init__(
        self,
        network: PairNetwork,
        outlines: tuple[Outline, Outline],
        pins: Anchors,
        own_scale: float,
    ) -> None:
        self.network, self.outlines, self.pins, self.own_scale = network, outlines, pins, own_scale
        self.own = [own_scale] if LADDER.min() / STEP < own_scale < LADDER.max() * STEP else []
        self.first = in_threads(self._probe, self.own + _unlike([1.0], self.own))
        self.is_sure = any(each.trust > SURE and min(each.overlaps) > 0.3 for each in self.first)

    def rivals(self) -> list[SoftMatch]:
        """Coarse matches, the most trusted first."""
        found = [*self.first]
        if not self.is_sure:
            found += in_threads(self._probe, _unlike(LADDER.tolist(), self.own))
        if not len(self.pins.here):
            likeliest = sorted(found, key=self._merit, reverse=True)
            jobs = [*zip(likeliest, GUESSES[-1:] if self.is_sure else GUESSES, strict=False)]
            found += chain(*in_threads(lambda job: [*_guesses(*job)], jobs))

        kept: list[SoftMatch] = []
        found.sort(key=self._merit, reverse=True)
        least = self._merit(found[0]) - MARGIN * (1 - 0.7 * min(found[0].overlaps))
        for each in found:
            if len(kept) == MOST or self._merit(each) < least:
                break
            if all(each.gap_to(other) > APART for other in kept):
                kept.append(each)
        return kept

    def _probe(self, scale: float) -> SoftMatch:
        return EncodedPair(self.network, self.outlines, scale, COARSE).run(ROUNDS, self.pins)

    def _merit(self, match: SoftMatch) -> float:
        return match.trust + OWN_UNITS * (match.encoded.scale == self.own_scale)


def _unlike(scales: list[float], tried: list[float]) -> list[float]:
    return [s for s in scales if all(abs(np.log(s / other)) > np.log(STEP) / 4 for other in tried)]


def _guesses(known: SoftMatch, count: int) -> Iterator[SoftMatch]:
    """Pin, again and again, the likeliest pair of tokens that no match so far accounts for."""
    source, target = known.encoded.source, known.encoded.target
    near_here, near_there = (
        end.distances_to(end.samples) < GUESS_WIDTH for end in (source, target)
    )
    chances = known.encoded.opening()
    for _ in range(count):
        chances *= 1 - (known.chances[0] @ near_there).clip(0, 1)
        here, there = np.unravel_index(chances.argmax(), chances.shape)
        chances[np.outer(near_here[here], near_there[there])] = 0
        pin = Anchors(source.samples[[here]], target.samples[[there]], np.ones(1))
        yield (known := known.encoded.run(ROUNDS, pin))

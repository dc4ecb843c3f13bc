"""Search with the pair network for the few distinct ways in which two shapes may match."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from shapecorr.geometry.threads import in_threads
from shapecorr.matching.sample_map import SampleMap, distinct
from shapecorr.matching.starts.pair.anchors import SamplePairs
from shapecorr.matching.starts.pair.outline import Outline
from shapecorr.matching.starts.pair.soft_match import EncodedPair, SoftMatch
from shapecorr.models.pair.network import PairNetwork
from shapecorr.models.pair.tokens import COARSE

STEP = 1.38  # between the scales that are tried; the network tolerates an error of half a step
SCALES = STEP ** np.array([-1, 1, -2, 2, -3, 3, -4, 4])
SURE = 0.8  # a trust past which nothing else is tried
OWN_UNITS = 0.12  # in trust; the files' units are right more often than the network can tell
GUESSES = (7, 3)  # at the likeliest scale, and the next
GUESS_WIDTH = 0.15
MARGIN = 0.5  # of trust, by which a rival may trail where there is little overlap to judge it by


class RivalSearch:
    """It begins with a first try: at the scale that the files' units give, and at equal areas."""

    def __init__(self, network: PairNetwork, outlines: list[Outline], pins: SamplePairs) -> None:
        self.network, self.outlines, self.pins = network, outlines, pins
        self.own_scale = outlines[0].shape.cleaned.scale / outlines[1].shape.cleaned.scale
        is_plausible = SCALES.min() / STEP < self.own_scale < SCALES.max() * STEP
        self.own = [self.own_scale] if is_plausible else []
        self.first = in_threads(self._at_scale, self.own + _unlike([1.0], self.own))
        self.sure = [each for each in self.first if each.trust > SURE and min(each.shares) > 0.3]

    def rivals(self) -> list[SoftMatch]:
        """Coarse matches, the most trusted first."""
        found = [*self.first]
        if not self.sure:
            found += in_threads(self._at_scale, _unlike(SCALES.tolist(), self.own))
        if not (self.sure or len(self.pins.here)):
            jobs = [*zip(sorted(found, key=self._merit, reverse=True), GUESSES, strict=False)]
            found += chain(*in_threads(lambda job: [*_guesses(*job)], jobs))
        found.sort(key=self._merit, reverse=True)
        least = self._merit(found[0]) - MARGIN * (1 - 0.7 * min(found[0].shares))
        return distinct([each for each in found if self._merit(each) >= least], SoftMatch.gap_to)

    @property
    def likeliest(self) -> SoftMatch:
        """Of the first try."""
        return max(self.first, key=lambda each: each.trust)

    def near(self, rough: SampleMap) -> SoftMatch:
        encoded = EncodedPair(self.network, self.outlines, rough.scale, COARSE)
        return encoded.run(self.pins, SamplePairs.of_map(rough))

    def _at_scale(self, scale: float) -> SoftMatch:
        return EncodedPair(self.network, self.outlines, scale, COARSE).run(self.pins)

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
        pin = SamplePairs(source.samples[[here]], target.samples[[there]], np.ones(1))
        yield (known := known.encoded.run(pin))

"""The pair network at work on two prepared shapes, and what its beliefs say."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.matching.anchors import Anchors
from shapecorr.matching.prepared import Prepared
from shapecorr.models.pair.hints import PIN_PRIOR, map_prior, pin_conflict
from shapecorr.models.pair.network import Belief, PairNetwork
from shapecorr.models.pair.tokens import Sketch, tokenize

MODE_WIDTH = 1.3  # in spacings of the tokens
NO_PINS = Anchors(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


class End(NamedTuple):
    """One of the two shapes."""

    shape: Prepared
    size: float  # its sqrt(area), where the larger has one
    samples: IntArray  # (n,), those that are tokens

    def distances_to(self, samples: IntArray) -> FloatArray:
        """(s, n)"""
        return np.float32(self.size) * self.shape.distances[samples[:, None], self.samples]


class Encounter:
    """Two shapes at one relative scale and one density of tokens, encoded once for many runs."""

    def __init__(
        self,
        network: PairNetwork,
        shapes: tuple[Prepared, Prepared],
        sketches: tuple[Sketch, Sketch],
        scale: float,
        density: int,
    ) -> None:
        self.network, self.scale, self.density = network, scale, density
        sizes = min(scale, 1), min(1 / scale, 1)
        self.pair = tokenize(sketches[0], sizes[0], density), tokenize(sketches[1], sizes[1], density)
        self.source, self.target = (
            End(shapes[i], sizes[i], sketches[i].sampling.samples[: len(self.pair[i].masses)])
            for i in (0, 1)
        )
        self._encoded = network.encode(self.pair)

    def run(self, rounds: int, pins: Anchors = NO_PINS, near: Anchors | None = None) -> "SoftMatch":
        """The match must honour `pins`, and only begins from `near`."""
        ours, theirs = self.source.distances_to(pins.here), self.target.distances_to(pins.there)
        conflict = pin_conflict(ours, theirs)
        prior = -PIN_PRIOR * conflict
        if near is not None:
            ranges = self.source.distances_to(near.here)
            images = near.there[ranges.argmin(axis=0)]
            prior += map_prior(self.target.distances_to(images) - ranges.min(axis=0)[:, None])
        opening = self.network.opening(self._encoded, prior)
        *_, last = islice(self.network.rounds(self._encoded, opening, conflict), rounds)
        return SoftMatch(self, last)

    def opening(self) -> FloatArray:
        """(n, m), the chance of each match by the tokens' own features."""
        return np.exp(self.network.opening(self._encoded).forward[:, :-1].clip(-30))


@dataclass(frozen=True)
class SoftMatch:
    encounter: Encounter
    belief: Belief

    @cached_property
    def chances(self) -> tuple[FloatArray, FloatArray]:
        """(n, m) and (m, n); a row sums to the chance that its token has a twin."""
        forward, backward = (np.exp(way[:, :-1].clip(-30)) for way in self.belief[:2])
        return forward, backward

    @cached_property
    def overlaps(self) -> tuple[float, float]:
        """The share of the source, and of the target, that has a twin."""
        ours, theirs = (
            float(np.average(way.sum(axis=1) > 0.5, weights=tokens.masses))
            for way, tokens in zip(self.chances, self.encounter.pair, strict=True)
        )
        return ours, theirs

    @cached_property
    def trust(self) -> float:
        """The share of its matches that the network expects to be right."""
        masses = np.concatenate([tokens.masses for tokens in self.encounter.pair])
        claimed = masses * np.concatenate([way.sum(axis=1) for way in self.chances])
        return float(claimed @ expit(self.belief.trust) / (claimed.sum() + 1))

    @cached_property
    def anchors(self) -> Anchors:
        """The tokens of both shapes that have a twin, each with the sample that it lands on."""
        source, target = self.encounter.source, self.encounter.target
        spacing = self.encounter.density**-0.5
        there = _centers_of_modes(self.chances[0], target, spacing)
        here = _centers_of_modes(self.chances[1], source, spacing)
        claimed = np.concatenate([way.sum(axis=1) for way in self.chances])
        kept = claimed >= min(0.5, np.sort(claimed)[-12])
        return Anchors(
            np.concatenate([source.samples, here])[kept],
            np.concatenate([there, target.samples])[kept],
            (claimed * expit(self.belief.trust))[kept] + 1e-3,
        )


def _centers_of_modes(chances: FloatArray, end: End, spacing: float) -> IntArray:
    """(n,), the sample amid each row's likeliest cluster of tokens, which is finer than they."""
    nearness = np.exp(-0.5 * (end.distances_to(end.samples) / (MODE_WIDTH * spacing)).clip(0, 3) ** 4)
    weights = chances * nearness[(chances @ nearness).argmax(axis=1)].round(3)
    return (weights @ end.shape.distances[end.samples] ** 2).argmin(axis=1)

"""Run the pair network on two prepared shapes, and read a match from its probabilities."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.procrustes import similarity_misses
from shapecorr.geometry.threads import cached_property
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import Overlap
from shapecorr.matching.starts.pair.anchors import NO_PINS, SamplePairs
from shapecorr.matching.starts.pair.outline import Outline
from shapecorr.models.pair.hints import PIN_PRIOR, map_prior, pin_conflict
from shapecorr.models.pair.network import Belief, PairNetwork
from shapecorr.models.pair.tokens import tokenize

ROUNDS = 4
MODE_WIDTH = 1.3  # in spacings of the tokens
SHORT = (0.2, 0.6)  # twice the distances that tell the scale
# A shape lacks something if this share of the other has no twin on it, and lies past its boundary;
# or this share, wherever it lies. Less is the network's error.
PAST_AN_EDGE, ANYWHERE = 0.03, 0.2
UNRESOLVED = 10  # more of that error, for each unit of a cloud's sparseness
EDGE_WIDTH = 0.08


class End(NamedTuple):
    """One of the two shapes."""

    shape: Prepared
    size: float  # its sqrt(area), in the pair's unit
    samples: IntArray  # (n,), those that are tokens

    def distances_to(self, samples: IntArray) -> FloatArray:
        """(s, n)"""
        return np.float32(self.size) * self.shape.distances[samples[:, None], self.samples]


class EncodedPair:
    """Two shapes at one relative scale and one density of tokens, encoded once for many runs."""

    def __init__(
        self, network: PairNetwork, outlines: list[Outline], scale: float, density: int
    ) -> None:
        self.network, self.scale, self.density = network, scale, density
        ours, theirs = outlines
        unit = max(scale * ours.extent, theirs.extent)
        self.pair = (
            tokenize(ours.sketch, scale * ours.extent / unit, density),
            tokenize(theirs.sketch, theirs.extent / unit, density),
        )
        self.source = End(ours.shape, scale / unit, ours.samples[: len(self.pair[0].masses)])
        self.target = End(theirs.shape, 1 / unit, theirs.samples[: len(self.pair[1].masses)])
        self._encoded = network.encode(self.pair)

    def run(
        self, pins: SamplePairs = NO_PINS, near: SamplePairs | None = None, rounds: int = ROUNDS
    ) -> "SoftMatch":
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
    encoded: EncodedPair
    belief: Belief

    @cached_property
    def chances(self) -> tuple[FloatArray, FloatArray]:
        """(n, m) and (m, n); a row sums to the chance that its token has a twin."""
        forward, backward = (np.exp(way[:, :-1].clip(-30)) for way in self.belief[:2])
        return forward, backward

    @cached_property
    def shares(self) -> tuple[float, float]:
        """The share of the source, and of the target, that has a twin."""
        ours, theirs = (
            float(np.average(way.sum(axis=1) > 0.5, weights=tokens.masses))
            for way, tokens in zip(self.chances, self.encoded.pair, strict=True)
        )
        return ours, theirs

    @cached_property
    def overlap(self) -> Overlap:
        ends, anchors = (self.encoded.source, self.encoded.target), self.anchors[:2]
        anywhere = ANYWHERE + UNRESOLVED * max(end.shape.sparseness for end in ends)

        def lacking(own: int, other: int) -> bool:
            nearest = ends[other].distances_to(anchors[other]).argmin(axis=0)
            margins = ends[own].size * ends[own].shape.boundary_distances[anchors[own][nearest]]
            beyond = (self.chances[other].sum(axis=1) < 0.5) & (margins < EDGE_WIDTH)
            share = np.average(beyond, weights=self.encoded.pair[other].masses)
            return bool(share > PAST_AN_EDGE or 1 - self.shares[other] > anywhere)

        return Overlap(lacking(0, 1), lacking(1, 0))

    @cached_property
    def trust(self) -> float:
        """The share of its matches that the network expects to be right."""
        masses = np.concatenate([tokens.masses for tokens in self.encoded.pair])
        claimed = masses * np.concatenate([way.sum(axis=1) for way in self.chances])
        return float((claimed @ expit(self.belief.trust) + 0.01) / (claimed.sum() + 1))

    @cached_property
    def scale(self) -> float:
        """Length on the target for each on the source, by short distances: long ones meet holes."""
        here, there, weights = self.anchors
        source, target = self.encoded.source, self.encoded.target
        ours, theirs = source.shape.distances_among(here), target.shape.distances_among(there)
        spans = source.size * ours + target.size * theirs
        near = (SHORT[0] < spans) & (spans < SHORT[1]) & (ours * theirs > 0)
        if not near.any():
            return self.encoded.scale
        ratios, both = theirs[near] / ours[near], np.outer(weights, weights)[near]
        return float(np.quantile(ratios, 0.5, weights=both, method="inverted_cdf"))

    @property
    def bending(self) -> float:
        """The mean distance of its matches from a similarity, in the smaller shape's sqrt(area)."""
        ours = self.encoded.source.shape.points[self.anchors.here]
        theirs = self.encoded.target.shape.points[self.anchors.there]
        return float(similarity_misses(ours, theirs).mean() / min(1, self.scale))

    def gap_to(self, other: "SoftMatch") -> float:
        """How far from its own matches the other's lie, in the mean and in the pair's unit."""
        source, target = self.encoded.source, self.encoded.target
        ours, theirs = self.anchors, other.anchors
        gaps = source.size * source.shape.distances[ours.here[:, None], theirs.here]
        gaps += target.size * target.shape.distances[ours.there[:, None], theirs.there]
        return float(gaps.min(axis=1).mean())

    @cached_property
    def anchors(self) -> SamplePairs:
        """The tokens of both shapes that have a twin, each with the sample that it lands on."""
        source, target = self.encoded.source, self.encoded.target
        spacing = self.encoded.density**-0.5
        there = _centers_of_modes(self.chances[0], target, spacing)
        here = _centers_of_modes(self.chances[1], source, spacing)
        claimed = np.concatenate([way.sum(axis=1) for way in self.chances])
        kept = claimed >= min(0.5, np.sort(claimed)[-12])
        return SamplePairs(
            np.concatenate([source.samples, here])[kept],
            np.concatenate([there, target.samples])[kept],
            (claimed * expit(self.belief.trust))[kept] + 1e-3,
        )


def _centers_of_modes(chances: FloatArray, end: End, spacing: float) -> IntArray:
    """(n,), the sample amid each row's likeliest cluster of tokens, which is finer than they."""
    nearness = np.exp(
        -0.5 * (end.distances_to(end.samples) / (MODE_WIDTH * spacing)).clip(0, 3) ** 4
    )
    weights = chances * nearness[(chances @ nearness).argmax(axis=1)].round(3)
    return (weights @ end.shape.distances[end.samples] ** 2).argmin(axis=1)

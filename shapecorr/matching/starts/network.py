"""The start from a network: place both shapes on its reference, and match them there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.geometry.pyramid import pyramid
from shapecorr.geometry.threads import in_threads
from shapecorr.matching.nearest import nearest, nearest_both_ways
from shapecorr.matching.prepared import SAMPLES, Prepared
from shapecorr.matching.quality.evidence import as_evidence
from shapecorr.matching.quality.flaws import ANCHORS, relative_change
from shapecorr.matching.sample_map import Overlap, SampleMap
from shapecorr.matching.stages import Evidence, Hints, Proposal
from shapecorr.models.atlas import Atlas
from shapecorr.models.multiscale_inputs import describe

FAMILIAR = 0.14  # the shipped model finds whole people under 0.07, and animals over 0.16
SETTLED = 0.01  # the share of the samples on which a first look may waver
AGREEMENT = 0.05  # answers this close, on a reference of unit area, are averaged
UNSEEN_GAP = 0.05  # a sample this far from all of the other shape's has no counterpart
LACKING_SHARE, CLOSED_LACKING_SHARE = 0.04, 0.12


class Labeller(Protocol):
    """A trained network of any kind, which labels a shape with points of its reference."""

    def knows(self, shape: Prepared) -> bool: ...

    def propose(self, source: Prepared, target: Prepared, hints: Hints) -> Proposal: ...


@dataclass
class NetworkStart:
    labeller: Labeller

    def knows(self, source: Prepared, target: Prepared) -> bool:
        return self.labeller.knows(source) and self.labeller.knows(target)

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
        proposal = self.labeller.propose(source, target, hints)
        yield replace(proposal, kind="network") if self.knows(source, target) else proposal


class SampleLabeller:
    samplings = 2

    def __init__(self, network: Callable[[Any], FloatArray], atlas: Atlas, seed: int) -> None:
        self.network, self.atlas, self.seed = network, atlas, seed
        self._looks: WeakKeyDictionary[Prepared, dict[int, FloatArray]] = WeakKeyDictionary()

    def propose(self, source: Prepared, target: Prepared, hints: Hints) -> Proposal:
        rough = map_by_places(source, target, self.places(source), self.places(target))
        return Proposal([rough], review=self._review)

    def _review(self, refined: SampleMap) -> Evidence:
        ours, theirs = self._opinion(refined.source), self._opinion(refined.target)
        return as_evidence("ensemble_spread", ours.spread + theirs.spread[refined.forward], refined)

    def knows(self, shape: Prepared) -> bool:
        return self.strangeness(shape) < FAMILIAR

    def strangeness(self, shape: Prepared) -> float:
        """How far the shape's distances are from those between its labels, at a first look."""
        places = _consensus(self._look(shape, 0)[:, :ANCHORS]).places
        labels = nearest(places, self.atlas.coordinates)
        ours, theirs = shape.distances[:ANCHORS, :ANCHORS], self.atlas.distances[labels][:, labels]
        return float(relative_change(ours * (theirs.sum() / ours.sum()), theirs).mean())

    def places(self, shape: Prepared) -> FloatArray:
        """(n, d), each sample's coordinates in the atlas."""
        return self._opinion(shape).places

    def _opinion(self, shape: Prepared) -> "_Opinion":
        """A second look is taken only if the answers of the first disagree."""
        first = _consensus(answers := self._look(shape, 0))
        if np.mean(first.spread > AGREEMENT) < SETTLED or not len(self.atlas.twins):
            return first
        return _consensus(np.concatenate([answers, self._look(shape, 1)]))

    def _look(self, shape: Prepared, number: int) -> FloatArray:
        """(samplings, n, d). The network errs differently on each sampling and in the mirror."""
        looks = self._looks.setdefault(shape, {})
        if number not in looks:
            firsts = np.random.default_rng(self.seed).choice(SAMPLES, self.samplings, replace=False)
            # Each look mirrors the samplings that the other does not.
            mirrored = (np.arange(self.samplings) % 2 != number) & (len(self.atlas.twins) > 0)
            jobs = [*zip(firsts, mirrored, strict=True)]
            looks[number] = np.stack(in_threads(lambda job: self._answer(shape, *job), jobs))
        return looks[number]

    def _answer(self, shape: Prepared, first: int, mirrored: bool) -> FloatArray:
        order = shape.samples.sample(SAMPLES, first)
        levels = pyramid(shape.samples.coarsened(order))
        scores = self.network(describe(levels.mirrored() if mirrored else levels))
        return self.atlas.locate(scores, mirrored)[order.cell]


def map_by_places(
    source: Prepared, target: Prepared, ours: FloatArray, theirs: FloatArray
) -> SampleMap:
    """Pair the samples whose places on a reference (n, d) are nearest, and see what each lacks."""
    forward, backward = nearest_both_ways(ours, theirs)
    rough = SampleMap(source, target, forward, backward, embedding=(ours, theirs))
    ours_seen = np.linalg.norm(ours - theirs[forward], axis=1) < UNSEEN_GAP
    theirs_seen = np.linalg.norm(theirs - ours[backward], axis=1) < UNSEEN_GAP
    shares = float(source.areas @ ours_seen), float(target.areas @ theirs_seen)
    if min(shares) == 0:
        return rough
    overlap = Overlap(_lacks(source, shares[1]), _lacks(target, shares[0]))
    if not overlap.is_partial:
        return rough
    return replace(rough, scale=(shares[1] / shares[0]) ** 0.5, overlap=overlap).rescaled()


def _lacks(shape: Prepared, covered: float) -> bool:
    """Whether a shape that covers this share of the other is partial, and not just misread."""
    return covered < 1 - (LACKING_SHARE if shape.boundary.any() else CLOSED_LACKING_SHARE)


class _Opinion(NamedTuple):
    places: FloatArray  # (n, d)
    spread: FloatArray  # (n,), the mean distance of the answers from those


def _consensus(answers: FloatArray) -> _Opinion:
    """Of (a, n, d) answers: the mean of those near the one that most others are near."""
    gaps = np.linalg.norm(answers[:, None] - answers, axis=3)
    support = np.exp(-0.5 * np.minimum(gaps / AGREEMENT, 8) ** 2)
    # Where all differ, the answer that agrees most with the others elsewhere decides.
    votes = support.sum(axis=1) + 0.1 * support.mean(axis=(1, 2))[:, None]
    weights = np.take_along_axis(support, votes.argmax(axis=0)[None, None], axis=0)[0]
    places = np.einsum("an,and->nd", weights / weights.sum(axis=0), answers)
    return _Opinion(places, np.linalg.norm(answers - places, axis=2).mean(axis=0))

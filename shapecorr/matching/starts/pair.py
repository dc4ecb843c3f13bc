"""The start from the pair network, for any two shapes and any overlap."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import logit

from shapecorr.geometry.threads import in_threads
from shapecorr.matching.anchors import Anchors, spread
from shapecorr.matching.outline import Outline, close_up, outline
from shapecorr.matching.prepared import SAMPLES, SPACING, Prepared
from shapecorr.matching.refiners.recipes import hold_in_place
from shapecorr.matching.rivals import rivals
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.soft_match import NO_PINS, Encounter, SoftMatch
from shapecorr.matching.stages import CLEARLY_GOOD, Evidence, Hints, Proposal
from shapecorr.models.pair.network import PairNetwork
from shapecorr.models.pair.tokens import COARSE, FINE

ROUNDS = 4
SAME_SCALE = 0.12  # a scale this near that of the files' own units, in logarithms, is that one
MOST_PINS = 24  # that the network is told; the refinement honours all
# A shape lacks something if this share of the other has no twin on it.
OPEN_LACKING, CLOSED_LACKING = 0.04, 0.2
OPEN = 24  # samples on the boundary; eyes and a mouth have fewer
RESOLVED = 0.6  # an overlap that holds this share of both shapes needs no closer look


class PairStart:
    def __init__(self, network: PairNetwork, *, seed: int = 0, name: str = "pair") -> None:
        self.network, self.seed, self.name = network, seed, name

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
        ours, theirs = in_threads(self._outline, (source, target))
        pins, own_scale = _pins(hints), source.cleaned.scale / target.cleaned.scale

        def closer(coarse: SoftMatch) -> Proposal:
            scale = coarse.scale
            scale = own_scale if abs(np.log(scale / own_scale)) < SAME_SCALE else scale
            fine = Encounter(self.network, (ours, theirs), scale, FINE).run(
                ROUNDS, pins, coarse.anchors
            )
            rough = spread(fine.anchors, _frame(source, target, fine))
            review = partial(self._review, fine, rough)
            return Proposal([rough], [hold_in_place], review=review, good_enough=-np.inf)

        if hints.initial is None:
            coarse = rivals(self.network, (ours, theirs), pins, own_scale)
        else:
            encounter = Encounter(self.network, (ours, theirs), hints.initial.scale, COARSE)
            coarse = [encounter.run(ROUNDS, pins, _some_pairs(hints.initial))]
        *leading, last = in_threads(closer, coarse)
        yield from leading
        yield replace(last, good_enough=CLEARLY_GOOD)

    def _outline(self, shape: Prepared) -> Outline:
        first = int(np.random.default_rng(self.seed).integers(SAMPLES))
        return outline(shape, first)

    def _review(self, match: SoftMatch, rough: SampleMap, refined: SampleMap) -> Evidence:
        ours, theirs = refined.shared
        drift = refined.target.distances[rough.forward, refined.forward][ours]
        near = _some_pairs(refined)
        again = match.encounter.run(2, near=near)
        regions = [(refined.source, ours), (refined.target, theirs)]
        close = again
        if min(shape.areas @ region for shape, region in regions) < RESOLVED and all(
            len(s.cleaned.surface.faces) for s, _ in regions
        ):
            a, b = (
                close_up(shape, shape.distances[region].min(axis=0) < 1.5 * SPACING)
                for shape, region in regions
            )
            close = Encounter(self.network, (a, b), refined.scale, FINE).run(3, near=near)
        return {
            "pair": 1,
            "distrust": -logit(match.trust),
            "again": -logit(again.trust),
            "close": -logit(close.trust),
            "close_support": -logit(close.trust * max(close.overlaps) + 1e-3),
            "drift": np.log(drift.mean() / max(1, refined.scale) / 0.03 + 0.1),
        }


def _some_pairs(mapping: SampleMap) -> Anchors:
    here, there = (each[::4] for each in mapping.pairs)
    return Anchors(here, there, np.ones(len(here)))


def _pins(hints: Hints) -> Anchors:
    if hints.pins is None:
        return NO_PINS
    here, there = (end.samples[:: 1 + len(end.samples) // MOST_PINS] for end in hints.pins)
    return Anchors(here, there, np.ones(len(here)))


def _frame(source: Prepared, target: Prepared, match: SoftMatch) -> SampleMap:
    """A map with no pairs yet, which has the match's scale and says what each shape lacks."""
    source_lacks, target_lacks = (
        covered < 1 - (OPEN_LACKING if shape.boundary.sum() >= OPEN else CLOSED_LACKING)
        for shape, covered in zip((source, target), match.overlaps[::-1], strict=True)
    )
    scale = match.encounter.scale if source_lacks or target_lacks else 1.0
    none = np.empty(0, np.int64)
    return SampleMap(source, target, none, none, scale, source_lacks, target_lacks)

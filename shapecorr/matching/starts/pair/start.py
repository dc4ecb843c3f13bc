"""The start from the pair network, for any two shapes and any overlap."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import logit

from shapecorr.arrays import FloatArray
from shapecorr.geometry.threads import in_threads
from shapecorr.matching.fit.refiners import hold_in_place
from shapecorr.matching.prepared import SAMPLES, SPACING, Prepared
from shapecorr.matching.quality.evidence import HERE
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import CLEARLY_GOOD, Evidence, Hints, Proposal
from shapecorr.matching.starts.pair.anchors import Anchors, spread
from shapecorr.matching.starts.pair.outline import Outline, close_up, outline
from shapecorr.matching.starts.pair.search import ROUNDS, Search
from shapecorr.matching.starts.pair.soft_match import NO_PINS, Encounter, SoftMatch
from shapecorr.models.pair.network import PairNetwork
from shapecorr.models.pair.tokens import COARSE, FINE

SAME_SCALE = 0.16  # a scale this near that of the files' own units, in logarithms, is that one
RESOLVED = 0.6  # an overlap that holds this share of both shapes needs no closer look
GOOD_PART = 1.0  # a cost; the starts that follow are made for whole shapes


@dataclass
class PairStart:
    """It proposes all of its rivals, since only a refinement and a closer look tell them apart."""

    network: PairNetwork
    seed: int = 0
    name: str = "pair"

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
        # The network errs differently on each sampling, so the second look takes another.
        firsts = np.random.default_rng(self.seed).choice(SAMPLES, 2, replace=False).tolist()
        drafts, finals = in_threads(lambda i: (outline(source, i), outline(target, i)), firsts)
        pins = NO_PINS if hints.pins is None else Anchors.of_pins(hints.pins)
        own_scale = source.cleaned.scale / target.cleaned.scale
        if hints.initial is None:
            search = Search(self.network, drafts, pins, own_scale)
            if not search.is_sure:  # then it will not beat a clearly good map of an earlier start
                yield Proposal([], good_enough=CLEARLY_GOOD)
            coarse = search.rivals()
        else:
            encounter = Encounter(self.network, drafts, hints.initial.scale, COARSE)
            coarse = [encounter.run(ROUNDS, pins, Anchors.of_map(hints.initial))]

        proposal = partial(self._proposal, finals, pins, own_scale)
        *leading, last = in_threads(proposal, coarse)
        yield from (replace(each, good_enough=-math.inf) for each in leading)
        yield replace(last, good_enough=(*leading, last)[0].good_enough)

    def _proposal(
        self, outlines: tuple[Outline, Outline], pins: Anchors, own_scale: float, coarse: SoftMatch
    ) -> Proposal:
        in_own_units = abs(math.log(coarse.scale / own_scale)) < SAME_SCALE
        scale = own_scale if in_own_units else coarse.scale
        fine = Encounter(self.network, outlines, scale, FINE).run(ROUNDS, pins, coarse.anchors)
        rough = spread(fine.anchors, _without_pairs(fine))
        is_partial = rough.source_lacks or rough.target_lacks
        evidence = {
            "pair": 1,
            "distrust": -(logit(coarse.trust) + logit(fine.trust)) / 2,
            "own_units": in_own_units or not is_partial,
            f"distrust{HERE}": _distrust_at_samples(fine),
            "small_overlap": -math.log(min(fine.overlaps) + 0.02),
        }
        return Proposal(
            [rough],
            [hold_in_place],
            evidence=evidence,
            review=partial(self._review, fine),
            good_enough=GOOD_PART if is_partial else CLEARLY_GOOD,
        )

    def _review(self, match: SoftMatch, refined: SampleMap) -> Evidence:
        """A limb fits both sides until it is seen up close."""
        shapes, (here, there) = (refined.source, refined.target), refined.shared
        if not (here.any() and there.any()):
            return {"close_distrust": 3}
        is_small = min(shapes[0].areas @ here, shapes[1].areas @ there) < RESOLVED
        if is_small and all(len(shape.cleaned.surface.faces) for shape in shapes):
            regions = close_up(shapes[0], here), close_up(shapes[1], there)
            encounter = Encounter(self.network, regions, refined.scale, FINE)
            match = encounter.run(ROUNDS - 1, near=Anchors.of_map(refined))
        return {"close_distrust": -logit(match.trust)}


def _distrust_at_samples(match: SoftMatch) -> FloatArray:
    source, (here, _, trust) = match.encounter.source, match.anchors
    ranges = source.size * source.shape.distances[here]
    weights = np.exp((ranges.min(axis=0) - ranges).clip(-20 * SPACING) / SPACING)
    return -logit((trust @ weights / weights.sum(axis=0)).clip(0.02, 0.98))


def _without_pairs(match: SoftMatch) -> SampleMap:
    """A map that has only the match's scale, and says what each shape lacks."""
    source, target = match.encounter.source.shape, match.encounter.target.shape
    source_lacks, target_lacks = match.lacks
    scale = match.encounter.scale if source_lacks or target_lacks else 1.0
    return SampleMap(source, target, NO_PINS.here, NO_PINS.there, scale, source_lacks, target_lacks)

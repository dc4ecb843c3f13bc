"""The start from the pair network, for any two shapes and any overlap."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import logit

from shapecorr.arrays import FloatArray
from shapecorr.geometry.threads import in_threads
from shapecorr.matching.prepared import SAMPLES, SPACING, Prepared
from shapecorr.matching.quality.evidence import HERE
from shapecorr.matching.sample_map import Overlap, SampleMap
from shapecorr.matching.stages import Evidence, Hints, Proposal
from shapecorr.matching.starts.pair.anchors import NO_PINS, Anchors, spread
from shapecorr.matching.starts.pair.outline import Outline, close_up, outline
from shapecorr.matching.starts.pair.search import ROUNDS, RivalSearch
from shapecorr.matching.starts.pair.soft_match import EncodedPair, SoftMatch
from shapecorr.models.pair.network import PairNetwork
from shapecorr.models.pair.tokens import COARSE, FINE

SAME_SCALE = 0.16  # a scale this near that of the files' own units, in logarithms, is that one
RESOLVED = 0.6  # an overlap that holds this share of both shapes needs no closer look


@dataclass
class PairStart:
    """It proposes all of its rivals, since only a refinement and a closer look tell them apart."""

    network: PairNetwork
    seed: int = 0

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> list[Proposal]:
        """The likeliest first."""
        drafts, finals = in_threads(partial(self._outlines, source, target), (0, 1))
        pins, own_scale = Anchors.of_pins(hints.pins), source.cleaned.scale / target.cleaned.scale
        if hints.initial is None:
            coarse = RivalSearch(self.network, drafts, pins, own_scale).rivals()
        else:
            encoded = EncodedPair(self.network, drafts, hints.initial.scale, COARSE)
            coarse = [encoded.run(ROUNDS, pins, Anchors.of_map(hints.initial))]
        return in_threads(partial(self._proposal, finals, pins, own_scale), coarse)

    def is_sure(self, source: Prepared, target: Prepared, hints: Hints) -> bool:
        """Whether the network trusts its first try, at the files' own scale or at equal areas."""
        pins, own_scale = Anchors.of_pins(hints.pins), source.cleaned.scale / target.cleaned.scale
        return RivalSearch(self.network, self._outlines(source, target, 0), pins, own_scale).is_sure

    def _outlines(self, source: Prepared, target: Prepared, number: int) -> tuple[Outline, Outline]:
        """The network errs differently on each sampling, so its fine run takes another."""
        first = int(np.random.default_rng(self.seed).choice(SAMPLES, 2, replace=False)[number])
        return outline(source, first), outline(target, first)

    def _proposal(
        self, outlines: tuple[Outline, Outline], pins: Anchors, own_scale: float, coarse: SoftMatch
    ) -> Proposal:
        in_own_units = abs(math.log(coarse.scale / own_scale)) < SAME_SCALE
        scale = own_scale if in_own_units else coarse.scale
        fine = EncodedPair(self.network, outlines, scale, FINE).run(ROUNDS, pins, coarse.anchors)
        rough = spread(fine.anchors, _without_pairs(fine))
        is_partial = rough.overlap.is_partial
        evidence = {
            "network_risk": -(logit(coarse.trust) + logit(fine.trust)) / 2,
            "own_units": in_own_units or not is_partial,
            f"network_risk{HERE}": _network_risk_at_samples(fine),
        }
        return Proposal([rough], kind="pair", evidence=evidence, review=partial(self._review, fine))

    def _review(self, match: SoftMatch, refined: SampleMap) -> Evidence:
        """A limb fits both sides until it is seen up close."""
        shapes, (here, there) = (refined.source, refined.target), refined.shared
        if not (here.any() and there.any()):
            return {"close_up_risk": 3}
        is_small = min(shapes[0].areas @ here, shapes[1].areas @ there) < RESOLVED
        if is_small and all(len(shape.cleaned.surface.faces) for shape in shapes):
            regions = close_up(shapes[0], here), close_up(shapes[1], there)
            encoded = EncodedPair(self.network, regions, refined.scale, FINE)
            match = encoded.run(ROUNDS - 1, near=Anchors.of_map(refined))
        return {"close_up_risk": -logit(match.trust)}


def _network_risk_at_samples(match: SoftMatch) -> FloatArray:
    source, (here, _, trust) = match.encoded.source, match.anchors
    ranges = source.size * source.shape.distances[here]
    weights = np.exp((ranges.min(axis=0) - ranges).clip(-20 * SPACING) / SPACING)
    return -logit((trust @ weights / weights.sum(axis=0)).clip(0.02, 0.98))


def _without_pairs(match: SoftMatch) -> SampleMap:
    """A map that has only the match's scale, and says what each shape lacks."""
    source, target = match.encoded.source.shape, match.encoded.target.shape
    overlap = Overlap(*match.lacks)
    scale = match.encoded.scale if overlap.is_partial else 1.0
    return SampleMap(source, target, NO_PINS.here, NO_PINS.there, scale, overlap)

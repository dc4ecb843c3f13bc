"""The start from the pair network, for any two shapes and any overlap."""

import math
from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import logit

from shapecorr.arrays import FloatArray
from shapecorr.geometry.threads import in_threads
from shapecorr.matching.pins import pinned_scale
from shapecorr.matching.prepared import SAMPLES, SPACING, Prepared
from shapecorr.matching.quality.evidence import HERE
from shapecorr.matching.sample_map import SampleMap, distinct
from shapecorr.matching.stages import Evidence, Hints, Proposal
from shapecorr.matching.starts.pair.anchors import SamplePairs, spread
from shapecorr.matching.starts.pair.outline import Outline, close_up, outline
from shapecorr.matching.starts.pair.search import RivalSearch
from shapecorr.matching.starts.pair.soft_match import ROUNDS, EncodedPair, SoftMatch
from shapecorr.models.pair.network import PairNetwork
from shapecorr.models.pair.tokens import FINE

SAME_SCALE = 0.16  # a scale this near that of the files' own units, in logarithms, is that one
WHOLE = 0.95
RESOLVED = 0.6  # an overlap that holds this share of both shapes needs no close-up
BEHIND = 0.3  # in trust, by which a challenger may trail and still be fitted


class PairStart:
    """It proposes all of its rivals, since only a fit and a close-up tell them apart."""

    def __init__(self, network: PairNetwork, seed: int = 0) -> None:
        self.network = network
        # The network errs differently on each sampling, so its fine run takes another.
        self.samplings = np.random.default_rng(seed).choice(SAMPLES, 2, replace=False).tolist()
        self._tries: WeakKeyDictionary[Hints, dict[tuple, RivalSearch]] = WeakKeyDictionary()

    def first_try(self, source: Prepared, target: Prepared, hints: Hints) -> RivalSearch:
        """The plan consults it before this start's turn, so it is kept until the match ends."""
        tries, ends = self._tries.setdefault(hints, {}), (source, target)
        if ends not in tries:
            outlines = in_threads(partial(outline, first=self.samplings[0]), ends)
            tries[ends] = RivalSearch(self.network, outlines, SamplePairs.of_pins(hints.pins))
        return tries[ends]

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> list[Proposal]:
        """The likeliest first."""
        search = self.first_try(source, target, hints)
        rivals = search.rivals() if hints.initial is None else [search.near(hints.initial)]
        return self._proposals(search, rivals, hints)

    def _restart(self, known: SoftMatch, maps: Sequence[SampleMap], hints: Hints) -> list[Proposal]:
        """Less those that lead back to the known match, or that the network trusts far less."""
        search = self.first_try(*maps[0].ends, hints)
        found = [
            each for each in in_threads(search.near, maps) if each.trust > known.trust - BEHIND
        ]
        rivals = distinct([known, *found], SoftMatch.gap_to)[1:]
        return self._proposals(search, rivals, hints) if rivals else []

    def _proposals(
        self, search: RivalSearch, rivals: list[SoftMatch], hints: Hints
    ) -> list[Proposal]:
        ends = [each.shape for each in search.outlines]
        outlines = in_threads(partial(outline, first=self.samplings[1]), ends)
        given = _given_scale(ends[0], ends[1], hints)
        return in_threads(partial(self._proposal, search, outlines, given), rivals)

    def _proposal(
        self, search: RivalSearch, outlines: list[Outline], given: float | None, coarse: SoftMatch
    ) -> Proposal:
        scale = given or coarse.scale
        if in_own_units := abs(math.log(scale / search.own_scale)) < SAME_SCALE:
            scale = search.own_scale
        if min(coarse.shares) > WHOLE:  # whatever their proportions, wholes meet at equal areas
            scale = 1.0
        fine = EncodedPair(self.network, outlines, scale, FINE).run(search.pins, coarse.anchors)
        is_partial, (source, target) = fine.overlap.is_partial, (each.shape for each in outlines)
        rough = spread(fine.anchors, source, target, scale if is_partial else 1.0, fine.overlap)
        evidence = {
            "network_risk": -(logit(coarse.trust) + logit(fine.trust)) / 2,
            "own_units": in_own_units or not is_partial,
            f"network_risk{HERE}": _network_risk_at_samples(fine),
        }
        review = partial(self._review, fine, bool(search.sure))
        restart = partial(self._restart, coarse)
        return Proposal([rough], kind="pair", evidence=evidence, review=review, restart=restart)

    def _review(self, match: SoftMatch, is_sure: bool, refined: SampleMap) -> Evidence:
        """A limb fits both sides of a body until it is seen up close."""
        shapes, (here, there) = refined.ends, refined.shared
        if not (here.any() and there.any()):
            return {"close_up_risk": 3}
        is_small = min(shapes[0].areas @ here, shapes[1].areas @ there) < RESOLVED
        if is_small and not is_sure and all(len(shape.cleaned.surface.faces) for shape in shapes):
            regions = [close_up(shapes[0], here), close_up(shapes[1], there)]
            encoded = EncodedPair(self.network, regions, refined.scale, FINE)
            match = encoded.run(near=SamplePairs.of_map(refined), rounds=ROUNDS - 1)
        return {"close_up_risk": -logit(match.trust)}


def _given_scale(source: Prepared, target: Prepared, hints: Hints) -> float | None:
    """The user's map or pins tell it better than the network can on a plain limb."""
    if hints.initial is not None:
        return hints.initial.scale if hints.initial.overlap.is_partial else None
    return hints.pins and pinned_scale(source, target, hints.pins)


def _network_risk_at_samples(match: SoftMatch) -> FloatArray:
    source, (here, _, trust) = match.encoded.source, match.anchors
    ranges = source.size * source.shape.distances[here]
    weights = np.exp((ranges.min(axis=0) - ranges).clip(-20 * SPACING) / SPACING)
    return -logit((trust @ weights / weights.sum(axis=0)).clip(0.02, 0.98))

"""Match hands, paws and ears again as shapes of their own, and blend that in where it is better."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.threads import in_threads
from shapecorr.matching.detail.crops import Ball, balls
from shapecorr.matching.fit.presets import SOFT_ARAP
from shapecorr.matching.pins import Pins, pins_within
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.quality.evidence import gaps_between, measured
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints, Verdict
from shapecorr.matching.starts.pair.anchors import SamplePairs, spread
from shapecorr.matching.starts.pair.outline import outline
from shapecorr.matching.starts.pair.soft_match import EncodedPair, SoftMatch
from shapecorr.matching.starts.pair.start import SAME_SCALE
from shapecorr.matching.upsampling import Places, carry, landed, moved_to
from shapecorr.models.pair.network import PairNetwork
from shapecorr.models.pair.tokens import FINE

TWISTED = 0.15  # of a crop's sqrt(area): maps that differ more along its boundary blend badly
TRUSTED = 0.5  # a map that the network trusts so far is worth a strained wrist
# Zooming in costs as much as the match. A map of this median confidence, as between two bare
# people, is worth that only where a mesh is detailed.
SURE = 0.92


class _Patch(NamedTuple):
    vertices: IntArray
    places: Places
    trust: float


@dataclass
class ZoomIn:
    network: PairNetwork
    verdict: Verdict

    def __call__(self, result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
        ends = mapping.source, mapping.target
        is_exact = mapping.vertex_map is not None or result.transform is not None
        if is_exact or not all(len(e.cleaned.surface.faces) for e in ends):
            return result
        regions = balls(mapping, if_detailed=bool(np.median(result.confidence) > SURE))
        patches = in_threads(partial(self._patch, result, mapping, hints.pins), regions)
        # A crop round a bracelet holds the hand too, and must not undo the hand's own.
        for patch in sorted(filter(None, patches), key=lambda each: each.trust):
            result = moved_to(result, patch.vertices, patch.places)
        return result

    def _patch(
        self, result: Correspondence, whole: SampleMap, pins: Pins | None, pair: tuple[Ball, Ball]
    ) -> _Patch | None:
        source, target = (ball.crop() for ball in pair)
        coarse, pins = _restricted(result, source, target), pins_within(pins, source, target)
        if coarse is None:
            return None
        sizes = [
            crop.cleaned.scale / end.cleaned.scale
            for crop, end in zip(coarse.ends, whole.ends, strict=True)
        ]
        match = self._soft_match(coarse, pins, whole.scale * sizes[0] / sizes[1])
        scale = match.scale if match.overlap.is_partial else 1.0
        fine = SOFT_ARAP(spread(match.anchors, source, target, scale, match.overlap), pins)
        costs = [self.verdict(m, measured(m), Hints()).cost for m in (fine, coarse)]
        twist = gaps_between(fine, coarse)[source.boundary & fine.shared[0]]
        is_twisted = len(twist) and np.median(twist) > TWISTED
        if costs[0] >= costs[1] or (is_twisted and match.trust < TRUSTED):
            return None

        depths = pair[0].depths[whole.source.cleaned.point_of_vertex]
        points = source.cleaned.point_of_vertex
        in_crop = (points >= 0) & fine.shared[0][source.sampling.cell[points]] & (depths > 0)
        vertices = np.flatnonzero(in_crop & (result.vertex_map >= 0))
        found, shares = carry(fine, vertices, pins), depths[vertices, None].clip(max=1)
        goals = shares * found.points + (1 - shares) * result.points[vertices]
        onto = whole.target.cleaned
        near = np.where(shares[:, 0] > 0.5, found.vertices, result.vertex_map[vertices])
        places = landed(onto, onto.inward(goals), onto.point_of_vertex[near])
        return _Patch(vertices, places, match.trust)

    def _soft_match(self, coarse: SampleMap, pins: Pins | None, scale: float) -> SoftMatch:
        """Crops differ in size as the hands do, or, at the whole map's `scale`, by more forearm."""
        outlines = [*map(outline, coarse.ends)]
        hints = SamplePairs.of_pins(pins), SamplePairs.of_map(coarse)
        scales = (1, scale) if abs(np.log(scale)) > SAME_SCALE else (1,)
        found = (EncodedPair(self.network, outlines, each, FINE).run(*hints) for each in scales)
        return max(found, key=lambda match: match.trust)


def _restricted(result: Correspondence, source: Prepared, target: Prepared) -> SampleMap | None:
    """The map between two crops, unless it leaves much of the first unmatched."""
    moved = source.at_samples(target.inward(result.points))
    known = np.isfinite(moved[:, 0])
    if known.mean() < 0.9:
        return None
    lenders = np.flatnonzero(known)
    moved[~known] = moved[lenders[source.distances[~known][:, lenders].argmin(axis=1)]]
    return replace(SampleMap.nearest(source, target, moved, target.points), moved=moved)

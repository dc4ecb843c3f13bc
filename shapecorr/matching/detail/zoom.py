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
from shapecorr.matching.starts.pair.soft_match import EncodedPair
from shapecorr.matching.upsampling import Places, carry, landed, moved_to
from shapecorr.models.pair.network import PairNetwork
from shapecorr.models.pair.tokens import FINE

TWISTED = 0.15  # of a crop's sqrt(area): maps that differ more along its boundary cannot be blended


class _Patch(NamedTuple):
    vertices: IntArray
    places: Places


@dataclass
class ZoomIn:
    network: PairNetwork
    verdict: Verdict

    def __call__(self, result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
        ends = mapping.source, mapping.target
        is_exact = mapping.vertex_map is not None or result.transform is not None
        if is_exact or not all(len(e.cleaned.surface.faces) for e in ends):
            return result
        patches = in_threads(partial(self._patch, result, mapping, hints.pins), [*balls(mapping)])
        for patch in filter(None, patches):
            result = moved_to(result, *patch)
        return result

    def _patch(
        self, result: Correspondence, whole: SampleMap, pins: Pins | None, pair: tuple[Ball, Ball]
    ) -> _Patch | None:
        source, target = (ball.crop() for ball in pair)
        coarse, pins = _restricted(result, source, target), pins_within(pins, source, target)
        if coarse is None:
            return None
        fine = SOFT_ARAP(self._rough(coarse, pins), pins)
        costs = [self.verdict(m, measured(m), Hints()).cost for m in (fine, coarse)]
        twist = gaps_between(fine, coarse)[source.boundary]
        if costs[0] >= costs[1] or (len(twist) and np.median(twist) > TWISTED):
            return None

        depths = pair[0].depths[whole.source.cleaned.point_of_vertex]
        in_crop = (source.cleaned.point_of_vertex >= 0) & (result.vertex_map >= 0) & (depths > 0)
        vertices = np.flatnonzero(in_crop)
        found, shares = carry(fine, vertices, pins), depths[vertices, None].clip(max=1)
        goals = shares * found.points + (1 - shares) * result.points[vertices]
        onto = whole.target.cleaned
        near = np.where(shares[:, 0] > 0.5, found.vertices, result.vertex_map[vertices])
        return _Patch(vertices, landed(onto, onto.inward(goals), onto.point_of_vertex[near]))

    def _rough(self, coarse: SampleMap, pins: Pins | None) -> SampleMap:
        encoded = EncodedPair(self.network, [*map(outline, coarse.ends)], 1, FINE)
        held = SamplePairs.of_pins(pins)
        anchors = encoded.run(held, SamplePairs.of_map(coarse)).anchors
        return spread(anchors, *coarse.ends, coarse.scale, coarse.overlap)


def _restricted(result: Correspondence, source: Prepared, target: Prepared) -> SampleMap | None:
    """The map between two crops, unless it leaves much of the first unmatched."""
    moved = source.at_samples(target.inward(result.points))
    known = np.isfinite(moved[:, 0])
    if known.mean() < 0.9:
        return None
    lenders = np.flatnonzero(known)
    moved[~known] = moved[lenders[source.distances[~known][:, lenders].argmin(axis=1)]]
    return replace(SampleMap.nearest(source, target, moved, target.points), moved=moved)

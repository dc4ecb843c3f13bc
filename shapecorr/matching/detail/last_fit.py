"""The end of every match: surface flow, or closest points if the pair is rigid."""

from dataclasses import dataclass, replace

from shapecorr.correspondence import Correspondence
from shapecorr.matching.detail.named_parts import pair_named_parts
from shapecorr.matching.detail.rigid_pair import closest_if_rigid
from shapecorr.matching.detail.sliding import PairFlow, shared_kinds
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints

# The flow fits noise too, so it must leave under this share of the mismatch, less this margin.
CLEARLY_LESS, MARGIN = 0.6, 0.02


@dataclass(frozen=True)
class LastFit:
    color: bool = True

    def __call__(self, result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
        source, target = mapping.source.cleaned, mapping.target.cleaned
        is_exact = mapping.vertex_map is not None
        if is_exact and not shared_kinds(source.shape, target.shape, color=False):
            return closest_if_rigid(result, mapping, hints)
        is_rigid = result.transform is not None
        if is_rigid and not shared_kinds(source.shape, target.shape, self.color):
            return result
        pins = None if hints.pins is None else hints.pins.source.positions
        flow = PairFlow(result, source, target, mapping.scale, color=self.color, pins=pins)
        flowed = replace(flow.flowed(), transform=None, residual=None)
        flowed = pair_named_parts(flowed, mapping, hints)
        rigid = (
            result if is_rigid else closest_if_rigid(result if is_exact else flowed, mapping, hints)
        )
        if rigid is flowed:
            return flowed
        # Surfaces can coincide while a skin slides over them, which only its colours show.
        has_slid = flow.color_mismatch(flowed) < CLEARLY_LESS * flow.color_mismatch(rigid) - MARGIN
        return flowed if has_slid else rigid

"""The end of every match: surface flow, or closest points if the pair is rigid."""

from dataclasses import dataclass, replace

from shapecorr.correspondence import Correspondence
from shapecorr.matching.detail.named_parts import pair_named_parts
from shapecorr.matching.detail.rigid_pair import closest_if_rigid
from shapecorr.matching.detail.sliding import PairFlow, shared_kinds
from shapecorr.matching.prepared import SPARSE
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints

# The flow fits noise too, so it must leave under this share of the mismatch, less this margin.
CLEARLY_LESS, MARGIN = 0.6, 0.02


@dataclass(frozen=True)
class LastFit:
    color: bool = True

    def __call__(self, result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
        source, target = mapping.source.cleaned, mapping.target.cleaned
        rigid = closest_if_rigid(result, mapping, hints) if result.transform is None else result
        is_exact, is_rigid = mapping.vertex_map is not None, rigid.transform is not None
        kinds = shared_kinds(source.shape, target.shape, self.color and not is_exact)
        # The curvature of a sparse cloud is that of its interpolation, and would mislead the flow.
        is_sparse = max(end.sparseness for end in mapping.ends) > SPARSE
        if (is_exact or is_rigid or is_sparse) and not kinds:
            return rigid
        pins = None if hints.pins is None else hints.pins.source.positions
        flow = PairFlow(result, source, target, mapping.scale, color=self.color, pins=pins)
        flowed = replace(flow.flowed(), transform=None, residual=None)
        flowed = pair_named_parts(flowed, mapping, hints)
        if not is_rigid:
            return flowed
        # Surfaces can coincide while a skin slides over them, which only its colours show.
        has_slid = flow.color_mismatch(flowed) < CLEARLY_LESS * flow.color_mismatch(rigid) - MARGIN
        return flowed if has_slid else rigid

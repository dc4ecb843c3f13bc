"""The winning map, as the user gets it."""

from dataclasses import replace

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence, of_vertex_map, placed
from shapecorr.matching.engine import Candidate
from shapecorr.matching.pins import Pins
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.verdict import confidence
from shapecorr.matching.way_out import carry

SET_ASIDE_GAP = 0.02  # confidence halves for a vertex this far off the working surface
PARTIAL = {(True, True): "both", (True, False): "source", (False, True): "target"}


def answer(winner: Candidate, pins: Pins | None) -> Correspondence:
    mapping, verdict = winner.mapping, winner.verdict
    source, target = mapping.source.cleaned.shape, mapping.target.cleaned.shape
    if mapping.vertex_map is None:
        result = _carried(mapping, pins)
    else:
        result = placed(of_vertex_map(mapping.vertex_map), source, target, "the map")
    return replace(
        result,
        confidence=_at_vertices(
            mapping, confidence(mapping, verdict.doubt), result.vertex_map >= 0
        ),
        reliable=bool(verdict.reliable),
        reason=verdict.reason,
        mirrored=mapping.target.mirrored,
        partial=PARTIAL.get((mapping.source_lacks, mapping.target_lacks), ""),
        method=winner.start,
        source_fingerprint=source.fingerprint,
        target_fingerprint=target.fingerprint,
    )


def _carried(mapping: SampleMap, pins: Pins | None) -> Correspondence:
    points, shared = mapping.source.cleaned.point_of_vertex, mapping.shared[0].copy()
    if pins is not None:
        shared[pins.source.samples] = True
    matched = np.flatnonzero((points >= 0) & shared[mapping.source.sampling.cell[points]])
    result = of_vertex_map(np.full(len(points), -1))
    columns = result.vertex_map, result.points, result.faces, result.barycentric
    for column, values in zip(columns, carry(mapping, matched, pins), strict=True):
        column[matched] = values
    return result


def _at_vertices(mapping: SampleMap, at_samples: FloatArray, matched: BoolArray) -> FloatArray:
    source = mapping.source.cleaned
    points = source.point_of_vertex[matched]
    gaps = np.linalg.norm(source.vertices[matched] - source.surface.points[points], axis=1)
    result = np.zeros(len(matched))
    result[matched] = at_samples[mapping.source.sampling.cell[points]]
    result[matched] /= 1 + (gaps / SET_ASIDE_GAP) ** 2
    return result

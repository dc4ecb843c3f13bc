"""The winning map, as the user gets it."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import GIVEN, Correspondence, of_vertex_map, placed
from shapecorr.errors import ShapecorrWarning
from shapecorr.matching.given import usable
from shapecorr.matching.pins import Pins
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Assessment, Hints, Proposal, Verdict
from shapecorr.matching.upsampling import carry

SET_ASIDE_GAP = 0.02  # confidence halves for a vertex this far off the working surface
STRAY_GAP = 0.1  # and for one that lands this far from the samples around it
ODD_PIN = 0.6  # of the usual confidence at a pin
PARTIAL = {(True, True): "both", (True, False): "source", (False, True): "target"}


class Candidate(NamedTuple):
    start: str
    proposal: Proposal
    mapping: SampleMap
    assessment: Assessment


def as_correspondence(winner: Candidate, verdict: Verdict, pins: Pins | None) -> Correspondence:
    mapping, assessment = winner.mapping, winner.assessment
    source, target = mapping.source.cleaned.shape, mapping.target.cleaned.shape
    at_samples = verdict.confidence(mapping, assessment.risk)
    if pins is not None and assessment.reliable:
        _warn_of_odd_pins(at_samples[pins.source.samples])
    if mapping.vertex_map is None or pins is not None:
        result = carried(mapping, pins)
    else:
        result = placed(of_vertex_map(mapping.vertex_map), source, target, "the map")
    if winner.proposal.caveat and not assessment.reliable:
        assessment = assessment._replace(reason=winner.proposal.caveat)
    return _with_verdict(replace(result, method=winner.start), mapping, assessment, at_samples)


def judged(given: Correspondence, mapping: SampleMap, verdict: Verdict) -> Correspondence:
    """The user's own map, with the verdict on what it does to the samples."""
    assessment = verdict(mapping, {}, Hints())
    at_samples = verdict.confidence(mapping, assessment.risk)
    result = _with_verdict(
        replace(given, method=given.method or GIVEN), mapping, assessment, at_samples
    )
    # The samples cannot see a vertex between them that goes its own way.
    source, target = mapping.source, mapping.target
    cells = source.sampling.cell[source.cleaned.point_of_vertex]
    images = target.sampling.cell[target.cleaned.point_of_vertex[given.vertex_map]]
    around = mapping.forward[source.neighbors[cells]]
    strays = np.median(target.distances[around, images[:, None]], axis=1) / max(1, mapping.scale)
    return replace(result, confidence=result.confidence / (1 + (strays / STRAY_GAP) ** 6))


def _with_verdict(
    result: Correspondence, mapping: SampleMap, assessment: Assessment, at_samples: FloatArray
) -> Correspondence:
    return replace(
        result,
        confidence=_at_vertices(
            mapping, at_samples, usable(result, mapping.source, mapping.target)
        ),
        reliable=assessment.reliable,
        reason=assessment.reason,
        mirrored=mapping.target.mirrored,
        partial=PARTIAL.get((mapping.source_lacks, mapping.target_lacks), ""),
        source_fingerprint=mapping.source.cleaned.shape.fingerprint,
        target_fingerprint=mapping.target.cleaned.shape.fingerprint,
        shapes=(mapping.source.cleaned.shape, mapping.target.cleaned.shape),
    )


def _warn_of_odd_pins(at_pins: FloatArray) -> None:
    """A wrong pin among right ones is honoured, and tears the map around it."""
    odd = np.flatnonzero(at_pins < ODD_PIN * np.median(at_pins))
    if len(odd):
        numbers = ", ".join(str(pin + 1) for pin in odd[:10])
        message = f"the map is strained at pin {numbers}. Check that both ends are the same point."
        warnings.warn(message, ShapecorrWarning, stacklevel=2)


def carried(
    mapping: SampleMap, pins: Pins | None, shifts: FloatArray | None = None
) -> Correspondence:
    """On the files' own vertices, each shifted by its row of `shifts` before it lands."""
    points, shared = mapping.source.cleaned.point_of_vertex, mapping.shared[0].copy()
    if pins is not None:
        shared[pins.source.samples] = True
    matched = np.flatnonzero((points >= 0) & shared[mapping.source.sampling.cell[points]])
    result = of_vertex_map(np.full(len(points), -1))
    columns = result.vertex_map, result.points, result.faces, result.barycentric
    for column, values in zip(columns, carry(mapping, matched, pins, shifts), strict=True):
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

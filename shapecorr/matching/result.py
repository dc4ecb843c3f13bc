"""The winning map, as the user gets it."""

from dataclasses import replace

import numpy as np

from shapecorr.correspondence import GIVEN, Correspondence, of_vertex_map, placed
from shapecorr.matching.pins import Pins
from shapecorr.matching.quality.evidence import of_a_given_map
from shapecorr.matching.quality.selection import Candidate
from shapecorr.matching.quality.uncertainty import standoff, with_errors, with_strays
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Assessment, Hints, Verdict
from shapecorr.matching.upsampling import carry, moved_to

PARTIAL = {(True, True): "both", (True, False): "source", (False, True): "target"}


def as_correspondence(winner: Candidate, verdict: Verdict, pins: Pins | None) -> Correspondence:
    mapping = winner.mapping
    if mapping.vertex_map is None or pins is not None:
        result = carried(mapping, pins)
    else:
        shapes = mapping.source.cleaned.shape, mapping.target.cleaned.shape
        result = placed(of_vertex_map(mapping.vertex_map), *shapes, "the map")
    result = _with_verdict(replace(result, method=winner.start), mapping, winner.assessment)
    errors = verdict.errors(mapping, winner.evidence, winner.assessment.risk)
    unseen = 0 if winner.proposal.kind == "copy" else standoff(result, mapping)
    return with_errors(result, mapping, errors, unseen)


def judged(given: Correspondence, mapping: SampleMap, verdict: Verdict) -> Correspondence:
    """The user's own map, with the verdict on what it does to the samples."""
    evidence = of_a_given_map(mapping)
    assessment = verdict(mapping, evidence, Hints())
    result = _with_verdict(replace(given, method=given.method or GIVEN), mapping, assessment)
    errors, strays = with_strays(verdict.errors(mapping, evidence, assessment.risk), given, mapping)
    return with_errors(result, mapping, errors, np.hypot(standoff(given, mapping), strays))


def _with_verdict(
    result: Correspondence, mapping: SampleMap, assessment: Assessment
) -> Correspondence:
    return replace(
        result,
        reliable=assessment.reliable,
        reason=assessment.reason,
        mirrored=mapping.target.mirrored,
        partial=PARTIAL.get(mapping.overlap[:2], ""),
        source_fingerprint=mapping.source.cleaned.shape.fingerprint,
        target_fingerprint=mapping.target.cleaned.shape.fingerprint,
        shapes=(mapping.source.cleaned.shape, mapping.target.cleaned.shape),
    )


def carried(mapping: SampleMap, pins: Pins | None) -> Correspondence:
    """On the files' own vertices."""
    points, shared = mapping.source.cleaned.point_of_vertex, mapping.shared[0].copy()
    if pins is not None:
        shared[pins.source.samples] = True
    matched = np.flatnonzero((points >= 0) & shared[mapping.source.sampling.cell[points]])
    nowhere = of_vertex_map(np.full(len(points), -1))
    return moved_to(nowhere, matched, carry(mapping, matched, pins))

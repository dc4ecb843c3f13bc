"""From the errors that the verdict expects at the samples to those of the file's own vertices."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.graph import components
from shapecorr.matching.given import usable
from shapecorr.matching.prepared import SAMPLES
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Errors

NEAR = 0.05  # confidence is the chance of an error under this
COVERED = 0.9  # by the bound
ALLOWANCE = 1.25  # on it: real pairs err more than the generated ones that the verdict is fitted to
SET_ASIDE_GAP = 0.02  # confidence is under a half for a vertex this far off the working surface
STRAY_GAP = 0.1  # and for one that lands this far from the samples around it
DOUBTFUL, SURELY_DOUBTFUL = 0.5, 0.3  # the confidence at a region's edge, and at its core
SMALLEST_REGION = 0.005  # of the area: half a hand


def with_errors(
    result: Correspondence, mapping: SampleMap, errors: Errors, unseen: FloatArray | float
) -> Correspondence:
    """`unseen` is error at each vertex that the samples cannot show; NaN for no match."""
    cells = mapping.source.sampling.cell[mapping.source.cleaned.point_of_vertex]
    matched = (result.vertex_map >= 0) & ~np.isnan(unseen)
    median = np.where(matched, np.hypot(errors.median[cells], unseen), np.nan)
    spread, unit = errors.spread[cells], mapping.target.cleaned.scale * max(1, mapping.scale)
    diameter = float(mapping.target.distances[:8].max()) / max(1, mapping.scale)
    bound = ALLOWANCE * median * np.exp(ndtri(COVERED) * spread)
    regions = _doubtful_regions(mapping, errors) * result.reliable
    return replace(
        result,
        confidence=np.nan_to_num(confidence(Errors(median, spread))),
        expected_error=unit * _mean_below(diameter, Errors(median, spread)),
        error_bound=unit * np.minimum(bound, diameter),
        doubtful=regions[cells] * matched,
    )


def with_measured_errors(
    result: Correspondence, rows: IntArray, errors: FloatArray, unit: float
) -> Correspondence:
    """For vertices of a rigid pair, with their `errors` in the target's units; NaN for no match.

    An unreliable pose, as of a sphere, may be far off however well it fits.
    """
    expected, bound = result.expected_error.copy(), result.error_bound.copy()
    sure = result.confidence.copy()
    if not result.reliable:
        errors = np.fmax(expected[rows], 2 * NEAR * unit)
    expected[rows], bound[rows] = errors, 2 * errors
    sure[rows] = confidence(Errors(errors / unit + 1e-12, np.ones(1)))
    lost = result.vertex_map < 0
    expected[lost], bound[lost], sure[lost] = np.nan, np.nan, 0
    doubtful = np.zeros_like(result.doubtful)
    return replace(
        result, confidence=sure, expected_error=expected, error_bound=bound, doubtful=doubtful
    )


def confidence(errors: Errors) -> FloatArray:
    return ndtr(np.log(NEAR / errors.median) / errors.spread)


def _mean_below(limit: float, errors: Errors) -> FloatArray:
    """Of a lognormal error that stops at a limit. Its tail would reach far beyond the shape."""
    median, spread = errors
    room = np.log(limit / median) / spread
    return median * np.exp(spread**2 / 2) * ndtr(room - spread) + limit * ndtr(-room)


def standoff(result: Correspondence, mapping: SampleMap) -> FloatArray:
    """(n,). A vertex that cleaning set aside only follows the surface."""
    source, matched = mapping.source.cleaned, usable(result, mapping.source, mapping.target)
    offsets = source.vertices - source.surface.points[source.point_of_vertex]
    return (
        np.linalg.norm(np.where(matched[:, None], offsets, np.nan), axis=1) * NEAR / SET_ASIDE_GAP
    )


def with_strays(
    errors: Errors, given: Correspondence, mapping: SampleMap
) -> tuple[Errors, FloatArray]:
    """The samples cannot see a vertex between them that goes its own way.

    What the vertices of a cell share is added to its sample's error, and the rest (n,) is theirs.
    """
    source, target = mapping.source, mapping.target
    cells = source.sampling.cell[source.cleaned.point_of_vertex]
    images = target.sampling.cell[target.cleaned.point_of_vertex[given.vertex_map]]
    around = mapping.forward[source.neighbors[cells]]
    gaps = np.median(target.distances[around, images[:, None]], axis=1) / max(1, mapping.scale)
    counted = usable(given, source, target)
    gaps = np.minimum(gaps, NEAR * (gaps / STRAY_GAP) ** 3) * counted
    shared = np.bincount(cells, gaps, SAMPLES) / np.bincount(cells, counted, SAMPLES).clip(1)
    return errors._replace(median=np.hypot(errors.median, shared)), (gaps - shared[cells]).clip(0)


def _doubtful_regions(mapping: SampleMap, errors: Errors) -> IntArray:
    """(n,), numbered from 1, the gravest first."""
    source, sure = mapping.source, confidence(errors)
    doubtful, edges = (sure < DOUBTFUL) & mapping.shared[0], source.samples.graph.edges
    region = components(SAMPLES, edges[doubtful[edges].all(axis=1)])
    cores = np.bincount(region, source.areas * doubtful * (sure < SURELY_DOUBTFUL))
    gravest = np.argsort(-cores)[: np.count_nonzero(cores > SMALLEST_REGION)]
    numbers = np.zeros(len(cores), np.int64)
    numbers[gravest] = 1 + np.arange(len(gravest))
    return numbers[region]

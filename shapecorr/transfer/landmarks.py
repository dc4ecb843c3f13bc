"""Carry landmarks along maps, and agree on one place for each."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.repair.manifold import boundary_loops
from shapecorr.geometry.triangles import boundary_halfedges
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Anchors, Projector

TORN = 4.0  # beyond this stretch, a triangle's corners went to different parts of the target
MEDIAN_ROUNDS = 100
# Shares of sqrt(area): the least perimeter of a chip, and distances from its rim.
CHIP, ON_THE_RIM, INLAND = 0.2, 0.02, 0.06


class Estimate(NamedTuple):
    points: FloatArray  # (p, 3), near the target's surface; NaN where missing
    confidence: FloatArray  # (p,), NaN where missing or unknown
    expected_error: FloatArray  # (p,), likewise; in the target's units
    doubtful: BoolArray  # (p,), those in a doubtful region of the map, or at a break


class Landmarks(NamedTuple):
    points: FloatArray  # (p, 3), on the target's surface unless estimated; NaN where missing
    anchors: Anchors  # of those on the surface
    estimate: Estimate
    spread: FloatArray  # (p,), of the templates' estimates around their median


def is_trusted(mapping: Correspondence) -> bool:
    """A map that could not be judged passes."""
    return mapping.reliable or not mapping.method


def place_landmarks(
    templates: Sequence[tuple[Shape, Anchors, Correspondence]],
    target: Shape,
    *,
    estimate_missing: Callable[[Shape, Anchors, Correspondence], FloatArray] | None = None,
) -> Landmarks:
    """From each template's landmarks and map. An unreliable map counts only if all are such."""
    trusted = [each for each in templates if is_trusted(each[2])] or templates
    estimate, spread = consensus([carry_landmarks(*each) for each in trusted])
    anchors = Projector(target)(estimate.points)
    points = anchors.points
    estimate = _doubted_at_breaks(estimate, points, target, [each[:2] for each in trusted])
    if estimate_missing:
        guesses = geometric_median(np.array([estimate_missing(*each) for each in trusted]))
        points = np.where(np.isfinite(points), points, guesses)
    return Landmarks(points, anchors, estimate, spread)


def _doubted_at_breaks(
    estimate: Estimate, points: FloatArray, target: Shape, templates: list[tuple[Shape, Anchors]]
) -> Estimate:
    """A map takes a small loss for a change of shape, and draws what was there to the rim."""
    at_a_break = _from_the_rims(points, target) < ON_THE_RIM
    for shape, anchors in templates:
        if at_a_break.any():
            at_a_break &= _from_the_rims(anchors.points, shape) > INLAND
    return estimate._replace(
        confidence=np.where(at_a_break, np.nan, estimate.confidence),
        expected_error=np.where(at_a_break, np.nan, estimate.expected_error),
        doubtful=estimate.doubtful | at_a_break,
    )


def _from_the_rims(points: FloatArray, shape: Shape) -> FloatArray:
    """(p,), in sqrt(area); infinite for a missing point. Pinholes and seams do not count."""
    distances, present = np.full(len(points), np.inf), np.isfinite(points).all(axis=1)
    if len(shape.faces) and len(boundary_halfedges(shape.faces)):
        cleaned = clean(shape)
        rim, loop, lengths = boundary_loops(cleaned.surface.points, cleaned.surface.faces)
        rims = KDTree(cleaned.surface.points[rim[lengths[loop] > CHIP, 0]])
        distances[present] = rims.query(cleaned.inward(points[present]))[0]
    return distances


def carry_landmarks(template: Shape, anchors: Anchors, mapping: Correspondence) -> Estimate:
    """Each goes to the blend of its corners' images, and is missing if its nearest corner is."""
    rows, nearest = np.arange(len(anchors.points)), anchors.weights.argmax(axis=1)
    before, after = template.vertices[anchors.corners], mapping.points[anchors.corners]
    lengths = [np.linalg.norm(x - x[rows, nearest, None], axis=2) for x in (before, after)]
    together = lengths[1] <= TORN * _scale(template, mapping) * lengths[0].max(axis=1)[:, None]
    weights = np.where(together, anchors.weights, 0)
    errors = mapping.expected_error[anchors.corners]
    with np.errstate(invalid="ignore"):
        weights /= weights.sum(axis=1, keepdims=True)
    return Estimate(
        np.einsum("pc,pci->pi", weights, np.nan_to_num(after)),
        np.einsum("pc,pc->p", weights, mapping.confidence[anchors.corners]),
        np.einsum("pc,pc->p", weights, np.where(together, errors, 0)),
        together.any(axis=1) & (mapping.doubtful[anchors.corners[rows, nearest]] > 0),
    )


def extrapolate_landmarks(template: Shape, anchors: Anchors, mapping: Correspondence) -> FloatArray:
    """(p, 3). Each follows the similarity that best fits the matched part, and its misses nearby.

    On broken femurs this errs less than a thin-plate spline, which magnifies shear with distance.
    """
    matched = np.isfinite(mapping.points + template.vertices).all(axis=1)
    if matched.sum() < 3:
        return anchors.points * np.nan
    before, after = template.vertices[matched], mapping.points[matched]
    guesses = []
    for flip in [1, 1, 1], [-1, 1, 1]:  # a map from elsewhere may not say that it mirrors
        fit = best_similarity(before * flip, after)
        guesses.append((after - fit(before * flip), fit(anchors.points * flip)))
    misses, points = min(guesses, key=lambda guess: np.linalg.norm(guess[0]))
    for point, origin in zip(points, anchors.points, strict=True):
        squared = ((before - origin) ** 2).sum(axis=1) + 1e-100
        weights = (squared.min() / squared) ** 2
        point += weights @ misses / weights.sum()
    return points


def consensus(estimates: list[Estimate]) -> tuple[Estimate, FloatArray]:
    """The median of those that place each landmark, and (p,) their mean distance from it.

    The distance is NaN where fewer than two place the landmark. It is doubtful unless most of them
    say otherwise.
    """
    points, *others = (np.stack(each) for each in zip(*estimates, strict=True))
    present, median = np.isfinite(points).all(axis=2), geometric_median(points)
    distances, counts = np.linalg.norm(points - median, axis=2), present.sum(axis=0)
    with np.errstate(invalid="ignore"):
        confidence, error, doubted, spread = (
            np.where(present, each, 0).sum(axis=0) / counts for each in (*others, distances)
        )
    return Estimate(median, confidence, error, doubted >= 0.5), np.where(counts > 1, spread, np.nan)


def geometric_median(points: FloatArray) -> FloatArray:
    """(t, p, 3) with NaN rows to (p, 3). It does not depend on how the specimen is turned."""
    present, points = np.isfinite(points).all(axis=2), np.nan_to_num(points)
    weights = present * 1.0
    with np.errstate(invalid="ignore"):
        for _ in range(MEDIAN_ROUNDS):  # Weiszfeld's iteration
            median = np.einsum("tp,tpi->pi", weights / weights.sum(axis=0), points)
            distances = np.where(present, np.linalg.norm(points - median, axis=2), 0)
            weights = present / np.maximum(distances, 1e-9 * distances.max(axis=0) + 1e-100)
    return median


def _scale(template: Shape, mapping: Correspondence) -> float:
    matched = np.isfinite(mapping.points + template.vertices).all(axis=1)
    if matched.sum() < 2:
        return 1.0
    before, after = (x[matched].var(axis=0).sum() for x in (template.vertices, mapping.points))
    return float(np.sqrt(after / before))

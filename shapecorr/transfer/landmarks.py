"""Carry landmarks along maps, and agree on one place for each."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Anchors

TORN = 4.0  # beyond this stretch, a triangle's corners went to different parts of the target
MEDIAN_ROUNDS = 100


class Estimate(NamedTuple):
    points: FloatArray  # (p, 3), near the target's surface; NaN where missing
    confidence: FloatArray  # (p,), NaN where missing or unknown


def carry_landmarks(template: Shape, anchors: Anchors, mapping: Correspondence) -> Estimate:
    """Each goes to the blend of its corners' images, and is missing if its nearest corner is."""
    rows, nearest = np.arange(len(anchors.points)), anchors.weights.argmax(axis=1)
    before, after = template.vertices[anchors.corners], mapping.points[anchors.corners]
    lengths = [np.linalg.norm(x - x[rows, nearest, None], axis=2) for x in (before, after)]
    together = lengths[1] <= TORN * _scale(template, mapping) * lengths[0].max(axis=1)[:, None]
    weights = np.where(together, anchors.weights, 0)
    with np.errstate(invalid="ignore"):
        weights /= weights.sum(axis=1, keepdims=True)
    return Estimate(
        np.einsum("pc,pci->pi", weights, np.nan_to_num(after)),
        np.einsum("pc,pc->p", weights, mapping.confidence[anchors.corners]),
    )


def extrapolate_landmarks(template: Shape, anchors: Anchors, mapping: Correspondence) -> Estimate:
    """Each follows the similarity that best fits the matched part, and its misses nearby.

    On broken femurs this errs less than a thin-plate spline, which magnifies shear with distance.
    """
    matched = np.isfinite(mapping.points + template.vertices).all(axis=1)
    unknown = np.full(len(anchors.points), np.nan)
    if matched.sum() < 3:
        return Estimate(anchors.points * np.nan, unknown)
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
    return Estimate(points, unknown)


def consensus(estimates: list[Estimate]) -> tuple[Estimate, FloatArray]:
    """The median of those that place each landmark, and (p,) their mean distance from it.

    The median is the geometric one, which does not depend on how the specimen is turned. The
    distance is NaN where fewer than two place the landmark.
    """
    points, confidence = (np.stack(each) for each in zip(*estimates, strict=True))
    present = np.isfinite(points).all(axis=2)
    points, counts = np.nan_to_num(points), present.sum(axis=0)
    weights = present * 1.0
    with np.errstate(invalid="ignore"):
        for _ in range(MEDIAN_ROUNDS):  # Weiszfeld's iteration
            median = np.einsum("tp,tpi->pi", weights / weights.sum(axis=0), points)
            distances = np.where(present, np.linalg.norm(points - median, axis=2), 0)
            weights = present / np.maximum(distances, 1e-9 * distances.max(axis=0) + 1e-100)
        spread = np.where(counts > 1, distances.sum(axis=0) / counts, np.nan)
        return Estimate(median, np.where(present, confidence, 0).sum(axis=0) / counts), spread


def _scale(template: Shape, mapping: Correspondence) -> float:
    matched = np.isfinite(mapping.points + template.vertices).all(axis=1)
    if matched.sum() < 2:
        return 1.0
    before, after = (x[matched].var(axis=0).sum() for x in (template.vertices, mapping.points))
    return float(np.sqrt(after / before))

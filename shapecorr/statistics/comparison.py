"""How shape differs between groups or along a measure: as a whole, and at each vertex."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.geometry.triangles import vertex_areas
from shapecorr.statistics.mean_surface import MeanSurface
from shapecorr.statistics.permutation_tests import Hypothesis, ShapeTest
from shapecorr.statistics.predictors import Predictor
from shapecorr.statistics.procrustes import least_absolute_gaps
from shapecorr.statistics.shape_model import ShapeModel

LEVEL = 0.05


class Allometry(NamedTuple):
    test: ShapeTest  # of shape on the logarithm of centroid size, alone
    scores: FloatArray  # (s,), along that regression (Drake and Klingenberg 2008)


class ShapeComparison(NamedTuple):
    """Lengths are in the units of the mean, and outward is positive."""

    whole: ShapeTest
    difference: FloatArray  # (n,), the second group less the first; see `_difference`
    f: FloatArray  # (n,)
    p_values: FloatArray  # (n,), corrected
    significant_share: float  # percent of the area
    shapes: FloatArray  # (g, n, 3), each group's mean, or the shapes at a measure's two ends
    offsets: FloatArray  # (g, n), how far those lie outside the mean of all
    allometry: Allometry | None  # None if all have one size


def hypothesis_of(
    term: Predictor, covariates: Sequence[Predictor], permutations: int, seed: int
) -> Hypothesis:
    """Raises InputError if these specimens cannot test the term."""
    if lone := [group for group in term.groups if term.cells.count(group) < 2]:
        raise InputError(
            f"the column '{term.heading}' has a group of one specimen: '{lone[0]}'"
            + f", and {len(lone) - 1} more" * (len(lone) > 1)
            + ". A test needs two in each. Merge groups, or leave that specimen's cell empty."
        )
    others = np.hstack([term.columns[:, :0], *(each.columns for each in covariates)])
    hypothesis = Hypothesis(term.columns, others, permutations, seed)
    if hypothesis.residual_degrees < 1:
        raise InputError(
            f"{len(others)} specimens are too few to test '{term.heading}'"
            + (" with these covariates. Drop one." if covariates else ". Add more.")
        )
    if hypothesis.degrees < term.columns.shape[1]:
        raise InputError(
            f"the covariates already determine '{term.heading}', or some of its groups, so its own "
            "effect cannot be told from theirs. Drop the one that goes with it."
        )
    return hypothesis


def compare_shapes(
    model: ShapeModel,
    fitted: Iterable[FloatArray],
    term: Predictor,
    hypothesis: Hypothesis,
    sizes: FloatArray,
) -> ShapeComparison:
    """`fitted` gives each specimen's (n, 3) vertices, and `sizes` are their centroid sizes."""
    normals, count = MeanSurface(model.mean_mesh()).normals, len(sizes)
    design = np.vstack([np.full(count, 1 / count), hypothesis.coefficients(np.eye(count))])
    rows, gaps = np.empty((count, model.samples.size * 3)), np.empty((count, len(model.mean)))
    fit = np.zeros((len(design), *model.mean.shape))
    for at, points in enumerate(fitted):
        moves = model.alignment(points)(points) - model.mean
        rows[at] = moves[model.samples].ravel()
        fit += np.multiply.outer(design[:, at], moves)
        # Along the surface, a move is mostly the map's own error. This alignment ignores the
        # groups, so it leaves the permutations valid.
        outward = np.einsum("ni,ni->n", moves, normals)
        gaps[at] = least_absolute_gaps(outward, model.mean, normals, scaling=not model.with_size)

    columns = term.columns
    ends = (
        np.eye(len(term.groups))[:, 1:]
        if term.groups
        else np.array([columns.min(0), columns.max(0)])
    )
    ends = ends - columns.mean(axis=0)
    offsets = ends @ design[1:] @ gaps
    f, p_values = hypothesis.test_vertices(gaps)
    areas = vertex_areas(model.mean, model.faces) if len(model.faces) else np.ones(len(f))
    return ShapeComparison(
        hypothesis.test_shapes(rows),
        _difference(term, offsets),
        f,
        p_values,
        float(100 * np.average(p_values <= LEVEL, weights=areas)),
        model.mean + fit[0] + np.tensordot(ends, fit[1:], 1),
        offsets,
        _allometry(rows / np.sqrt(len(model.samples)), sizes, hypothesis),
    )


def _difference(term: Predictor, offsets: FloatArray) -> FloatArray:
    """Of more than two groups, the range of their means. Of a measure, per standard deviation."""
    if len(offsets) > 2:
        return np.ptp(offsets, axis=0)
    step = 1 if term.groups else term.columns.std(ddof=1) / np.ptp(term.columns)
    return step * (offsets[1] - offsets[0])


def _allometry(rows: FloatArray, sizes: FloatArray, like: Hypothesis) -> Allometry | None:
    logs = np.log(sizes)[:, None]
    on_size = Hypothesis(logs, logs[:, :0], like.permutations, like.seed)
    if not on_size.degrees:
        return None
    (slope,) = on_size.coefficients(rows)
    scores = on_size.residuals(rows) @ slope / (np.linalg.norm(slope) or 1)
    return Allometry(on_size.test_shapes(rows), scores)

"""The Princeton protocol (Kim, Lipman and Funkhouser 2011): how far matches lie from the truth."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.datasets.ground_truth import Annotated, true_pairs
from shapecorr.evaluation.geodesic_error import GeodesicError

NO_MATCH_ERROR = 100.0  # worse than a random guess on a body, so that giving up never pays


def match_errors(
    vertex_map: IntArray,
    source: Annotated,
    target: Annotated,
    *,
    geodesic: GeodesicError | None = None,
) -> FloatArray:
    """(p,), the error at each point that the ground truth of both shapes names.

    Args:
        vertex_map: (n,), a vertex of the target for each of the source, or -1.
        geodesic: on the target; by default along edges, as a percentage of sqrt(area).
    """
    known, true = true_pairs(source, target)
    return errors_of(vertex_map[known], true, geodesic or GeodesicError(target.shape))


def errors_of(found: IntArray, true: IntArray, geodesic: GeodesicError) -> FloatArray:
    """(p,), from each vertex that was found, or -1, to the true one."""
    matched = found >= 0
    errors = np.full(len(found), np.inf)
    errors[matched] = geodesic.between(found[matched], true[matched])
    return np.where(np.isfinite(errors), errors, NO_MATCH_ERROR)


def point_errors(points: FloatArray, true_points: FloatArray, scale: float) -> FloatArray:
    """(p,), the straight line from each of (p, 3) points, or NaN for no match, to the true one.

    Args:
        scale: from the points' unit to that of errors, such as 100 / sqrt(area).
    """
    errors = scale * np.linalg.norm(points - true_points, axis=1)
    return np.where(np.isfinite(errors), errors, NO_MATCH_ERROR)


def overlap_iou(vertex_map: IntArray, overlap: IntArray) -> float:
    """Intersection over union, in percent, of the matched vertices and those with a true match.

    As in Attaiki, Pai and Ovsjanikov 2021, every vertex of the source weighs the same.
    """
    matched, true = vertex_map >= 0, np.bincount(overlap, minlength=len(vertex_map)) > 0
    return 100 * float((matched & true).sum() / (matched | true).sum())

"""The Princeton protocol (Kim, Lipman and Funkhouser 2011): how far matches lie from the truth."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.datasets.ground_truth import Annotated, true_pairs
from shapecorr.evaluation.ruler import Ruler

NO_MATCH_ERROR = 100.0  # worse than a random guess on a body, so that giving up never pays


def match_errors(
    vertex_map: IntArray, source: Annotated, target: Annotated, *, ruler: Ruler | None = None
) -> FloatArray:
    """(p,), the error at each point that the ground truth of both shapes names.

    Args:
        vertex_map: (n,), a vertex of the target for each of the source, or -1.
        ruler: one for the target; by default edge paths, as a percentage of sqrt(area).
    """
    known, true = true_pairs(source, target)
    found = vertex_map[known]
    matched = found >= 0
    errors = np.full(len(known), np.inf)
    errors[matched] = (ruler or Ruler(target.shape)).between(found[matched], true[matched])
    return np.where(np.isfinite(errors), errors, NO_MATCH_ERROR)

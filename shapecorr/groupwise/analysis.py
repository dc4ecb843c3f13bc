"""Each specimen's size and scores, with one specimen in memory at a time."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.groupwise.fits import OUTLIER
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.statistics.procrustes import centroid_size


class Analysis(NamedTuple):
    sizes: dict[Path, float]
    scores: dict[Path, FloatArray]  # (k,) each, in units of Procrustes distance; NaN for none
    presence: FloatArray  # (n,), the share of the members that have each vertex


def analyse(group: Groupwise) -> Analysis:
    members = dict(zip(group.members, group.model.member_scores, strict=True))
    sizes, scores, presence = {}, {}, np.zeros(len(group.mean.vertices))
    for path, fit in group.fits.items():
        whole, estimated = group.completed(path)
        sizes[path] = centroid_size(whole)
        if path in members:
            scores[path] = members[path]
            presence += ~estimated / len(members)
        # What sets an outlier apart is in no component, so its scores would look average.
        elif fit.verdict != OUTLIER and np.isfinite(whole).all():
            scores[path] = group.model.project(whole, mirrored=fit.mirrored)
        else:
            scores[path] = np.nan * group.model.variances
    return Analysis(sizes, scores, presence)

"""Whether ground truth counts from 0 or from 1. Publishers differ, and their files do not say.

A 0 does not settle it, since those who count from 1 often write 0 for "no match".
"""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray
from shapecorr.shape import Shape

FILES_TRIED = 24
# The wrong base scatters the matches of neighbours. It must do so by this factor, and by this many
# standard errors, which a few landmarks cannot reach by chance.
CLEARLY_ROUGHER, STANDARD_ERRORS = 1.25, 5


class TrueMatches(NamedTuple):
    # As written: (n, 1) vertices, (r, 2) pairs of vertices, or (n, 4) triangles and weights.
    numbers: FloatArray
    source: Shape
    target: Shape


def index_base(files: Iterable[TrueMatches]) -> int | None:
    """Of files that all count alike; None if nothing tells."""
    likely = None
    for numbers, source, target in islice(files, FILES_TRIED):
        in_pairs, on_faces = numbers.shape[1] == 2, numbers.shape[1] == 4
        places = target.vertices[target.faces[:, 0]] if on_faces else target.vertices
        theirs = numbers[:, int(in_pairs)].astype(np.int64)
        ours = numbers[:, 0].astype(np.int64) if in_pairs else np.arange(len(theirs))
        if theirs.max() >= len(places) or (in_pairs and ours.max() >= len(source.vertices)):
            return 1
        if (in_pairs and 0 in ours) or (0 in theirs and theirs.min() < 0):
            return 0
        known = (theirs > 0) & (ours >= 0) & (ours < len(source.vertices))
        ours, matches = ours[known], theirs[known]
        readings = [(source.vertices[ours - in_pairs * b], places[matches - b]) for b in (0, 1)]
        if (smoother := _smoother(*(_gaps(*each) for each in readings))) is not None:
            return smoother
        if 0 in theirs:
            # No true map sends far more vertices to the first than to any other.
            uses = np.bincount(theirs)
            likely = max(likely or 0, int(uses[0] > 2 * uses[1:].max(initial=1)))
    return likely


def _gaps(points: FloatArray, matches: FloatArray) -> FloatArray:
    """How far the match of each of (p, 3) points lies from those of its nearest neighbours."""
    usable = (np.abs(np.hstack([points, matches])) < 1e50).all(axis=1)
    points, matches = points[usable], matches[usable]
    if len(points) < 5:
        return np.zeros(1)
    neighbors = KDTree(points).query(points, 5)[1]
    return np.linalg.norm(matches[neighbors] - matches[:, None], axis=2).mean(axis=1)


def _smoother(*gaps: FloatArray) -> int | None:
    means = np.array([each.mean() for each in gaps])
    standard_error = np.sqrt(sum(each.var() / len(each) for each in gaps))
    clear = means.max() > max(
        CLEARLY_ROUGHER * means.min(), means.min() + STANDARD_ERRORS * standard_error
    )
    return int(means.argmin()) if clear else None

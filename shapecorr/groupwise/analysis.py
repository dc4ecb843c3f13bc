"""Sizes, principal components and their modes, with one specimen in memory at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.statistics.principal_components import principal_components
from shapecorr.statistics.procrustes import centroid_size

MODES = 5


class Analysis(NamedTuple):
    """Scores are in units of Procrustes distance. The members alone set the components."""

    sizes: dict[Path, float]
    scores: dict[Path, FloatArray]  # (k,) each
    variances: FloatArray  # (k,)
    shares: FloatArray  # (k,), of the total variance
    modes: FloatArray  # (MODES or k, n, 3), how one standard deviation moves the mean's vertices
    presence: FloatArray  # (n,), the share of the members that have each vertex


def analyse(group: Groupwise) -> Analysis:
    mean, members = group.mean, dict.fromkeys(group.members)
    unit = centroid_size(mean.vertices[mean.samples])

    def changes(whole: FloatArray, path: Path) -> FloatArray:
        return mean.alignment(whole, group.fits[path].mirrored)(whole) - mean.vertices

    def rows() -> Iterator[FloatArray]:
        for path in members:
            whole = mean.completed(group.fits[path].points)
            yield changes(whole, path)[mean.samples].ravel() / unit

    components = principal_components(rows)
    deviations = np.sqrt(components.variances[:MODES]).clip(min=1e-12)
    modes, presence = (
        np.zeros((len(deviations), *mean.vertices.shape)),
        np.zeros(len(mean.vertices)),
    )
    sizes, scores = {}, {}
    for path, fit in group.fits.items():
        whole = mean.completed(points := fit.points)
        moves = changes(whole, path)
        sizes[path] = centroid_size(whole)
        scores[path] = components.scores(moves[mean.samples].ravel() / unit)
        if path in members:
            # The regression on the scores, which takes each component from the samples to the rest.
            modes += np.multiply.outer(scores[path][:MODES] / deviations, moves) / (
                len(members) - 1
            )
            presence += np.isfinite(points[:, 0]) / len(members)
    return Analysis(sizes, scores, components.variances, components.shares, modes, presence)

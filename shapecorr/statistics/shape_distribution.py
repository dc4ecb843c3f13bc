"""A likeness that needs no map: the distances between a shape's points (Osada et al. 2002)."""

import numpy as np
from scipy.spatial.distance import pdist

from shapecorr.arrays import FloatArray
from shapecorr.geometry.surface import Surface

POINTS = 512
QUANTILES = np.linspace(0.02, 0.98, 25)


def shape_distribution(surface: Surface) -> FloatArray:
    """(q,), whatever the pose, side and tessellation."""
    return np.quantile(pdist(surface.points[surface.sample(POINTS).samples]), QUANTILES)


def most_typical(distributions: FloatArray) -> int:
    """The row of (s, q) that is nearest to their median."""
    return int(np.abs(distributions - np.median(distributions, axis=0)).sum(axis=1).argmin())

"""Compactness, generalisation and specificity of a shape model (Styner et al. 2003).

They reward a model for little variance, whether or not its points correspond. So they say how many
modes and specimens are enough, and not which of two methods is right.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray
from shapecorr.statistics.shape_model import ShapeModel

MOST_MODES, MOST_FOLDS, DRAWS = 30, 20, 1000


class ModelQuality(NamedTuple):
    """Each is (j,), with the first 1 to j modes. Lengths are RMS distances in the mean's units."""

    compactness: FloatArray  # the share of the variance
    generalisation: FloatArray  # from a member to its best fit by a model of the others
    specificity: FloatArray  # from a random shape to the nearest member


def model_quality(model: ShapeModel) -> ModelQuality:
    scores, count = model.member_scores, min(len(model.variances), MOST_MODES)
    radius = np.sqrt(model.mean[model.samples].var(axis=0).sum())

    folds, misses = np.arange(len(scores)) % MOST_FOLDS, np.zeros((len(scores), count))
    for fold in np.unique(folds):
        others, left_out = scores[folds != fold], scores[folds == fold]
        center = others.mean(axis=0)
        axes = np.linalg.svd(others - center, full_matrices=False)[2][: min(count, len(others) - 1)]
        explained = np.pad(((left_out - center) @ axes.T) ** 2, [(0, 0), (0, count - len(axes))])
        total = np.sum((left_out - center) ** 2, axis=1, keepdims=True)
        misses[folds == fold] = np.sqrt((total - explained.cumsum(axis=1)).clip(min=0))

    draws = np.random.default_rng(0).normal(size=(DRAWS, count)) * np.sqrt(model.variances[:count])
    nearest = []
    for used in range(1, count + 1):
        squared = cdist(draws[:, :used], scores[:, :used], "sqeuclidean")
        nearest.append(
            np.sqrt((squared + np.sum(scores[:, used:] ** 2, axis=1)).min(axis=1)).mean()
        )
    return ModelQuality(
        model.shares[:count].cumsum(), radius * misses.mean(axis=0), radius * np.array(nearest)
    )

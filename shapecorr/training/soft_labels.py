"""How well scores (r, l) over an atlas's labels agree with the true places of r samples."""

import numpy as np
from torch import Tensor

from shapecorr.arrays import FloatArray
from shapecorr.models.atlas import Atlas, SoftLabels
from shapecorr.models.devices import on_device


def soft_loss(scores: Tensor, truth: SoftLabels) -> Tensor:
    """The cross-entropy, summed over the samples."""
    labels, weights = (on_device(array, scores.device) for array in truth)
    return -(scores.float().log_softmax(dim=1).gather(1, labels) * weights).sum()


def soft_error(scores: FloatArray, truth: SoftLabels, atlas: Atlas) -> float:
    """The mean distance in the atlas's coordinates, which is near the geodesic one."""
    true = np.einsum("rk,rkd->rd", truth.weights, atlas.coordinates[truth.labels])
    return float(np.linalg.norm(atlas.locate(scores) - true, axis=1).mean())

"""A product manifold filter on probabilities, for a view that covers part of the reference.

Each sample's belief is multiplied by the votes of the samples around it, K_X Q K_Y, with kernels
that narrow round by round. Nothing claims that the reference is covered.
"""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.matching.prepared import Prepared

VOTERS = 512
WIDTHS = (0.16, 0.16, 0.12, 0.12, 0.08, 0.08, 0.05)  # of the reference's sqrt(area)
PERSUASION = 3.0  # the votes' exponent, where a sample's own belief has one


def agreed_beliefs(
    view: Prepared, beliefs: FloatArray, label_distances: FloatArray, scale: float
) -> FloatArray:
    """(n, labels) in and out. `scale` takes lengths on the view to those between labels."""
    distances, current = scale * view.distances[:, :VOTERS], beliefs
    for round_, width in enumerate(WIDTHS, 1):
        rows = len(beliefs) if round_ == len(WIDTHS) else VOTERS
        votes = _kernel(distances[:rows], width) @ (
            current[:VOTERS] @ _kernel(label_distances, width)
        )
        scores = np.log(beliefs[:rows] + 1e-6) + PERSUASION * np.log(votes + 1e-12)
        current = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -20))
        current /= current.sum(axis=1, keepdims=True)
    return current


def _kernel(distances: FloatArray, width: float) -> FloatArray:
    return np.exp(-0.5 * np.minimum(distances / width, 6) ** 2)

"""A product manifold filter on probabilities, which overrules labels that are far astray.

Each sample's belief is multiplied by the votes of the samples around it, K_X Q K_Y, with kernels
that narrow round by round. Nothing claims that the reference is covered, so it serves views too.
"""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.geodesics import distances_from
from shapecorr.geometry.graph import with_shortcuts
from shapecorr.geometry.surface import Surface
from shapecorr.matching.prepared import SAMPLES, Prepared

VOTERS = 512
WIDTHS = (0.16, 0.16, 0.12, 0.12, 0.08, 0.08, 0.05)  # of the reference's sqrt(area)
PERSUASION = 3.0  # the votes' exponent, where a sample's own belief has one
REACH = 0.1  # from the agreed region, within which a label stands


class Consensus:
    """On `count` even regions of a reference."""

    def __init__(self, reference: Surface, count: int) -> None:
        self.regions = reference.sample(count)
        centers = reference.coarsened(self.regions)
        graph = with_shortcuts(centers.graph, centers.points)
        self.distances = distances_from(graph, np.arange(len(centers)))

    def beliefs(self, shape: Prepared, own: FloatArray, scale: float = 1) -> FloatArray:
        """(samples, regions) in and out. `scale` takes lengths on the shape to the reference."""
        distances, current = scale * shape.distances[:, :VOTERS], own
        for round_, width in enumerate(WIDTHS, 1):
            rows = len(own) if round_ == len(WIDTHS) else VOTERS
            votes = _kernel(distances[:rows], width) @ (
                current[:VOTERS] @ _kernel(self.distances, width)
            )
            scores = np.log(own[:rows] + 1e-6) + PERSUASION * np.log(votes + 1e-12)
            current = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -20))
            current /= current.sum(axis=1, keepdims=True)
        return current

    def labels(
        self, shape: Prepared, cells: IntArray, choices: IntArray, confidence: FloatArray
    ) -> tuple[IntArray, FloatArray]:
        """Each point's first choice that lies near its agreed region, or else that region's centre.

        Args:
            cells: (n,), the sample of the whole shape that is nearest to each point.
            choices: (n, k) points of the reference, the likeliest first.
            confidence: (n, k), their log probabilities. Those of the labels come back too.
        """
        regions = self.regions.cell[choices]
        own = np.zeros((SAMPLES, len(self.distances)), np.float32)
        np.add.at(own, (cells[:, None], regions), np.exp(confidence))
        # On a coarse mesh most samples have no point, and would vote for the densest regions.
        held = np.unique(cells)
        own = own[held[shape.distances[:, held].argmin(axis=1)]]
        own /= own.sum(axis=1, keepdims=True).clip(1e-9)
        agreed = self.beliefs(shape, own).argmax(axis=1)[cells]
        is_near = self.distances[agreed[:, None], regions] < REACH
        first, stands = (np.arange(len(cells)), is_near.argmax(axis=1)), is_near.any(axis=1)
        return (
            np.where(stands, choices[first], self.regions.samples[agreed]),
            np.where(stands, confidence[first], -np.inf),
        )


def _kernel(distances: FloatArray, width: float) -> FloatArray:
    return np.exp(-0.5 * np.minimum(distances / width, 6) ** 2)

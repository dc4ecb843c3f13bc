"""From a few hundred matched samples to a map of them all.

Each anchor carries its surroundings along rigidly, as in embedded deformation (Sumner et al.
2007). That reaches over holes and past an overlap's edge, and lets the map tear.
"""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.procrustes import nearest_rotations
from shapecorr.matching.nearest import nearest_both_ways
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import NORMAL_WEIGHT, Prepared
from shapecorr.matching.sample_map import Overlap, SampleMap

TURN_WIDTH, BLEND_WIDTH = 0.07, 0.04  # of the larger shape's sqrt(area)
SAME_LIMB = 0.2
BLENDED = 8  # anchors
LANDMARKS = 12
MOST_PINS = 24  # that the network is told; the refinement honours all
EMBEDDING_WEIGHT = 0.4


class SamplePairs(NamedTuple):
    here: IntArray  # (k,), samples of the source
    there: IntArray  # (k,), and of the target
    weights: FloatArray  # (k,), above zero

    @classmethod
    def of_pins(cls, pins: Pins | None) -> "SamplePairs":
        if pins is None:
            return NO_PINS
        here, there = (end.samples[:: 1 + len(end.samples) // MOST_PINS] for end in pins)
        return cls(here, there, np.ones(len(here)))

    @classmethod
    def of_map(cls, mapping: SampleMap) -> "SamplePairs":
        here, there = (each[::4] for each in mapping.pairs)
        return cls(here, there, np.ones(len(here)))

    def reversed(self) -> "SamplePairs":
        return SamplePairs(self.there, self.here, self.weights)


NO_PINS = SamplePairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


def spread(
    anchors: SamplePairs, source: Prepared, target: Prepared, scale: float, overlap: Overlap
) -> SampleMap:
    sizes = min(scale, 1), min(1 / scale, 1)
    ours, theirs = _coordinates(source, sizes[0]), _coordinates(target, sizes[1])
    forward = _Blend.of(anchors, source, target, sizes)
    backward = _Blend.of(anchors.reversed(), target, source, sizes[::-1])
    embedding = (
        np.hstack([ours, forward(theirs[anchors.there][forward.anchors])]),
        np.hstack([backward(ours[anchors.here][backward.anchors]), theirs]),
    )

    turns = _rotations(anchors, source, target, sizes)[forward.anchors]
    offsets = source.points[:, None] - source.points[anchors.here][forward.anchors]
    images = target.points[anchors.there][forward.anchors]
    moved = forward(images + scale * np.einsum("nkij,nkj->nki", turns, offsets))
    normals = np.einsum("nij,nj->ni", forward(turns), source.normals)
    pairs = nearest_both_ways(
        np.hstack([moved, NORMAL_WEIGHT * normals, EMBEDDING_WEIGHT * embedding[0]]),
        np.hstack([target.oriented(NORMAL_WEIGHT), EMBEDDING_WEIGHT * embedding[1]]),
    )
    return SampleMap(source, target, *pairs, scale, overlap, moved, embedding)


class _Blend(NamedTuple):
    anchors: IntArray  # (n, BLENDED), those nearest to each sample
    weights: FloatArray  # (n, BLENDED), summing to one

    @classmethod
    def of(
        cls, anchors: SamplePairs, source: Prepared, target: Prepared, sizes: tuple[float, float]
    ) -> "_Blend":
        ranges = source.distances[anchors.here].T * np.float32(sizes[0] / BLEND_WIDTH)
        costs = 0.5 * ranges**2 - np.log(anchors.weights, dtype=np.float32)
        count = min(BLENDED, len(anchors.here))
        nearest = np.argpartition(costs, count - 1, axis=1)[:, :count]
        costs = np.take_along_axis(costs, nearest, axis=1)
        weights = np.exp(np.maximum(costs.min(axis=1, keepdims=True) - costs, -20))

        # Where limbs have fused, the anchors around a sample lead to two places: follow the most.
        images = anchors.there[nearest]
        together = sizes[1] * target.distances[images[:, :, None], images[:, None]] < SAME_LIMB
        leaders = (weights + np.einsum("nkl,nl->nk", together, weights)).argmax(axis=1)
        weights *= together[np.arange(len(leaders)), leaders]
        return cls(nearest, weights / weights.sum(axis=1, keepdims=True))

    def __call__(self, values: FloatArray) -> FloatArray:
        return np.einsum("nk,nk...->n...", self.weights, values)


def _rotations(
    anchors: SamplePairs, source: Prepared, target: Prepared, sizes: tuple[float, float]
) -> FloatArray:
    """(k, 3, 3), how the anchors that are near each one, on both shapes, have turned."""
    here, there, weights = anchors
    ours, theirs = sizes[0] * source.distances_among(here), sizes[1] * target.distances_among(there)
    near = weights * np.exp(-0.25 * np.minimum((ours**2 + theirs**2) / TURN_WIDTH**2, 80))
    near /= near.sum(axis=1, keepdims=True)
    x, y = sizes[0] * source.points[here], sizes[1] * target.points[there]
    moments = y[:, :, None] * x[:, None]
    moments += TURN_WIDTH**2 * 0.5 * target.normals[there, :, None] * source.normals[here, None]
    covariances = np.tensordot(near, moments, 1) - (near @ y)[:, :, None] * (near @ x)[:, None]
    return nearest_rotations(covariances)


def _coordinates(shape: Prepared, size: float) -> FloatArray:
    """(n, LANDMARKS), in which distance is a little less than along the surface."""
    return shape.distances[:LANDMARKS].T * (size / LANDMARKS**0.5)

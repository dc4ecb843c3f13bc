"""Grow a coarse map from a few matched points."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import ComplexArray, FloatArray, IntArray
from shapecorr.matching.prepared import COARSE, Prepared
from shapecorr.matching.sample_map import SampleMap

HANDEDNESS_WEIGHT = 0.3
KERNEL_WIDTHS = (0.5, 0.3, 0.2)
KERNEL_ANCHORS = 96  # each way


class Bearings(NamedTuple):
    """How far, and which way, some points lie from each coarse sample."""

    distances: FloatArray  # (COARSE, a)
    directions: ComplexArray  # (COARSE, a)

    @classmethod
    def of(cls, shape: Prepared, samples: IntArray) -> "Bearings":
        distances = shape.distances[samples].T
        return cls(distances[:COARSE], shape.gradient[:COARSE] @ distances)

    def coordinates(self, chosen: IntArray, scale: float = 1.0) -> FloatArray:
        """Distances cannot tell left from right, but the turn from one direction to another can."""
        first, second = (chosen[index] for index in np.triu_indices(len(chosen), 1))
        turns = (self.directions[:, first].conj() * self.directions[:, second]).imag
        return np.hstack([
            self.distances[:, chosen] * (scale / len(chosen) ** 0.5),
            turns * (HANDEDNESS_WEIGHT / max(len(first), 1) ** 0.5),
        ])  # fmt: skip


def smoothed(rough: SampleMap) -> SampleMap:
    """Match coarse samples by their nearness to the map's own pairs, at ever shorter range."""
    own = np.arange(KERNEL_ANCHORS)
    for width in KERNEL_WIDTHS:
        here, there = own, rough.forward[own]
        if not rough.overlap.source_lacks:
            here, there = np.hstack([here, rough.backward[own]]), np.hstack([there, own])
        rough = rough.rematched(
            np.exp(rough.source.distances[here, :COARSE].T * (-rough.scale / width)),
            np.exp(rough.target.distances[there, :COARSE].T * (-1 / width)),
        )
    return rough

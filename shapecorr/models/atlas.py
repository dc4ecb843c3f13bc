"""The points of a reference shape that a network chooses among for each sample."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.spatial import KDTree
from scipy.special import softmax

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.geodesics import distances_from
from shapecorr.geometry.graph import with_shortcuts
from shapecorr.geometry.repair.cleaning import Cleaned

LABELS = 1024
SOFT_LABEL_WIDTH = 0.016  # of sqrt(area): half the spacing of the labels
SOFT_LABEL_COUNT = 12  # reaches beyond three widths
AROUND_BEST = 20


@dataclass(frozen=True)
class Atlas:
    points: FloatArray  # (l, 3), on the reference at unit area, in farthest-point order
    normals: FloatArray  # (l, 3)
    areas: FloatArray  # (l,)
    distances: FloatArray  # (l, l), geodesic
    coordinates: FloatArray  # (l, d), in which limbs that touch in space lie apart
    twins: FloatArray  # (l, d), the coordinates of each label's mirror image; (0, d) if unknown

    @classmethod
    def of_stored(cls, arrays: Mapping[str, FloatArray]) -> "Atlas":
        return cls(**{name: array.astype(np.float32) for name, array in arrays.items()})

    def locate(self, scores: FloatArray, mirrored: bool = False) -> FloatArray:
        """Coordinates (n, d) finer than the labels: the mean of those around each row's best.

        `scores` (n, l) are log probabilities but for a constant; with `mirrored`, those of the
        shape's mirror image.
        """
        labels = self._around[scores.argmax(axis=1)]
        weights = softmax(np.take_along_axis(scores, labels, axis=1), axis=1)
        places = (self.twins if mirrored else self.coordinates).take(labels, axis=0)
        return (weights[:, None] @ places)[:, 0]

    @cached_property
    def _around(self) -> IntArray:
        return np.argpartition(self.distances, AROUND_BEST, axis=1)[:, :AROUND_BEST].copy()


class SoftLabels(NamedTuple):
    """What the network should answer at each vertex of the reference."""

    labels: IntArray  # (n, k)
    weights: FloatArray  # (n, k), summing to one

    def between(self, vertices: IntArray, shares: FloatArray) -> "SoftLabels":
        """At (r,) points, each a blend of (r, w) vertices in these shares."""
        weights = self.weights[vertices] * shares[..., None]
        shape = len(vertices), weights.shape[1] * weights.shape[2]
        return SoftLabels(self.labels[vertices].reshape(shape), weights.reshape(shape))


def chart_reference(reference: Cleaned, twins: IntArray | None) -> tuple[Atlas, SoftLabels]:
    """`twins` (n,) names the mirror image of each vertex of a symmetric reference."""
    surface = reference.surface
    sampling = surface.sample(LABELS)
    labels = surface.coarsened(sampling)
    reach = distances_from(with_shortcuts(surface.graph, surface.points), sampling.samples)
    distances = reach[:, sampling.samples]
    coordinates = np.hstack([0.8 * labels.points, 0.5 * _flattened(distances, 5)])

    own = reference.point_of_vertex
    nearest = KDTree(labels.points).query(surface.points[own], 2 * SOFT_LABEL_COUNT)[1]
    gaps = reach[nearest, own[:, None]]
    order = np.argsort(gaps, axis=1)[:, :SOFT_LABEL_COUNT]
    nearest, gaps = np.take_along_axis(nearest, order, 1), np.take_along_axis(gaps, order, 1)
    weights = labels.areas[nearest] * np.exp((gaps[:, :1] ** 2 - gaps**2) / SOFT_LABEL_WIDTH**2 / 2)
    soft = SoftLabels(nearest, (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))

    opposite = coordinates[:0]
    if twins is not None:
        places = np.einsum("nk,nkd->nd", soft.weights, coordinates[soft.labels])
        opposite = places[twins[KDTree(surface.points[own]).query(labels.points)[1]]]
    parts = labels.points, labels.normals, labels.areas, distances, coordinates, opposite
    return Atlas(*(part.astype(np.float32) for part in parts)), soft


def _flattened(distances: FloatArray, dimensions: int) -> FloatArray:
    """Classical multidimensional scaling: points whose straight distances are nearly these."""
    gram = -(distances**2) / 2
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    values, vectors = linalg.eigh(gram, subset_by_index=[len(gram) - dimensions, len(gram) - 1])
    return vectors * np.sqrt(values.clip(0))

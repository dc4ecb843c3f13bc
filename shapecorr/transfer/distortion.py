"""The triangles that a pose or a morph target stretches or folds, as an artist would notice."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.correspondence.surface_map import seamless
from shapecorr.geometry.triangles import (
    area_vectors,
    edge_keys,
    edge_lengths,
    face_areas,
    unit_vectors,
)
from shapecorr.shape import Shape

STRETCH = 2.0  # times an edge's length at rest
SLACK = 0.005  # of sqrt(area): an edge may grow by this much more, since a short one shows nothing
FLAT, DOUBLED = np.cos(np.radians([60, 135]))  # between the normals of two neighbours


class Distortion(NamedTuple):
    stretched: BoolArray  # (m,)
    folded: BoolArray  # (m,)

    @property
    def either(self) -> BoolArray:
        return self.stretched | self.folded


class DistortionCheck:
    """Of one mesh in many poses. Moving, turning or scaling all of it distorts nothing."""

    def __init__(self, rest: Shape) -> None:
        self.areas = np.nan_to_num(face_areas(rest.vertices, rest.faces))  # (m,), at rest
        self._corners, self._lengths = rest.faces, edge_lengths(rest.vertices, rest.faces)
        self._longest = STRETCH * self._lengths + SLACK * np.sqrt(self.areas.sum())
        hinges = _hinges(seamless(rest)[rest.faces])
        hinges = hinges[(self.areas[hinges] > 0).all(axis=1)]
        self._hinges = hinges[self._cosines(rest.vertices, hinges) > FLAT]

    def __call__(self, vertices: FloatArray) -> Distortion:
        """A fold is where two neighbours that lay about flat have doubled back on each other."""
        lengths, proper = edge_lengths(vertices, self._corners), self.areas > 0
        size = np.median(lengths[proper] / self._lengths[proper]) if proper.any() else 1
        folded = np.zeros(len(lengths), bool)
        folded[self._hinges[self._cosines(vertices, self._hinges) < DOUBLED]] = True
        return Distortion((lengths > size * self._longest).any(axis=1), folded)

    def share(self, marked: BoolArray) -> float:
        """Of the area at rest, that of these (m,) triangles."""
        return float(self.areas[marked].sum() / max(self.areas.sum(), 1e-300))

    def _cosines(self, vertices: FloatArray, hinges: IntArray) -> FloatArray:
        normals = unit_vectors(area_vectors(vertices, self._corners))
        return np.vecdot(normals[hinges[:, 0]], normals[hinges[:, 1]])


def _hinges(faces: IntArray) -> IntArray:
    """(h, 2), faces that share an edge."""
    keys = edge_keys(faces)
    order = np.argsort(keys)
    first = np.flatnonzero(np.diff(keys[order]) == 0)
    return np.column_stack([order[first], order[first + 1]]) // 3

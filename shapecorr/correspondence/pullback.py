"""Values at a shape's vertices, read off at the places that a map points to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import Correspondence


class Pullback:
    """For each vertex that `mapping` takes to a shape with these `faces`, three of its vertices."""

    def __init__(self, mapping: Correspondence, faces: IntArray) -> None:
        self._matched = mapping.vertex_map >= 0
        on_face = mapping.faces >= 0
        corners = np.tile(mapping.vertex_map[:, None], 3)
        corners[on_face] = faces[mapping.faces[on_face]]
        self._corners = corners[self._matched]
        self._weights = np.where(on_face[:, None], mapping.barycentric, [1, 0, 0])[self._matched]

    def matrix(self, vertex_count: int) -> sparse.csr_array:
        """(n, vertex_count), which interpolates; a row with no match is empty."""
        places = np.flatnonzero(self._matched).repeat(3), self._corners.ravel()
        return sparse.csr_array((self._weights.ravel(), places), (len(self._matched), vertex_count))

    def blend(self, values: NDArray[Any]) -> FloatArray:
        """Interpolate (n, ...) values. A NaN spreads only as far as its vertex is the nearest."""
        rows = values.reshape(len(values), -1)
        total = np.zeros((len(self._corners), rows.shape[1]))
        known = np.zeros_like(total)
        for corners, weights in zip(self._corners.T, self._weights.T[..., None], strict=True):
            counted = ~np.isnan(rows[corners]) & (weights > 0)
            total += weights * np.where(counted, rows[corners], 0)
            known += weights * counted
        blended = np.where(known >= 0.5, total / known.clip(min=0.5), np.nan)
        dtype = values.dtype if values.dtype.kind == "f" else np.float64
        return self._spread(blended.reshape(-1, *values.shape[1:]).astype(dtype), np.nan)

    def vote(self, labels: NDArray[Any]) -> NDArray[Any]:
        """The (n, ...) label with the most weight behind it, whole; -1 or NaN for no match."""
        rows = labels.reshape(len(labels), -1)[self._corners]
        agree = [(rows == rows[:, corner, None]).all(axis=2) for corner in range(3)]
        support = np.maximum(np.einsum("cqd,qd->qc", agree, self._weights), self._weights)
        winners = labels[self._corners[np.arange(len(rows)), support.argmax(axis=1)]]
        if labels.dtype.kind == "f":
            return self._spread(winners, np.nan)
        return winners if self._matched.all() else self._spread(winners.astype(np.int64), -1)

    def blend_skin(self, joints: IntArray, weights: FloatArray) -> tuple[IntArray, FloatArray]:
        """Blend (n, k) influences joint by joint, and keep the k strongest at their former sum.

        A column holds different joints at different vertices, so columns must not be blended.
        """
        count = joints.shape[1]
        named = joints[self._corners].reshape(-1, 3 * count)
        shares = (weights[self._corners] * self._weights[..., None]).reshape(named.shape)
        totals = np.zeros_like(shares)
        rows = np.arange(len(named))
        for place in range(3 * count):
            first_mention = (named == named[:, place, None]).argmax(axis=1)
            totals[rows, first_mention] += shares[:, place]
        strongest = rows[:, None], np.argsort(-totals, axis=1, kind="stable")[:, :count]
        kept = totals[strongest]
        kept *= (totals.sum(axis=1) / kept.sum(axis=1).clip(min=1e-300))[:, None]
        chosen = named[strongest] * (kept > 0)
        return self._spread(chosen, 0), self._spread(kept.astype(weights.dtype), 0)

    def _spread(self, values: NDArray[Any], missing: float) -> NDArray[Any]:
        result = np.full((len(self._matched), *values.shape[1:]), missing, values.dtype)
        result[self._matched] = values
        return result

"""Tests of one term of a linear model, by permuting the residuals of the model without it.

That scheme is Freedman and Lane's (1983), which geomorph calls RRPP. The whole shape is tested with
Goodall's F, as `procD.lm` does. The vertices are corrected by their largest F (Westfall and Young
1993), so the chance of any false finding on the whole surface is at most the level chosen.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg

from shapecorr.arrays import FloatArray

BLOCK = 1 << 22  # numbers in one product of permuted designs and data
POWERS = np.linspace(-5, 5, 50)  # which leave out zero
TIE = 1 - 1e-5  # a permutation that only swaps like with like must count as a tie


class ShapeTest(NamedTuple):
    r_squared: float  # the share of all the variance that the term adds to the covariates
    f: float
    z: float  # how many standard deviations F lies above its permutations, once they are normal
    p_value: float


class Hypothesis:
    """That the (s, q) columns of `term` add nothing to a constant and the (s, c) `covariates`."""

    def __init__(
        self, term: FloatArray, covariates: FloatArray, permutations: int = 9999, seed: int = 0
    ) -> None:
        self.term, self.permutations, self.seed = term, permutations, seed
        self._reduced = _basis(np.column_stack([np.ones(len(term)), _standard(covariates)]))
        self._added = _basis(self.residuals(_standard(term)))
        self.degrees = self._added.shape[1]
        self.residual_degrees = len(term) - self._reduced.shape[1] - self.degrees

    def residuals(self, values: FloatArray) -> FloatArray:
        """(s, d), what the covariates leave of (s, d) values."""
        return values - self._reduced @ (self._reduced.T @ values)

    def coefficients(self, values: FloatArray) -> FloatArray:
        """(q, d), of the term's columns in the whole model."""
        return np.linalg.pinv(self.residuals(self.term)) @ values

    def test_shapes(self, rows: FloatArray) -> ShapeTest:
        """Of (s, d) Procrustes-aligned coordinates."""
        # Only the rows' inner products matter, so s columns can stand in for all d.
        residuals = self.residuals(rows)
        energies, vectors = np.linalg.eigh(residuals @ residuals.T)
        values = vectors * np.sqrt(energies.clip(min=0))
        sums = np.hstack([np.sum(each, axis=2) for each in self._sums_of_squares(values)])
        f = self._f(*sums)
        total = np.sum((rows - rows.mean(axis=0)) ** 2)
        p_value = np.mean(f >= TIE * f[0])
        return ShapeTest(float(sums[0, 0] / (total or 1)), float(f[0]), _z(f), float(p_value))

    def test_vertices(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """(n,) F and (n,) corrected p, of (s, n) values."""
        blocks = (self._f(*each) for each in self._sums_of_squares(self.residuals(values)))
        first = next(blocks)
        largest = np.sort(np.hstack([first.max(axis=1), *(each.max(axis=1) for each in blocks)]))
        return first[0], 1 - np.searchsorted(largest, TIE * first[0]) / len(largest)

    def _sums_of_squares(self, residuals: FloatArray) -> Iterator[FloatArray]:
        """Blocks of (2, b, d): the term's and the error's, the first for the data as they are.

        To permute the design's rows is the same as to permute the data's, and far cheaper.
        """
        basis, total = np.hstack([self._added, self._reduced]), np.sum(residuals**2, axis=0)
        random, (count, width) = np.random.default_rng(self.seed), residuals.shape
        size = max(BLOCK // (basis.shape[1] * max(count, width)), 1)
        for first in range(0, self.permutations + 1, size):
            orders = np.tile(np.arange(count), (min(size, self.permutations + 1 - first), 1))
            shuffled = orders[int(first == 0) :]
            random.permuted(shuffled, axis=1, out=shuffled)
            designs = basis[orders].transpose(0, 2, 1).reshape(-1, count)
            squares = np.square(designs @ residuals).reshape(len(orders), -1, width)
            error = (total - squares.sum(axis=1)).clip(min=1e-12 * total + 1e-100)
            yield np.stack([squares[:, : self.degrees].sum(axis=1), error])

    def _f(self, explained: FloatArray, error: FloatArray) -> FloatArray:
        return explained / self.degrees / (error / self.residual_degrees)


def _z(f: FloatArray) -> float:
    """Of the first value, after the Box-Cox transform that makes all most nearly normal."""
    logs = np.log(f + 1e-12)
    # With a geometric mean of one, the likeliest power is the one that leaves the least variance.
    transforms = (np.expm1(power * (logs - logs.mean())) / power for power in POWERS)
    normal = min(transforms, key=np.var)
    return float((normal[0] - normal.mean()) / normal.std()) if np.ptp(logs) > 1e-9 else 0.0


def _standard(columns: FloatArray) -> FloatArray:
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 1e-9 * np.linalg.norm(columns, axis=0), lengths, np.inf)


def _basis(columns: FloatArray) -> FloatArray:
    """Orthonormal, of columns that had about unit length before any were projected away."""
    vectors, lengths, _ = linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > 1e-8]

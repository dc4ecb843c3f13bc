"""Principal components of more rows than memory holds, by a running SVD (Brand 2002)."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray

MOST_COMPONENTS = 100
BLOCK = 50  # rows between two truncations


class Components(NamedTuple):
    center: FloatArray  # (d,)
    axes: FloatArray  # (k, d), orthonormal
    variances: FloatArray  # (k,), falling
    total_variance: float

    @property
    def shares(self) -> FloatArray:
        return self.variances / (self.total_variance or 1)

    def scores(self, row: FloatArray) -> FloatArray:
        return self.axes @ (row - self.center)


def principal_components(
    rows: Callable[[], Iterable[FloatArray]], most: int = MOST_COMPONENTS
) -> Components:
    """Of two or more (d,) rows, which `rows` gives three times.

    They are exact up to `most` + BLOCK rows. Beyond that the last ones are approximate, but the
    scores are still uncorrelated and have the stated variances.
    """
    count, center = 0, np.zeros(1)
    for count, row in enumerate(rows(), 1):
        center = center + (row - center) / count

    sketch: list[FloatArray] = []
    for row in rows():
        if len(sketch) == most + BLOCK:
            _, lengths, axes = np.linalg.svd(sketch, full_matrices=False)
            sketch = list(lengths[:most, None] * axes[:most])
        sketch.append(row - center)
    axes = np.linalg.svd(sketch, full_matrices=False)[2][: min(most, count - 1)]

    covariance, total = np.zeros((len(axes), len(axes))), 0.0
    for row in rows():
        scores = axes @ (row - center)
        covariance += np.outer(scores, scores) / (count - 1)
        total += np.sum((row - center) ** 2) / (count - 1)
    turn, variances, _ = np.linalg.svd(covariance, hermitian=True)
    axes = turn.T @ axes
    # A sign of their own, so that the order of the rows cannot flip a plot.
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    return Components(center, axes, variances, float(total))

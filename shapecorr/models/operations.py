"""The few array functions that NumPy and PyTorch spell differently.

The shipped networks are written once over these: PyTorch trains them, and NumPy runs them.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.models.multiscale_inputs import Patches

Array = Any  # of NumPy or of PyTorch


class Operations(NamedTuple):
    """Those that reduce do so over the last axis."""

    linear: Callable[[Array, Array, Array], Array]
    patches: Callable[[Array, Any], Array]  # (n, channels) to (m, kernels * channels)
    standardize: Callable[[Array], Array]
    softmax: Callable[[Array], Array]
    log_softmax: Callable[[Array], Array]
    silu: Callable[[Array], Array]
    gelu: Callable[[Array], Array]
    relu: Callable[[Array], Array]
    exp: Callable[[Array], Array]
    asinh: Callable[[Array], Array]
    concatenate: Callable[..., Array]
    constant: Callable[[Array], Array]  # takes no gradient, and may lose precision
    single: Callable[[Array], Array]  # in float32


def _linear(x: FloatArray, weight: FloatArray, bias: FloatArray) -> FloatArray:
    result = x @ weight.T
    result += bias
    return result


def _standardize(x: FloatArray) -> FloatArray:
    x = x - np.einsum("nc->n", x)[:, None] / x.shape[1]
    x /= np.sqrt(np.einsum("nc,nc->n", x, x) / x.shape[1] + 1e-5)[:, None]
    return x


def _exp(x: FloatArray) -> FloatArray:
    return np.exp(np.maximum(x, -30))  # subnormal numbers are slow


def _softmax(x: FloatArray) -> FloatArray:
    x = _exp(x - x.max(axis=-1, keepdims=True))
    x /= x.sum(axis=-1, keepdims=True)
    return x


def _log_softmax(x: FloatArray) -> FloatArray:
    x = x - x.max(axis=-1, keepdims=True)
    return x - np.log(_exp(x).sum(axis=-1, keepdims=True))


def _gelu(x: FloatArray) -> FloatArray:
    """The usual approximation, which is within 0.0005 and many times faster than erf."""
    return 0.5 * x * (1 + np.tanh(x * (0.7978846 + 0.0356774 * x * x)))


def _patches(features: FloatArray, patches: Patches) -> FloatArray:
    """(n, kernels * channels)."""
    sums = np.zeros((*patches.weights.shape[:2], features.shape[1]), np.float32)
    _add_neighbors(features, *patches, sums)
    return sums.reshape(len(sums), -1)


@compiled
def _add_neighbors(
    x: FloatArray, neighbors: IntArray, weights: FloatArray, sums: FloatArray
) -> None:
    for row in range(len(neighbors)):
        for k in range(0, neighbors.shape[1] - 3, 4):  # patches come in fours, which is faster
            a, b = neighbors[row, k], neighbors[row, k + 1]
            c, d = neighbors[row, k + 2], neighbors[row, k + 3]
            for kernel in range(weights.shape[1]):
                of_a, of_b = weights[row, kernel, k], weights[row, kernel, k + 1]
                of_c, of_d = weights[row, kernel, k + 2], weights[row, kernel, k + 3]
                for i in range(x.shape[1]):
                    one, other = of_a * x[a, i] + of_b * x[b, i], of_c * x[c, i] + of_d * x[d, i]
                    sums[row, kernel, i] += one + other


NUMPY = Operations(
    linear=_linear,
    patches=_patches,
    standardize=_standardize,
    softmax=_softmax,
    log_softmax=_log_softmax,
    silu=lambda x: x * (0.5 + 0.5 * np.tanh(0.5 * x)),
    gelu=_gelu,
    relu=lambda x: np.maximum(x, 0),
    exp=_exp,
    asinh=np.arcsinh,
    concatenate=np.concatenate,
    constant=lambda x: x,
    single=lambda x: x,
)

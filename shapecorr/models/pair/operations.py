"""The few array functions that NumPy and PyTorch spell differently.

The network is written once over these: PyTorch trains it, and matching needs only NumPy.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.models.pair.tokens import Array


class Operations(NamedTuple):
    """Those that reduce do so over the last axis."""

    linear: Callable[[Array, Array, Array], Array]
    standardize: Callable[[Array], Array]
    softmax: Callable[[Array], Array]
    log_softmax: Callable[[Array], Array]
    silu: Callable[[Array], Array]
    relu: Callable[[Array], Array]
    exp: Callable[[Array], Array]
    asinh: Callable[[Array], Array]
    concatenate: Callable[..., Array]
    constant: Callable[[Array], Array]  # takes no gradient, and may lose precision
    single: Callable[[Array], Array]  # in float32


def _standardize(x: FloatArray) -> FloatArray:
    x = x - x.mean(axis=-1, keepdims=True)
    return x / np.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-5)


def _exp(x: FloatArray) -> FloatArray:
    return np.exp(np.maximum(x, -30))  # subnormal numbers are slow


def _softmax(x: FloatArray) -> FloatArray:
    x = _exp(x - x.max(axis=-1, keepdims=True))
    x /= x.sum(axis=-1, keepdims=True)
    return x


def _log_softmax(x: FloatArray) -> FloatArray:
    x = x - x.max(axis=-1, keepdims=True)
    return x - np.log(_exp(x).sum(axis=-1, keepdims=True))


NUMPY = Operations(
    linear=lambda x, weight, bias: x @ weight.T + bias,
    standardize=_standardize,
    softmax=_softmax,
    log_softmax=_log_softmax,
    silu=lambda x: x * (0.5 + 0.5 * np.tanh(0.5 * x)),
    relu=lambda x: np.maximum(x, 0),
    exp=_exp,
    asinh=np.arcsinh,
    concatenate=np.concatenate,
    constant=lambda x: x,
    single=lambda x: x,
)

"""How near the matrix products of `match` come to the best that this machine does."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numba
import numpy as np

import shapecorr
from shapecorr.arrays import FloatArray
from shapecorr.geometry.threads import one_blas_thread
from shapecorr.models.frozen import FrozenNet
from tools.benchmarks.timing import seconds

SIDE = 2048


@one_blas_thread()
def peak() -> float:
    """In operations a second, on a large square product."""
    square = np.random.default_rng(0).random((SIDE, SIDE), np.float32)
    return 2 * SIDE**3 / seconds(partial(np.matmul, square, square))[0]


def products(a: Path, b: Path) -> Iterator[str]:
    linear, costs = FrozenNet._linear, []

    def timed(network: FrozenNet, name: str, x: FloatArray) -> FloatArray:
        began = time.perf_counter()
        result = linear(network, name, x)
        costs.append((time.perf_counter() - began, 2 * result.size * x.shape[-1]))
        return result

    shapecorr.match(a, b)
    with (
        patch.object(numba.config, "NUMBA_NUM_THREADS", 1),
        patch.object(FrozenNet, "_linear", timed),
    ):
        shapecorr.match(a, b)
    spent, operations = np.sum(costs, axis=0)
    rate, best = operations / spent, peak()
    yield (
        f"the network's linear layers on one thread: {spent:.3f} s at {rate / 1e9:.0f} GFLOP/s, "
        f"{rate / best:.0%} of the {best / 1e9:.0f} of a large product"
    )

"""How near the main kernels of `match` come to the best that one core does."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numba
import numpy as np

import shapecorr
from shapecorr.geometry.threads import at_most
from shapecorr.matching import prepared, sample_map
from shapecorr.matching.fit import assignments
from shapecorr.models.pair.network import PairNetwork
from shapecorr.models.unet import UNet
from tools.benchmarks.timing import seconds

SIDE, ROW, REPEATS = 2048, 4096, 100_000


def product_rate() -> float:
    """Operations a second, on a large square product."""
    square = np.random.default_rng(0).random((SIDE, SIDE), np.float32)
    return 2 * SIDE**3 / seconds(partial(np.matmul, square, square))[0]


def relaxation_rate() -> float:
    """Additions and minima a second, of 16-bit rows that stay in the nearest cache."""
    rows = np.ones((2, ROW), np.uint16)
    return 2 * ROW * REPEATS / seconds(partial(_relax, *rows))[0]


@numba.njit
def _relax(best: np.ndarray, other: np.ndarray) -> None:
    for length in range(REPEATS):
        for lane in range(len(best)):
            best[lane] = min(best[lane], np.uint16(other[lane] + np.uint16(length)))


def _linear(result: Any, network: Any, name: str, x: Any) -> int:
    return 2 * result.size * x.shape[-1]


def _all_pairs(result: Any, ours: Any, theirs: Any, *_: Any) -> int:
    return 2 * len(ours) * theirs.size


def _plan(result: Any, transport: Any, state: Any) -> int:
    return 2 * result.size * state.ours.shape[1]


def _each_edge_once(result: Any, graph: Any, count: int) -> int:
    return 2 * len(graph.heads) * count


# Where each is looked up, the least number of operations that it needs, and the limit on those.
KERNELS = {
    "the people network's linear layers": (UNet, "_linear", _linear, product_rate),
    "the pair network's": (PairNetwork, "_linear", _linear, product_rate),
    "nearest samples": (sample_map, "nearest_both_ways", _all_pairs, product_rate),
    "transport plans": (assignments.Transport, "__call__", _plan, product_rate),
    "all geodesic distances": (prepared, "rounded_distances", _each_edge_once, relaxation_rate),
}


def kernels(a: Path, b: Path) -> Iterator[str]:
    jobs = [partial(shapecorr.match, a, b, method=method) for method in ("network", "pair")]
    costs: dict[str, list[tuple[float, int]]] = {title: [] for title in KERNELS}
    with at_most(1), ExitStack() as patches:
        limits = {rate: rate() for rate in (product_rate, relaxation_rate)}
        seconds(*jobs, runs=1)
        for title, (owner, name, count, _) in KERNELS.items():
            timed = _timed(getattr(owner, name), count, costs[title])
            patches.enter_context(patch.object(owner, name, timed))
        seconds(*jobs, runs=2)
    for title, (*_, rate) in KERNELS.items():
        spent, operations = np.sum(costs[title], axis=0)
        own, best = operations / spent / 1e9, limits[rate] / 1e9
        yield f"{title}: {own:.0f} of {best:.0f} billion operations a second, {own / best:.0%}"


def _timed(kernel: Callable, count: Callable, costs: list[tuple[float, int]]) -> Callable:
    def timed(*arguments: Any) -> Any:
        began = time.perf_counter()
        result = kernel(*arguments)
        costs.append((time.perf_counter() - began, count(result, *arguments)))
        return result

    return timed

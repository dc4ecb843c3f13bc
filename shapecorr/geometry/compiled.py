"""Per-vertex loops: compiled once, cached on disk, and spread over the processor's cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# Vertex density varies over a shape, so equal ranges are unequal work: deal out several a thread.
RANGES_PER_THREAD = 8


def compiled(kernel: Kernel) -> Kernel:
    return numba.njit(cache=True, nogil=True, error_model="numpy")(kernel)


def in_parallel(kernel: Callable[..., None], count: int, *arguments: Any) -> None:
    """Call `kernel(start, stop, *arguments)` on ranges that together cover `range(count)`.

    Plain threads compile several times faster than `numba.prange`, and unlike its OpenMP layer
    they survive a fork.
    """
    threads = numba.config.NUMBA_NUM_THREADS
    if threads == 1:
        kernel(0, count, *arguments)
        return
    size = max(1, -(-count // (threads * RANGES_PER_THREAD)))
    with ThreadPoolExecutor(threads) as pool:
        jobs = [
            pool.submit(kernel, start, min(start + size, count), *arguments)
            for start in range(0, count, size)
        ]
    for job in jobs:
        job.result()

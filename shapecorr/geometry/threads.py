"""Work is spread over the cores in large pieces, on plain threads.

The threads of BLAS and OpenMP spin while they wait for each other. On products as small as ours
they gain nothing, and beside another busy program they make a match many times slower. Plain
threads also compile several times faster than `numba.prange`, and they survive a fork.
"""

import functools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import copy_context
from typing import Any, TypeVar

import numba
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

# Vertex density varies over a shape, so equal ranges are unequal work: deal out several a thread.
RANGES_PER_THREAD = 8


_own = threading.local()


class cached_property(functools.cached_property[Result]):
    """As it is from Python 3.12. Before, one lock makes all instances wait for each other."""

    def __init__(self, function: Callable[[Any], Result]) -> None:
        super().__init__(function)
        self.lock = nullcontext()


def in_threads(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Each thread inherits its share of the cores, so nested calls start no more than there are."""
    threads = min(_cores(), len(items))
    if threads <= 1:
        return [job(item) for item in items]
    share = _own, "cores", -(-_cores() // threads)
    with ThreadPoolExecutor(threads, initializer=setattr, initargs=share) as pool:
        # In the caller's context, which says whether warnings are held.
        contexts = [copy_context() for _ in items]
        return list(pool.map(lambda context, item: context.run(job, item), contexts, items))


def side_by_side(one: Callable[[], Item], other: Callable[[], Result]) -> tuple[Item, Result]:
    first, second = in_threads(lambda job: job(), list[Callable[[], Any]]((one, other)))
    return first, second


def in_parallel(kernel: Callable[..., None], count: int, *arguments: Any) -> None:
    """Call `kernel(start, stop, *arguments)` on ranges that together cover `range(count)`."""
    threads = _cores()
    size = max(1, count if threads == 1 else -(-count // (threads * RANGES_PER_THREAD)))
    in_threads(lambda at: kernel(at, min(at + size, count), *arguments), range(0, count, size))


@contextmanager
def at_most(cores: int) -> Iterator[None]:
    """For all work that this thread starts, in our loops and in libraries."""
    before, _own.cores = _cores(), min(cores, _cores())
    try:
        with threadpool_limits(_own.cores):
            yield
    finally:
        _own.cores = before


def _cores() -> int:
    return getattr(_own, "cores", numba.config.NUMBA_NUM_THREADS)


_lock, _limit, _holders = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting is the whole process's, so the last of overlapping blocks restores it."""
    global _holders
    with _lock:
        if _holders == 0:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()

"""Do one task for many items in several processes, so that a failure costs only its item."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from shapecorr.errors import ShapecorrError, ShapecorrWarning

Task = Callable[[Path], None]
THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")
MOST_WORKERS = 8  # by default; each holds PyTorch and its shapes
ITEMS_A_WORKER = 3  # fewer do not pay for its start


class Outcome(NamedTuple):
    item: Path
    error: ShapecorrError | None
    warnings: list[str]


def for_each(task: Task, items: Sequence[Path], workers: int | None) -> Iterator[Outcome]:
    """Yields as items finish. Each worker gets one copy of `task`; a lone one is this process."""
    if workers is None:
        workers = min(_cores(), MOST_WORKERS, len(items) // ITEMS_A_WORKER)
    workers = min(workers, len(items))
    if workers > 1:
        yield from _in_processes(task, deque(items), workers)
    else:
        yield from (_attempt(task, item) for item in items)


def _attempt(task: Task, item: Path) -> Outcome:
    error = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ShapecorrWarning)
        try:
            task(item)
        except ShapecorrError as expected:
            error = expected
        except Exception as other:
            error = ShapecorrError(f"{item}: failed with {other!r}. Check it with shapecorr info.")
    return Outcome(item, error, [str(each.message) for each in caught])


def _in_processes(task: Task, waiting: deque[Path], workers: int) -> Iterator[Outcome]:
    """A pool for each worker, since a process that dies takes its whole pool along."""
    running: dict[Future[Outcome], tuple[ProcessPoolExecutor, Path]] = {}
    pools: list[ProcessPoolExecutor] = []

    def hand_out(pool: ProcessPoolExecutor | None) -> None:
        if fresh := pool is None:
            # Not forked: the threads of PyTorch and OpenMP do not survive it.
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _tie_to_parent)
            pools.append(pool)
        assert pool is not None
        item = waiting.popleft()
        with _threads_for_children(max(1, _cores() // workers)):
            running[pool.submit(_work, item, task if fresh else None)] = pool, item

    try:
        for _ in range(workers):
            hand_out(None)
        while running:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            pool, item = running.pop(future)
            died = isinstance(future.exception(), BrokenProcessPool)
            if waiting:
                hand_out(None if died else pool)
            yield Outcome(item, _death(item), []) if died else future.result()
    finally:
        for pool in pools:
            pool.shutdown()


def _death(item: Path) -> ShapecorrError:
    return ShapecorrError(
        f"{item}: its worker process died, perhaps for lack of memory. Run again with fewer "
        "workers. A script that asks for workers needs the guard if __name__ == '__main__'."
    )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _threads_for_children(count: int) -> Iterator[None]:
    """Libraries read these as they load, which is before a worker runs any code of ours."""
    unset = [name for name in THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, str(count)))
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]


def _tie_to_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


_task: Task  # in a worker, what it was given with its first item


def _work(item: Path, task: Task | None) -> Outcome:
    global _task
    _task = task or _task
    return _attempt(_task, item)

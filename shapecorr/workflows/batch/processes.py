"""A batch on this machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path

from shapecorr.errors import ShapecorrError
from shapecorr.workflows.batch.outcome import Outcome, Task, attempt

THREAD_LIMITS = (
    "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)  # fmt: skip
_changing_environment = threading.Lock()


def in_processes(task: Task, items: Sequence[Path], workers: int) -> Iterator[Outcome]:
    """A pool for each worker, since a process that dies takes its whole pool along."""
    waiting = deque(items)
    running: dict[Future[Outcome], tuple[ProcessPoolExecutor, Path]] = {}
    pools: list[ProcessPoolExecutor] = []

    def hand_out(pool: ProcessPoolExecutor | None) -> None:
        if fresh := pool is None:
            # Not forked: the threads of PyTorch and OpenMP do not survive it.
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _tie_to_parent)
            pools.append(pool)
        assert pool is not None
        try:
            with _changing_environment, _threads_for_children(max(1, cores() // workers)):
                job = pool.submit(_work, waiting[0], task if fresh else None)
        except BrokenProcessPool:  # it died between two items
            hand_out(None)
        else:
            running[job] = pool, waiting.popleft()

    try:
        for _ in range(workers):
            hand_out(None)
        while running:
            future = wait(running, return_when=FIRST_COMPLETED).done.pop()
            pool, item = running.pop(future)
            died = isinstance(future.exception(), BrokenProcessPool)
            if waiting:
                hand_out(None if died else pool)
            yield Outcome(item, _death(item)) if died else future.result()
    finally:
        for pool in pools:
            pool.shutdown()


def _death(item: Path) -> ShapecorrError:
    return ShapecorrError(
        f"{item}: its worker process died, perhaps for lack of memory. Run again with fewer "
        "workers. A script that asks for workers needs the guard if __name__ == '__main__'."
    )


def cores() -> int:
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
    return attempt(_task, item)

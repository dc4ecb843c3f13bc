"""A batch on Dask workers that share this machine's file system."""

import contextlib
import pickle
import threading
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from shapecorr.errors import InputError, ShapecorrError, ShapecorrWarning, warn
from shapecorr.geometry.threads import at_most
from shapecorr.workflows.batch.outcome import Outcome, Task, attempt

CONNECT_SECONDS, POLL_SECONDS = 10, 0.2

# The working folder and the record of warnings belong to a whole process, not to a thread.
_one_item_at_a_time = threading.Lock()


def on_cluster(task: Task, items: Sequence[Path], address: str) -> Iterator[Outcome]:
    """Yields as items finish. Dask gives the item of a worker that dies to another."""
    with _connected(address) as client:
        # Submitted and not scattered, so that it outlives the worker that holds it.
        packed = client.submit(bytes, pickle.dumps((uuid4(), task)), pure=False)
        suspects = []
        for item, outcome in _submitted(client, address, packed, items):
            if outcome is None:
                suspects.append(item)
            else:
                yield outcome
        # Dask blames a death on all that the worker had queued, so each gets a turn alone.
        for item in suspects:
            alone = next(_submitted(client, address, packed, [item]))[1] if suspects[1:] else None
            yield alone or Outcome(item, _deaths(item))


def _submitted(
    client: Any, address: str, packed: Any, items: Sequence[Path]
) -> Iterator[tuple[Path, Outcome | None]]:
    """None for an item that Dask has given up, after too many deaths."""
    from distributed import KilledWorker, as_completed

    jobs = client.map(_work, items, packed=packed, folder=Path.cwd(), pure=False)
    item_of, finished = dict(zip(jobs, items, strict=True)), as_completed(jobs, loop=client.loop)
    for _ in jobs:
        try:
            _wait(finished, client, address)
            outcome = (job := next(finished)).result()
        except KilledWorker:
            outcome = None
        except ShapecorrWarning:  # which the caller has made an error
            raise
        except Exception as error:  # an item's own failures are outcomes, so this hits all
            raise ShapecorrError(
                f"{address}: the cluster failed with {error!r}. Check that it is running, and "
                f"that its workers have this release of shapecorr and can see {Path.cwd()}."
            ) from None
        yield item_of[job], outcome


def _wait(finished: Any, client: Any, address: str) -> None:
    """Without workers Dask waits for ever, which suits a cluster that grows, but must be said."""
    warned = False
    while not finished.has_ready():
        if not (warned or client.nthreads()):
            message = f"{address}: has no workers. Waiting for 'dask worker' to join it."
            warn(message)
            warned = True
        time.sleep(POLL_SECONDS)


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. In shapecorr's folder, run: pip install '.[cluster]'"
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"{address}: no Dask scheduler answers there. Give the address that "
            "'dask scheduler' prints, such as tcp://HOST:8786."
        ) from None


def _deaths(item: Path) -> ShapecorrError:
    return ShapecorrError(f"{item}: every worker that tried it died. Give the workers more memory.")


def _work(item: Path, packed: bytes, folder: Path) -> Outcome:
    from distributed import get_worker

    with _one_item_at_a_time, contextlib.chdir(folder):
        task = _unpacked(packed)  # first, so that the libraries that it loads are limited too
        with at_most(get_worker().state.nthreads):
            return attempt(task, item)


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Task:
    """Each run packs a name of its own, since the files that a task has read may change."""
    return pickle.loads(packed)[1]

"""Against a real scheduler and its workers on loopback."""

import asyncio
import json
import multiprocessing
import os
import threading
import time
import warnings
from pathlib import Path

import numba
import pytest
from numpy.testing import assert_array_equal

from shapecorr import InputError, ShapecorrWarning, load_map, match, match_many
from shapecorr.geometry.threads import in_threads
from shapecorr.workflows.batch import cluster

distributed = pytest.importorskip("distributed")

QUICK = {"method": "rigid", "refine": False}
LOCAL = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


def serve(folder, kind, **options):
    async def until_killed():
        async with kind(scheduler_file="s.json", **LOCAL, **options) as server:
            await server.finished()

    os.chdir(folder)
    asyncio.run(until_killed())


@pytest.fixture
def dask(tmp_path_factory, scans, request, monkeypatch):
    """The scheduler's address, and its workers, which start in a folder of their own.

    They are forked after a match, so that they need neither import nor compile anything.
    """
    folder, started = tmp_path_factory.mktemp("dask"), []
    match("template.ply", scans[0], **QUICK)

    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)  # more than a worker is given

    def start(kind, **options):
        fork = multiprocessing.get_context("fork")
        started.append(fork.Process(target=serve, args=(folder, kind), kwargs=options))
        started[-1].start()

    try:
        start(distributed.Scheduler, port=0)
        while not ((folder / "s.json").exists() and (folder / "s.json").stat().st_size):
            assert started[0].is_alive()
            time.sleep(0.1)
        for _ in range(count := getattr(request, "param", 2)):
            start(distributed.Worker, nthreads=1, local_directory=".", memory_limit=0)
        with distributed.Client(scheduler_file=folder / "s.json") as client:
            client.wait_for_workers(count, timeout=120)
            yield json.loads((folder / "s.json").read_text())["address"], client, started[1:]
    finally:
        for process in started:
            process.kill()
            process.join()


def test_a_worker_that_is_killed_midway_costs_nothing(scans, dask):
    address, client, workers = dask
    for copy in range(3, 6):
        Path(f"scans/{copy}.ply").write_bytes(scans[0].read_bytes())
    Path("scans/bad.ply").write_text("not a mesh")

    def kill_a_busy_worker(stage, done, remark):
        busy = [worker for worker, jobs in client.processing().items() if jobs]
        if busy and done > 0.2 and all(worker.is_alive() for worker in workers):
            (victim,) = client.run(os.getpid, workers=busy[:1]).values()
            (process,) = (worker for worker in workers if worker.pid == victim)
            process.kill()
            process.join()

    rows = match_many(
        "template.ply", "scans", scheduler=address, progress=kill_a_busy_worker, **QUICK
    )
    assert sorted(worker.is_alive() for worker in workers) == [False, True]
    assert [row["target"].name for row in rows if row["error"]] == ["bad.ply"]
    assert len(list(Path("maps").glob("*.npz"))) == 6
    here = match("template.ply", scans[2], **QUICK)
    assert_array_equal(load_map("maps/template__2.npz").vertex_map, here.vertex_map)

    # An item that has killed too many workers is given up, and an empty cluster is reported.
    client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
    with warnings.catch_warnings(action="ignore", category=ShapecorrWarning):
        (outcome,) = cluster.on_cluster(os._exit, [1], address)
    assert "every worker that tried it died" in str(outcome.error)
    with (
        warnings.catch_warnings(action="error", category=ShapecorrWarning),
        pytest.raises(ShapecorrWarning, match="has no workers"),
    ):
        next(cluster.on_cluster(abs, [1], address))


def test_an_address_that_is_none_is_named(scans, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.1)
    with pytest.raises(InputError, match="nonsense://a: no Dask scheduler answers"):
        match_many("template.ply", scans, scheduler="nonsense://a", **QUICK)


def threads_or_death(item):
    if item.name == "huge":
        os._exit(1)
    return len(set(in_threads(lambda _: time.sleep(0.01) or threading.get_ident(), range(4))))


# It kills one in the crowd and one in its turn alone, and nothing restarts them.
@pytest.mark.parametrize("dask", [3], indirect=True)
def test_an_item_that_kills_workers_costs_only_itself_and_workers_keep_to_their_threads(dask):
    address, client, _ = dask
    client.run_on_scheduler(lambda dask_scheduler: setattr(dask_scheduler, "allowed_failures", 0))
    items = [Path(name) for name in ("huge", *"abcdefg")]
    found = {}
    with warnings.catch_warnings(action="error", category=ShapecorrWarning):
        for outcome in cluster.on_cluster(threads_or_death, items, address):
            found[outcome.item.name] = outcome.result
    assert found == {"huge": None} | dict.fromkeys("abcdefg", 1)

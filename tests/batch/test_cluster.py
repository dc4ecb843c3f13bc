"""Against a real scheduler and two workers on loopback."""

import json
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from shapecorr import InputError, ShapecorrWarning, load_map, match, match_many
from shapecorr.workflows.batch import cluster

distributed = pytest.importorskip("distributed")

QUICK = {"method": "rigid", "refine": False}
LOCAL = "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"


@pytest.fixture
def dask(tmp_path_factory):
    """The scheduler's address, and its workers, which start in a folder of their own."""
    folder, started = tmp_path_factory.mktemp("dask"), []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOCAL, "--scheduler-file", "s.json"]
        started.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        while not (folder / "s.json").exists():
            assert started[0].poll() is None
            time.sleep(0.1)
        with distributed.Client(scheduler_file=folder / "s.json") as client:
            client.wait_for_workers(2, timeout=120)
            yield json.loads((folder / "s.json").read_text())["address"], client, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_worker_that_is_killed_midway_costs_nothing(scans, dask):
    address, client, workers = dask
    for copy in range(3, 6):
        Path(f"scans/{copy}.ply").write_bytes(scans[0].read_bytes())
    Path("scans/bad.ply").write_text("not a mesh")

    def kill_a_busy_worker(stage, done, remark):
        busy = [worker for worker, jobs in client.processing().items() if jobs]
        if busy and done > 0.2 and all(worker.poll() is None for worker in workers):
            (victim,) = client.run(os.getpid, workers=busy[:1]).values()
            (process,) = (worker for worker in workers if worker.pid == victim)
            process.kill()
            process.wait()

    rows = match_many(
        "template.ply", "scans", scheduler=address, progress=kill_a_busy_worker, **QUICK
    )
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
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

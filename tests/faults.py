"""Run a job in a process that is killed on the way."""

import multiprocessing
import os
import signal
import sys
from pathlib import Path

import pytest

resource = pytest.importorskip("resource")

FILE_EVENTS = "open", "os.mkdir", "os.rename", "os.remove", "os.rmdir"


def suffers(fault, job):
    """Whether `job`, in a copy of this process that `fault` has doomed, fails to finish."""

    def child():
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)  # OpenMP's threads do not survive a fork
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        fault()
        job()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL, -signal.SIGXFSZ)
    return process.exitcode != 0


def kill_at_file_operation(count, events=FILE_EVENTS, depth=6):
    """It counts those on paths up to `depth` below a folder "out"."""

    def hook(event, arguments):
        nonlocal count
        counts = event in events and "out" in Path(str(arguments[0])).parts[-depth:]
        if counts and (count := count - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)

    return lambda: sys.addaudithook(hook)


def visible(folder="out"):
    """The content of each file that is not hidden, by its name in the folder."""
    names = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
    shown = (name for name in names if not any(part[0] == "." for part in name.parts))
    return {name.as_posix(): Path(folder, name).read_bytes() for name in shown}

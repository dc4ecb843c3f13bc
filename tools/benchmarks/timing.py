import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def seconds(*jobs: Callable[[], object], runs: int = 5) -> list[float]:
    """The median time of each job after a warm-up. They take turns, so a drift hits all alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(1 + runs):
        for job, own in zip(jobs, times, strict=True):
            began = time.perf_counter()
            job()
            own.append(time.perf_counter() - began)
    return [median(own[1:]) for own in times]


def command(*arguments: object, **environment: str) -> Cost:
    """Of `shapecorr` with these arguments, in a new process."""
    words = [Path(sys.executable).with_name("shapecorr"), *map(str, arguments)]
    quiet, began = subprocess.DEVNULL, time.perf_counter()
    with subprocess.Popen(words, env=os.environ | environment, stdout=quiet, stderr=quiet) as run:
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), words)
    return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9)

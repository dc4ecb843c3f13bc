import os
import resource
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
    """Of `shapecorr` with these arguments. The memory is right only in a small, new process."""
    words = [Path(sys.executable).with_name("shapecorr"), *map(str, arguments)]
    began = time.perf_counter()
    subprocess.run(words, env=os.environ | environment, check=True, capture_output=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9)


def isolated_command(*arguments: object) -> Cost:
    """`command` from such a process, because a child inherits its parent's peak memory."""
    report = subprocess.check_output([sys.executable, __file__, *map(str, arguments)])
    return Cost(*map(float, report.split()))


if __name__ == "__main__":
    print(*command(*sys.argv[1:]))

import time
from collections.abc import Callable
from statistics import median


def seconds(*jobs: Callable[[], object], runs: int = 5) -> list[float]:
    """The median time of each job after a warm-up. They take turns, so a drift hits all alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(1 + runs):
        for job, own in zip(jobs, times, strict=True):
            began = time.perf_counter()
            job()
            own.append(time.perf_counter() - began)
    return [median(own[1:]) for own in times]

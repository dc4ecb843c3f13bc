"""How near the matrix products of `match` come to the best that this machine does."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numba
import torch
from torch.profiler import profile

import shapecorr
from shapecorr.models.devices import fastest_precision
from tools.benchmarks.timing import seconds

SIDE = 2048
PRODUCTS = "aten::mm", "aten::addmm", "aten::bmm"


def peak(precision: torch.dtype) -> float:
    """In operations a second, on a large square product."""
    square = torch.randn(SIDE, SIDE).to(precision)
    return 2 * SIDE**3 / seconds(partial(torch.mm, square, square))[0]


def products(a: Path, b: Path) -> Iterator[str]:
    match = partial(shapecorr.match, shapecorr.load(a), shapecorr.load(b), device="cpu")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with patch.object(numba.config, "NUMBA_NUM_THREADS", 1):  # the profiler sees only this thread
        match()
        with profile(with_flops=True) as record:
            match()
    best = peak(precision := fastest_precision(torch.device("cpu")))
    torch.set_num_threads(threads)
    events = [event for event in record.key_averages() if event.key in PRODUCTS]
    time = sum(event.cpu_time_total for event in events) / 1e6
    rate = sum(event.flops for event in events) / time
    yield (
        f"the network's products on one thread, in {precision}: {time:.3f} s at "
        f"{rate / 1e9:.0f} GFLOP/s, {rate / best:.0%} of the {best / 1e9:.0f} of a large product"
    )

"""The processes that train one network together: those of `torchrun`, or else this one alone."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from shapecorr.errors import InputError, warn
from shapecorr.models.devices import choose_device

Item = TypeVar("Item")

LONGEST_WAIT = timedelta(hours=12)  # for a process whose shapes take longest to prepare


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader alone validates, reports and writes."""
        return self.rank == 0

    def share(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.rank :: self.size]

    def mean(self, *values: float) -> list[float]:
        """Of each value over all processes. It waits for them."""
        if self.size == 1:
            return list(values)
        device = self.device if self.device.type == "cuda" else "cpu"
        sums = torch.tensor(values, dtype=torch.float64, device=device)
        distributed.all_reduce(sums)
        return (sums / self.size).tolist()

    def replica(self, network: nn.Module) -> nn.Module:
        """The network, with gradients that are the mean over all processes."""
        return DistributedDataParallel(network) if self.size > 1 else network


@contextmanager
def joined_group(device_name: str) -> Iterator[ProcessGroup]:
    if not (distributed.is_available() and distributed.is_torchelastic_launched()):
        yield ProcessGroup(choose_device(device_name))
        return
    device = choose_device(_own_device(device_name))
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if new := not distributed.is_initialized():
        backend = "nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=LONGEST_WAIT)
    try:
        yield ProcessGroup(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        if new:
            distributed.destroy_process_group()


def _own_device(name: str) -> str:
    """A GPU for each process on this machine, without touching another's."""
    processes, gpus = int(os.environ["LOCAL_WORLD_SIZE"]), torch.cuda.device_count()
    if name != "auto" and not name.startswith("cuda"):
        return name
    if processes <= gpus:
        return f"cuda:{os.environ['LOCAL_RANK']}"
    shortage = f"torchrun started {processes} processes here, where there are {gpus} GPUs"
    if name != "auto":
        raise InputError(f"{shortage}. Start no more than that, or use --device cpu.")
    if gpus:
        warn(f"{shortage}, so all use the processor.")
    return "cpu"

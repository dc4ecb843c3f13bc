"""The processes that train one network together: those of `torchrun`, or else this one alone."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

Item = TypeVar("Item")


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
        sums = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.all_reduce(sums)
        return (sums / self.size).tolist()

    def replica(self, network: nn.Module) -> nn.Module:
        """The network, with gradients that are the mean over all processes."""
        return DistributedDataParallel(network) if self.size > 1 else network


@contextmanager
def joined_group(device: torch.device) -> Iterator[ProcessGroup]:
    if not (distributed.is_available() and distributed.is_torchelastic_launched()):
        yield ProcessGroup(device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    if new := not distributed.is_initialized():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield ProcessGroup(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        if new:
            distributed.destroy_process_group()

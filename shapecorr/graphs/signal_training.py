"""Training in minibatches, for images and documents."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from shapecorr.graphs.schedule import Schedule

WARM_UP = 0.1  # the share of the schedule over which the rate rises; then it falls to zero
LABEL_SMOOTHING = 0.1
WEIGHT_DECAY = 0.05  # of templates, and not of biases, norms or kernels


@dataclass(frozen=True)
class Examples:
    signals: Tensor  # (s, ...)
    labels: Tensor  # (s,)

    def __getitem__(self, rows: Tensor | slice) -> "Examples":
        return Examples(self.signals[rows], self.labels[rows])

    def __len__(self) -> int:
        return len(self.labels)


def smoothed_cross_entropy(scores: Tensor, labels: Tensor) -> Tensor:
    return nn.functional.cross_entropy(scores, labels, label_smoothing=LABEL_SMOOTHING)


@dataclass(frozen=True)
class Pace:
    epochs: float
    batch: int
    rate: float  # AdamW's, at its peak
    loss: Callable[[Tensor, Tensor], Tensor] = smoothed_cross_entropy


def fit(network: nn.Module, examples: Examples, pace: Pace, schedule: Schedule) -> None:
    device = next(network.parameters()).device
    groups: dict[bool, list[Tensor]] = {True: [], False: []}
    for name, parameter in network.named_parameters():
        groups[parameter.dim() > 1 and "weighting" not in name].append(parameter)
    optimizer = torch.optim.AdamW(
        [
            {"params": group, "weight_decay": WEIGHT_DECAY * decays}
            for decays, group in groups.items()
        ],
        betas=(0.9, 0.99),
        fused=True,
    )
    network.train()
    size = min(pace.batch, len(examples))
    batches = _shuffled_batches(len(examples), size)
    for done in schedule.steps(len(examples) // size):
        for group in optimizer.param_groups:
            group["lr"] = pace.rate * min(0.1 + 0.9 * done / WARM_UP, (1 - done) / (1 - WARM_UP))
        batch = examples[next(batches)]
        scores, labels = network(batch.signals.to(device)), batch.labels.to(device)
        optimizer.zero_grad()
        pace.loss(scores, labels).backward()
        optimizer.step()


@torch.no_grad()
def predict(network: nn.Module, signals: Tensor, batch: int) -> Tensor:
    """(s, classes) probabilities."""
    device = next(network.eval().parameters()).device
    return torch.cat([network(part.to(device)).softmax(1).cpu() for part in signals.split(batch)])


def _shuffled_batches(count: int, size: int) -> Iterator[Tensor]:
    while True:
        yield from torch.randperm(count)[: count - count % size].split(size)

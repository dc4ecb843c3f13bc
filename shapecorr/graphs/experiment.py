"""What the citation, image and text experiments have in common."""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

from shapecorr.graphs.schedule import Schedule


@dataclass(frozen=True)
class Outcome:
    """Accuracies are percentages, and None for an empty split."""

    validation: float | None
    test: float | None
    probabilities: Tensor  # (s, classes), of every node, or of the test images or documents


class Experiment(Protocol):
    @property
    def epochs(self) -> float:
        """Of a run, unless the user says otherwise."""

    def run(self, schedule: Schedule) -> Outcome:
        """Train a new network, drawing on PyTorch's global random numbers, and score it."""


def accuracy(probabilities: Tensor, labels: Tensor) -> float | None:
    return (
        100 * int((probabilities.argmax(dim=1) == labels).sum()) / len(labels)
        if len(labels)
        else None
    )

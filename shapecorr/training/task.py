"""What the training loop needs to know of an architecture and its data."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from torch import Tensor, nn

from shapecorr.models.model import Model
from shapecorr.progress import Progress


class Schedule(NamedTuple):
    steps: int  # unless the user gives a number of steps or of minutes
    batch: int  # shapes a step, likewise
    rate: float  # the highest learning rate
    decay: float  # of the weights, for each unit of learning rate
    plain: tuple[str, ...]  # matrices that take AdamW's steps: those on the way in and out


class Turn(NamedTuple):
    """One shape's place in a run. With the seed, it decides all that is random about it."""

    step: int
    slot: int
    batch: int


class Task(Protocol):
    schedule: Schedule

    @property
    def model(self) -> Model: ...

    def prepare(self, paths: Sequence[Path], progress: Progress) -> None:
        """Do what these shapes need only once."""

    def loss(self, network: nn.Module, turn: Turn) -> Tensor:
        """On one shape, through `network`, which is the model's own or its replica."""

    def validate(self) -> float | None:
        """About the error on the validation shapes, without refinement; None if there are none."""


def stream(seed: int, *place: int) -> np.random.Generator:
    """Random numbers for one place in a run, so that resuming needs no generator's state."""
    return np.random.default_rng([seed, *place])

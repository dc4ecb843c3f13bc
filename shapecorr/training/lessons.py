"""What the training loop needs to know of an architecture and its data."""

from typing import NamedTuple, Protocol

import numpy as np

from shapecorr.models.model import Model


class Schedule(NamedTuple):
    steps: int  # unless the user gives a number of steps or of minutes
    rate: float  # the highest learning rate
    decay: float  # of the weights, for each unit of learning rate
    plain: tuple[str, ...]  # matrices that take AdamW's steps: those on the way in and out


class Lessons(Protocol):
    schedule: Schedule

    @property
    def model(self) -> Model: ...

    def learn(self, step: int) -> float:
        """Add the gradient of one batch, which depends on the seed and `step` alone; its loss."""

    def validate(self) -> float | None:
        """About the error on the validation shapes, without refinement; None if there are none."""


def stream(seed: int, *place: int) -> np.random.Generator:
    """Random numbers for one place in a run, so that resuming needs no generator's state."""
    return np.random.default_rng([seed, *place])

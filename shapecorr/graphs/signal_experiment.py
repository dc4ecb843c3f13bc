"""Classify whole signals, which are images or documents."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn

from shapecorr.graphs.experiment import Outcome, accuracy
from shapecorr.graphs.schedule import Schedule
from shapecorr.graphs.signal_training import Examples, Pace, fit, predict


@dataclass(frozen=True)
class SignalExperiment:
    train: Examples
    validation: Examples
    test: Examples
    build: Callable[[], nn.Module]
    pace: Pace
    device: torch.device

    @property
    def epochs(self) -> float:
        return self.pace.epochs

    def run(self, schedule: Schedule) -> Outcome:
        network = self.build().to(self.device)
        if any(parameter.requires_grad for parameter in network.parameters()):
            fit(network, self.train, self.pace, schedule)
        checked, tested = (
            predict(network, split.signals, self.pace.batch)
            for split in (self.validation, self.test)
        )
        return Outcome(
            accuracy(checked, self.validation.labels), accuracy(tested, self.test.labels), tested
        )

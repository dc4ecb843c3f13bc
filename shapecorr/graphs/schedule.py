"""How long one run trains."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass


@dataclass
class Schedule:
    """Ends with its epochs or its seconds, whichever run out first."""

    epochs: float
    seconds: float = math.inf
    report: Callable[[float], None] = lambda done: None
    epochs_done: float = 0.0

    def steps(self, steps_per_epoch: int) -> Iterator[float]:
        """The share that is done before each step. There is always a first step."""
        yield 0.0
        # The first step may have compiled, which says nothing about the pace of the rest.
        began = time.monotonic()
        for step in itertools.count(1):
            self.epochs_done = step / steps_per_epoch
            done = max(self.epochs_done / self.epochs, (time.monotonic() - began) / self.seconds)
            if done >= 1:
                return
            self.report(done)
            yield done

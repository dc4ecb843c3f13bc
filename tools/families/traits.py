"""Random draws that run in a family."""

from typing import TypeVar

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.families.family import FAMILY_SIZE

Value = TypeVar("Value", float, FloatArray)

# Families of one individual in several poses, and of close kin. The rest mix species.
ALIKE_SHARE, KIN_SHARE = 0.12, 0.2


class Traits:
    """One individual's draws: at novelty 0 they are its family's, and at 1 wholly its own.

    Whatever decides how many draws follow, such as a count of legs, must come from `shared`.
    """

    def __init__(self, family_seed: int, novelty: float, own: Generator) -> None:
        self.shared = np.random.default_rng(family_seed)
        self._novelty, self._own = novelty, own

    def chance(self, share: float) -> bool:
        """The same for the whole family."""
        return self.shared.random() < share

    def between(self, low: float, high: float) -> float:
        return self._mixed(self.shared.uniform(low, high), self._own.uniform(low, high))

    def size(self, low: float, high: float) -> float:
        """Evenly spread in ratio."""
        return float(np.exp(self.between(np.log(low), np.log(high))))

    def near(self, low: float, high: float, ratio: float = 1.5) -> float:
        """A size from a range so wide that kin should stay within a ratio of the family's."""
        typical = np.exp(self.shared.uniform(np.log(low), np.log(high)))
        return typical * self.size(1 / ratio, ratio)

    def among(self, rows: FloatArray) -> FloatArray:
        """A row of a table, for traits that go together."""
        return self._mixed(self.shared.choice(rows), self._own.choice(rows))

    def _mixed(self, shared: Value, own: Value) -> Value:
        return shared + self._novelty * (own - shared)


class Typical(Traits):
    """The same chances, with every size in the middle of its range."""

    def between(self, low: float, high: float) -> float:
        super().between(low, high)
        return (low + high) / 2


def ratio(random: Generator, low: float, high: float, count: int | None = None) -> FloatArray:
    """Evenly spread in ratio, with no regard to a family."""
    return np.exp(random.uniform(np.log(low), np.log(high), count))


def family_traits(random: Generator) -> list[Traits]:
    seed, kinship = int(random.integers(2**62)), random.random()
    spread = 0.03 if kinship < ALIKE_SHARE else 0.4 if kinship < ALIKE_SHARE + KIN_SHARE else 1
    novelties = spread * random.uniform(-0.1, 1.5, FAMILY_SIZE).clip(0, 1)
    return [Traits(seed, novelty, random) for novelty in novelties]

"""An endless, seeded stream of pairs of shapes with their true soft matches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from shapecorr.datasets.individuals import Individual, around, extremity, in_one_piece
from shapecorr.datasets.observations import CUTS_ALONE, OTHER_LOSSES, Observation, observe, part_of
from shapecorr.models.pair.network import Pair
from shapecorr.models.pair.tokens import SKETCH_POINTS, Sketch, sketch, tokenize

WHOLES, CUTS, REMAINS, CLOSE_UPS = (0, 1), (2, 3, 4), (5, 6, 7), (8, 9)  # the places in a sitting
ALL_WHOLES = (*WHOLES, 10, 11, 12, 13)
PAIRINGS = {
    (WHOLES, WHOLES): 0.14,
    (CUTS, WHOLES): 0.13,
    (REMAINS, WHOLES): 0.3,
    (CUTS, CUTS): 0.25,
    (REMAINS, CUTS): 0.06,
    (CLOSE_UPS, CLOSE_UPS): 0.12,
}
OTHER_SIDE = 0.35  # of close-ups: a left hand must not pass for a right one
SIZE_ERRORS = (0.03, 0.1, 0.1, 0.2)  # the relative size of a part is only ever a guess
SMALLEST = 0.15
ORDER, CLOSE_UP = 100, 101  # random streams beside those of the places


class Family(NamedTuple):
    members: Sequence[Individual]
    symmetric: bool  # its template is, in the plane x = 0
    kind: str = ""  # families of different kinds have nothing in common
    wholes: float = 0.0  # the share of its examples that are two wholes, beyond `PAIRINGS`
    # Its members have different parts, such as hats or armrests. On a whole, the nearest will do.
    varied: bool = False


class Seen(NamedTuple):
    observation: Observation
    sketch: Sketch


class Example(NamedTuple):
    pair: Pair
    # How far each token's twin lies from every token of the other shape; infinite if it has none.
    forward: FloatArray  # (n, m)
    backward: FloatArray  # (m, n)


class Sitting:
    """A family seen in several ways. Looking costs as much as learning, so each look is reused."""

    def __init__(self, family: Family, stream: Callable[[int], Generator]) -> None:
        self.family, self.stream = family, stream
        self._order = stream(ORDER).permutation(len(family.members))
        self._seen: dict[int, Seen] = {}

    def example(self, density: int, random: Generator, size_error: float = 1.0) -> Example:
        ours, theirs = list(PAIRINGS)[random.choice(len(PAIRINGS), p=list(PAIRINGS.values()))]
        if self.family.wholes and random.random() < self.family.wholes:
            ours = theirs = ALL_WHOLES
        first = random.choice(ours)
        second = random.choice([place for place in theirs if place != first])
        error = 0.02 if first in ALL_WHOLES else random.choice(SIZE_ERRORS)
        seen = self.seen(first), self.seen(second)
        return example_of(*seen, density, size_error * np.exp(random.normal(0, error)))

    def seen(self, place: int) -> Seen:
        random = self.stream(place)
        while place not in self._seen:
            shown = self._shown(place, random)
            if len(shown.faces) < 40 or np.isnan(shown.template[:, 0]).mean() > 0.8:
                continue
            if len((found := observe(shown, random)).surface) >= SKETCH_POINTS // 2:
                if self.family.varied and place in ALL_WHOLES:
                    found = found._replace(tolerance=np.inf)
                first = int(random.integers(len(found.surface)))
                self._seen[place] = Seen(found, sketch(found.surface, found.boundary, first))
        return self._seen[place]

    def _shown(self, place: int, random: Generator) -> Individual:
        turn = ALL_WHOLES.index(place) if place in ALL_WHOLES else place
        member = self.family.members[self._order[turn % len(self._order)]]
        if self.family.symmetric and random.random() < 0.5:
            member = member.mirrored()
        if place in ALL_WHOLES:
            return member
        if place not in CLOSE_UPS:
            return part_of(member, CUTS_ALONE if place in CUTS else OTHER_LOSSES, random)

        shared, model = self.stream(CLOSE_UP), self.family.members[self._order[0]]
        center, share = model.template[extremity(model, shared), :3], shared.uniform(0.03, 0.2)
        if place == CLOSE_UPS[1] and self.family.symmetric and shared.random() < OTHER_SIDE:
            center = center * [-1, 1, 1]
        gaps = np.nan_to_num(np.linalg.norm(member.template[:, :3] - center, axis=1), nan=9)
        share *= np.exp(random.normal(0, 0.25))
        return in_one_piece(around(member, int(gaps.argmin()), share))


def example_of(ours: Seen, theirs: Seen, density: int, size_error: float = 1.0) -> Example:
    ratio = size_error * ours.observation.size / theirs.observation.size
    sizes = np.clip([ratio, 1 / ratio], SMALLEST, 1).tolist()
    pair = tokenize(ours.sketch, sizes[0], density), tokenize(theirs.sketch, sizes[1], density)
    counts = len(pair[0].masses), len(pair[1].masses)
    forward, backward = _to_twins(ours, theirs, *counts), _to_twins(theirs, ours, *counts[::-1])
    return Example(pair, sizes[1] * forward, sizes[0] * backward)


def unrelated(example: Example) -> Example:
    return Example(example.pair, example.forward + np.inf, example.backward + np.inf)


def _to_twins(ours: Seen, theirs: Seen, rows: int, columns: int) -> FloatArray:
    shown = ours.observation.template[ours.sketch.sampling.samples[:rows]]
    twins = theirs.observation.twins(shown)
    distances = theirs.sketch.distances[:columns, theirs.sketch.sampling.cell[twins]].T
    return np.where(twins[:, None] >= 0, distances, np.float32(np.inf))

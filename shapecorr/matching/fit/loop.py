"""The one fitting loop: assign points of the target to the source, deform it to them, repeat."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.matching.fit.assignments import Assignment, Round, own_pairs
from shapecorr.matching.fit.deformations import Deformation
from shapecorr.matching.overlap import with_overlap
from shapecorr.matching.pins import Pins, pin_coordinates
from shapecorr.matching.prepared import NORMAL_WEIGHT
from shapecorr.matching.quality.flaws import FLOOR, mean_flaws, pin_misses
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints

# From the map so far, the pins, and the rough map that the fit began with.
Stage = Callable[[SampleMap, Pins | None, SampleMap], SampleMap]


class Features(NamedTuple):
    """What else must agree for two points to be near, each weighed against their positions."""

    normals: float
    curvatures: float = 0
    embedding: float = 0  # the map's own, which keeps limbs that touch apart
    pins: bool = False  # the distances to them


@dataclass(frozen=True)
class Preset:
    """One run of the loop.

    Attributes:
        levels: the deformation's stiffness, number of eigenfunctions or width, in turn.
        rounds: at each level.
        held: so many first levels keep the map's own pairs, which smooths out their noise.
        finds_overlap: a map that has masks of its overlap gets new ones after each level.
    """

    deformation: type[Deformation]
    levels: Sequence[float] | FloatArray
    assignment: Assignment
    features: Features
    rounds: int = 1
    held: int = 0
    finds_overlap: bool = False

    def __call__(self, mapping: SampleMap, pins: Pins | None, *unused: SampleMap) -> SampleMap:
        mapping, has_masks = mapping.completed(), mapping.overlap.masks is not None
        body = self.deformation(mapping, pins)
        ours, theirs = map(np.hstack, zip(*self._fixed_features(mapping, pins), strict=True))

        def spaces(normals: float) -> tuple[FloatArray, FloatArray]:
            x, y = body.spaces(normals * (mapping.scale if has_masks else 1))
            return np.hstack([x, ours], dtype=np.float32), np.hstack([y, theirs], dtype=np.float32)

        for number, level in enumerate(self.levels):
            for _ in range(self.rounds):
                if number < self.held:
                    body.deform(own_pairs(mapping, body.moved, pins), level)
                else:
                    progress = number / max(1, len(self.levels) - 1)
                    state = Round(mapping, *spaces(self.features.normals), pins, progress)
                    body.deform(self.assignment(state), level)
            if self.finds_overlap and has_masks:
                mapping = with_overlap(mapping.rematched(*spaces(NORMAL_WEIGHT)), body.normals)
        # Normals that weigh more scatter the last pairs, which the verdict takes for stretch.
        return body.applied(mapping.rematched(*spaces(NORMAL_WEIGHT)))

    def _fixed_features(
        self, mapping: SampleMap, pins: Pins | None
    ) -> Iterable[Sequence[FloatArray]]:
        weights, ends = self.features, (mapping.source, mapping.target)
        yield pin_coordinates(*ends, pins if weights.pins else None, mapping.scale)
        if weights.curvatures:
            yield [weights.curvatures * each for each in mapping.curvatures]
        if weights.embedding and mapping.embedding:
            yield [weights.embedding * each for each in mapping.embedding]


@dataclass(frozen=True)
class Fitting:
    """A refiner: the stages that a map between whole shapes goes through, and a partial one.

    Of several rough maps, only the least flawed goes on after the first stage.
    """

    whole: Sequence[Stage]
    partial: Sequence[Stage] = ()  # by default, the same
    purpose: str = ""

    def __call__(self, maps: Sequence[SampleMap], hints: Hints) -> list[SampleMap]:
        # It is always the part that moves onto the whole, since all of it has somewhere to go.
        if is_reversed := maps[0].runs_to_a_part:
            maps, hints = [each.reversed() for each in maps], hints.reversed()
        first, *rest = (maps[0].overlap.is_partial and self.partial) or self.whole
        tried = [(first(each, hints.pins, each), each) for each in map(SampleMap.completed, maps)]
        if len(tried) > 1:
            tried.sort(key=lambda each: _badness(each[0], hints.pins))
        mapping, rough = tried[0]
        for stage in rest:
            mapping = stage(mapping.completed(), hints.pins, rough)
        return [mapping.reversed() if is_reversed else mapping]


def _badness(mapping: SampleMap, pins: Pins | None) -> float:
    """The flaws have no common unit, so each counts by its ratio to that of a rival."""
    return float(np.log(np.append(mean_flaws(mapping), pin_misses(mapping, pins)) + FLOOR).sum())

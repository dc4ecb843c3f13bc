"""Try starts in turn, refine each in the way that suits it, and keep the least doubtful map."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.refiners.arap import FIRM, STIFF, SUPPLE, fit
from shapecorr.matching.refiners.partial_shells import best_drape
from shapecorr.matching.refiners.smooth_shells import best_shells
from shapecorr.matching.refiners.warp import warp
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.starts.extremities import extremity_starts
from shapecorr.matching.starts.network import NetworkStart
from shapecorr.matching.starts.partial import partial_starts
from shapecorr.matching.starts.pinned import pinned_starts
from shapecorr.matching.starts.rigid import Alignment, is_a_copy, part_residual, rigid_starts
from shapecorr.matching.verdict import VOUCHED_WEIGHT, Origin, Verdict, judge

if TYPE_CHECKING:
    from shapecorr.matching.starts.vertex_labels import LabelStart

STARTS = ("network", "rigid", "pins", "extremities", "partial")

CLEARLY_GOOD = -1.0  # a doubt that ends the search
CLEARLY_WHOLE = -4.5  # a smooth part can be stretched over its whole with few flaws
NEAR_RIGID = 0.018  # the residual of specimens that differ in shape but not in pose
ROUGHLY_RIGID = 0.03  # that of a specimen on the mirror image of its kind
MIRROR_MARGIN = 0.8  # without it, symmetric specimens are mirrored half of the time
MIRROR_COST = 0.4  # in doubt; a left femur fits a mirrored right one better by more than this
FEWEST_ON_BOUNDARY = 6  # samples


class Candidate(NamedTuple):
    start: str
    mapping: SampleMap
    vouched: bool  # as in `Origin`
    verdict: Verdict

    @property
    def cost(self) -> float:
        if self.mapping.target.mirrored:  # it must beat the plain maps on its flaws alone
            return self.verdict.doubt - VOUCHED_WEIGHT * self.vouched + MIRROR_COST
        return self.verdict.doubt


@dataclass(frozen=True)
class Search:
    """For the best map between two shapes."""

    source: Prepared
    target: Prepared
    pins: Pins | None
    network: "NetworkStart | LabelStart | None"
    starts: Collection[str]
    refine: bool
    filter_name: str

    def best(self, stop_early: bool) -> Candidate | None:
        best = None
        for found in self.candidates():
            if best is None or found.cost < best.cost:
                best = found
            if stop_early and best.cost < self._good_enough(found):
                break
        return best

    def _good_enough(self, last: Candidate) -> float:
        # A symmetric body in the mirrored pose is no mirror image: the limbs must decide.
        if last.mapping.target.mirrored:
            return -math.inf
        if last.start == "rigid" and not last.vouched:  # only a long shot is left
            return 0
        untried_part = last.start == "extremities" and any(
            map(_is_open, (self.source, self.target))
        )
        return CLEARLY_WHOLE if untried_part else CLEARLY_GOOD

    def candidates(self) -> Iterator[Candidate]:
        """The cheapest and likeliest first."""
        plan: list[tuple[str, bool, Callable[[], Iterator[SampleMap]]]] = [
            ("network", True, self._on_familiar_shapes),
            ("rigid", True, self._near_rigid),
            ("pins", False, self._from_pins),
            ("extremities", False, self._from_extremities),
            ("partial", False, self._as_a_part),
            ("rigid", False, self._bent_from_rigid),
            ("network", False, self._on_strange_shapes),
        ]
        for start, vouched, maps in plan:
            for mapping in map(SampleMap.completed, maps() if start in self.starts else ()):
                verdict = judge(mapping, Origin(start, vouched), self.pins)
                yield Candidate(start, mapping, vouched, verdict)

    def _on_familiar_shapes(self) -> Iterator[SampleMap]:
        if self._familiar:
            yield self._from_network()

    def _on_strange_shapes(self) -> Iterator[SampleMap]:
        if not self._familiar:
            yield self._from_network()

    @cached_property
    def _familiar(self) -> bool:
        assert self.network is not None
        return self.network.knows(self.source) and self.network.knows(self.target)

    def _from_network(self) -> SampleMap:
        assert self.network is not None
        if isinstance(self.network, NetworkStart):
            return self._fitted(self.network(self.source, self.target))
        labelled = self.network(self.source, self.target, self.filter_name if self.refine else None)
        return self._fitted(labelled) if self.pins or labelled.vertex_map is None else labelled

    @cached_property
    def _alignments(self) -> list[Alignment]:
        return rigid_starts(self.source, self.target, 3)

    def _near_rigid(self) -> Iterator[SampleMap]:
        plain, mirrored = (
            self._alignments[0],
            rigid_starts(self.source, self.target.mirror_image, 1)[0],
        )
        closest = mirrored if mirrored.residual < MIRROR_MARGIN * plain.residual else plain
        if closest.residual < NEAR_RIGID:
            yield warp(closest.rough, self.pins) if self.refine else closest.rough

    def _bent_from_rigid(self) -> Iterator[SampleMap]:
        yield self._refined([alignment.rough for alignment in self._alignments])

    def _from_extremities(self) -> Iterator[SampleMap]:
        yield self._refined(extremity_starts(self.source, self.target, 4, self.pins))

    def _from_pins(self) -> Iterator[SampleMap]:
        for rough in pinned_starts(self.source, self.target, self.pins) if self.pins else ():
            yield self._refined([rough])

    def _as_a_part(self) -> Iterator[SampleMap]:
        for part_first in (True, False):
            if not _is_open(self.source if part_first else self.target):
                continue
            plain = self._partial_map(self.target, part_first)
            if (residual := part_residual(plain)) < ROUGHLY_RIGID:
                mirrored = self._partial_map(self.target.mirror_image, part_first)
                if part_residual(mirrored) < min(NEAR_RIGID, MIRROR_MARGIN * residual):
                    yield mirrored
            yield plain

    def _partial_map(self, target: Prepared, part_first: bool) -> SampleMap:
        if part_first:
            return self._refined(partial_starts(self.source, target, self.pins))
        roughs = partial_starts(target, self.source, self.pins and self.pins.reversed())
        return self._refined([rough.reversed() for rough in roughs])

    def _refined(self, roughs: list[SampleMap]) -> SampleMap:
        """The best of some very rough maps of one kind, the likeliest of which comes first."""
        pins = self.pins
        if not self.refine:
            return roughs[0]
        if roughs[0].target_lacks:
            turned = [rough.reversed() for rough in roughs]
            return fit(best_drape(turned, pins and pins.reversed()).reversed(), FIRM, pins)
        if roughs[0].source_lacks:
            return fit(best_drape(roughs, pins), FIRM, pins)
        return fit(best_shells(roughs, pins), SUPPLE, pins)

    def _fitted(self, rough: SampleMap) -> SampleMap:
        if not self.refine:
            return rough
        if rough.source_lacks or rough.target_lacks:
            return fit(rough, STIFF, self.pins)
        fitted = fit(rough, FIRM, self.pins)
        return warp(fitted, self.pins) if is_a_copy(fitted) else fitted


def _is_open(shape: Prepared) -> bool:
    return bool(shape.boundary.sum() >= FEWEST_ON_BOUNDARY)

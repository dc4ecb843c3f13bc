"""Try starts in turn, refine each in the way that suits it, and keep the least doubtful map."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.refinement.drape import best_drape
from shapecorr.matching.refinement.fit import fit
from shapecorr.matching.refinement.shells import best_shells
from shapecorr.matching.refinement.warp import warp
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.starts.extremities import extremity_starts
from shapecorr.matching.starts.network import NetworkStart
from shapecorr.matching.starts.partial import partial_starts
from shapecorr.matching.starts.pinned import pinned_starts
from shapecorr.matching.starts.rigid import Alignment, rigid_starts
from shapecorr.matching.starts.vertex_labels import LabelStart
from shapecorr.matching.verdict import Verdict, judge

STARTS = ("network", "rigid", "pins", "extremities", "partial")

CLEARLY_GOOD = 0.6  # a doubt that ends the search
FAMILIAR = 0.08  # the strangeness up to which a network is asked first
NEAR_RIGID = 0.02  # the residual of specimens that differ in shape but not in pose
MIRROR_MARGIN = 0.8  # without it, symmetric specimens are mirrored half of the time


class Candidate(NamedTuple):
    start: str
    mapping: SampleMap
    verdict: Verdict

    @property
    def cost(self) -> float:
        return self.verdict.doubt / (MIRROR_MARGIN if self.mapping.target.mirrored else 1)


@dataclass(frozen=True)
class Search:
    """For the best map between two shapes."""

    source: Prepared
    target: Prepared
    pins: Pins | None
    network: NetworkStart | LabelStart | None
    starts: Collection[str]
    refine: bool
    filter_name: str

    def best(self, stop_early: bool) -> Candidate | None:
        plan: list[tuple[str, Callable[[], Iterator[SampleMap]]]] = [
            ("network", self._on_familiar_shapes),
            ("rigid", self._near_rigid),
            ("pins", self._from_pins),
            ("extremities", self._from_extremities),
            ("rigid", self._bent_from_rigid),
            ("partial", self._as_a_part),
            ("network", self._on_strange_shapes),
        ]
        best = None
        for start, maps in plan:
            for mapping in map(SampleMap.completed, maps() if start in self.starts else ()):
                found = Candidate(start, mapping, judge(mapping, self.pins))
                if best is None or found.cost < best.cost:
                    best = found
                # A symmetric body in the mirrored pose is no mirror image: the limbs must decide.
                if stop_early and best.cost < CLEARLY_GOOD and not mapping.target.mirrored:
                    return best
        return best

    def _on_familiar_shapes(self) -> Iterator[SampleMap]:
        if self._familiar:
            yield self._from_network()

    def _on_strange_shapes(self) -> Iterator[SampleMap]:
        if not self._familiar:
            yield self._from_network()

    @cached_property
    def _familiar(self) -> bool:
        network, shapes = self.network, (self.source, self.target)
        if isinstance(network, NetworkStart):
            return all(network.strangeness(shape) < FAMILIAR for shape in shapes)
        return True

    def _from_network(self) -> SampleMap:
        assert self.network is not None
        if isinstance(self.network, NetworkStart):
            return self._fitted(self.network(self.source, self.target))
        labelled = self.network(self.source, self.target, self.filter_name if self.refine else None)
        return self._fitted(labelled) if self.pins else labelled

    @cached_property
    def _alignments(self) -> list[Alignment]:
        return rigid_starts(self.source, self.target, 3)

    def _near_rigid(self) -> Iterator[SampleMap]:
        plain, mirrored = self._alignments[0], rigid_starts(self.source, self.target.mirror_image, 1)[0]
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
        if self.source.rim.any():
            yield self._refined(partial_starts(self.source, self.target, self.pins))
        if self.target.rim.any():
            roughs = partial_starts(self.target, self.source, self.pins and self.pins.reversed())
            yield self._refined([rough.reversed() for rough in roughs])

    def _refined(self, roughs: list[SampleMap]) -> SampleMap:
        """The best of some very rough maps of one kind, the likeliest of which comes first."""
        pins = self.pins
        if not self.refine:
            return roughs[0]
        if roughs[0].target_lacks:
            turned = [rough.reversed() for rough in roughs]
            return fit(best_drape(turned, pins and pins.reversed()).reversed(), pins)
        return fit((best_drape if roughs[0].source_lacks else best_shells)(roughs, pins), pins)

    def _fitted(self, rough: SampleMap) -> SampleMap:
        return fit(rough, self.pins) if self.refine else rough

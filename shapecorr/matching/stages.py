"""The four kinds of stage that a `Matcher` is made of, and what passes between them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import SampleMap

ANY = "any"  # the kind of a map whose start has no weights of its own in the verdict
MIRROR_CHOICES = "auto", "yes", "no"

Evidence = Mapping[str, Any]  # numbers about a map or each sample of its source, and its "kind"


@dataclass(frozen=True, kw_only=True, eq=False)
class Hints:
    """What the user has said about one pair. Every stage may read it."""

    pins: Pins | None = None
    initial: SampleMap | None = None
    mirror: str = "auto"  # with "yes", every stage is given the target's mirror image
    aligned: bool = False
    refine: bool = True

    def reversed(self) -> "Hints":
        """For a map from the target to the source."""
        pins, initial = self.pins and self.pins.reversed(), self.initial and self.initial.reversed()
        return replace(self, pins=pins, initial=initial)


class Refiner(Protocol):
    def __call__(self, maps: Sequence[SampleMap], hints: Hints, /) -> Sequence[SampleMap]:
        """Finer versions of rival maps, or of only the best of them."""


Restart = Callable[[Sequence[SampleMap], Hints], Iterable["Proposal"]]


@dataclass(frozen=True)
class Proposal:
    """Rough maps of one kind, all whole or all partial on the same side, the likeliest first.

    Attributes:
        refiners: those that suit them, in order. Each map that comes out is a candidate.
        detail: stages for a map of these that wins, if these refiners made it.
        kind: which of the verdict's sets of weights applies.
        evidence: numbers that the verdict weighs by name. What is left out counts as zero.
        review: gives more evidence, about a map once it is refined.
        restart: makes proposals like this one from other rough maps. If it is given, a map of these
            that wins is challenged with the shapes' symmetries.
        caveat: the reason to give, in place of the verdict's, if the map wins and is unreliable.
    """

    maps: Sequence[SampleMap]
    refiners: Sequence[Refiner] = ()
    detail: Sequence["Detail"] = field(default=(), kw_only=True)
    kind: str = field(default=ANY, kw_only=True)
    evidence: Evidence = field(default_factory=dict, kw_only=True)
    review: Callable[[SampleMap], Evidence] = field(default=lambda _: {}, kw_only=True)
    restart: Restart | None = field(default=None, kw_only=True)
    caveat: str = field(default="", kw_only=True)

    def refined(self, hints: Hints) -> Sequence[SampleMap]:
        if not hints.refine:
            return self.maps[:1]
        maps = self.maps
        for refiner in self.refiners:
            maps = refiner(maps, hints)
        return maps


class Start(Protocol):
    @property
    def name(self) -> str:
        """In `method`, and in the result. Starts may share one."""

    def __call__(self, source: Prepared, target: Prepared, hints: Hints, /) -> Iterator[Proposal]:
        """Its proposals; none, if the shapes do not suit it."""


class Detail(Protocol):
    def __call__(
        self, result: Correspondence, mapping: SampleMap, hints: Hints, /
    ) -> Correspondence:
        """Improve the winner, now on the files' own vertices, below the spacing of its samples."""


class Assessment(NamedTuple):
    risk: float  # the log odds that the map is wrong
    reason: str
    cost: float  # the candidate with the lowest wins

    @property
    def reliable(self) -> bool:
        return bool(self.risk < 0)


class Errors(NamedTuple):
    """A log-normal distribution at each point, in the larger shape's sqrt(area)."""

    median: FloatArray
    spread: FloatArray  # the standard deviation of the logarithm


class Verdict(Protocol):
    def __call__(self, mapping: SampleMap, evidence: Evidence, hints: Hints, /) -> Assessment:
        """Of a refined map, with its flaws and its start's evidence.

        The winner is assessed once more, with evidence from the other candidates too.
        """

    def errors(self, mapping: SampleMap, evidence: Evidence, risk: float, /) -> Errors:
        """How far from its twin each sample of the source may land."""

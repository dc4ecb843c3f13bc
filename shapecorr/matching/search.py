"""Run a plan: a list of steps, each of which proposes rough maps and has them fitted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from shapecorr.matching.prepared import Prepared
from shapecorr.matching.quality.evidence import drift, measured
from shapecorr.matching.quality.selection import Candidate
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints, Proposal, Refiner, Verdict

GOOD = -1.0  # a cost: odds of nearly three to one that a map is right


class Search(NamedTuple):
    """One pair of shapes, and the maps that have been found between them so far."""

    source: Prepared
    target: Prepared
    hints: Hints
    found: Sequence[Candidate] = ()

    def has_map(self, under: float) -> bool:
        return any(each.assessment.cost < under for each in self.found)


def always(search: Search) -> bool:
    return True


def has_good_map(search: Search) -> bool:
    return search.has_map(under=GOOD)


@dataclass(frozen=True)
class Step:
    """A row of the plan. It is a `Start` too, and any other start is run as a default step.

    Attributes:
        propose: a start, which gives the rough maps.
        applies: whether to try it on this pair.
        fit: the refiner of its maps; by default, those that each proposal names.
        stops: whether the search may end, asked once all of its maps are candidates.
    """

    name: str
    propose: Callable[[Prepared, Prepared, Hints], Iterable[Proposal]]
    applies: Callable[[Search], bool] = always
    fit: Refiner | None = None
    stops: Callable[[Search], bool] = has_good_map

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
        return self.proposals(Search(source, target, hints))

    def proposals(self, search: Search) -> Iterator[Proposal]:
        for proposal in self.propose(*search[:3]) if self.applies(search) else ():
            yield replace(proposal, refiners=[self.fit]) if self.fit else proposal


def run(plan: Sequence[Step], search: Search, verdict: Verdict) -> list[Candidate]:
    """The maps of each step, refined and assessed, until one says to stop."""
    for step in plan:
        new = [
            assessed(step.name, proposal, mapping.completed(), search.hints, verdict)
            for proposal in step.proposals(search)
            for mapping in proposal.refined(search.hints)
        ]
        search = search._replace(found=[*search.found, *new])
        if new and step is not plan[-1] and step.stops(search):
            break
    return [*search.found]


def assessed(
    name: str, proposal: Proposal, mapping: SampleMap, hints: Hints, verdict: Verdict
) -> Candidate:
    evidence = {"kind": proposal.kind, **measured(mapping), **drift(mapping, proposal.maps)}
    evidence |= {**proposal.evidence, **proposal.review(mapping)}
    return Candidate(name, proposal, mapping, evidence, verdict(mapping, evidence, hints))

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
        if self.applies(Search(source, target, hints)):
            for proposal in self.propose(source, target, hints):
                yield replace(proposal, refiners=[self.fit]) if self.fit else proposal


def run(plan: Sequence[Step], search: Search, verdict: Verdict) -> list[Candidate]:
    found: list[Candidate] = []
    for step in plan:
        proposals = step(search.source, search.target, search.hints)
        found += (new := candidates(step.name, proposals, search.hints, verdict))
        if new and step is not plan[-1] and step.stops(search._replace(found=found)):
            break
    return found


def candidates(
    name: str, proposals: Iterable[Proposal], hints: Hints, verdict: Verdict
) -> list[Candidate]:
    """Their maps, refined and assessed."""
    found = []
    for proposal in proposals:
        for mapping in map(SampleMap.completed, proposal.refined(hints)):
            evidence = {"kind": proposal.kind, **measured(mapping), **drift(mapping, proposal.maps)}
            evidence |= {**proposal.evidence, **proposal.review(mapping)}
            assessment = verdict(mapping, evidence, hints)
            found.append(Candidate(name, proposal, mapping, evidence, assessment))
    return found

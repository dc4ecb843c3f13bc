"""Run a plan: a list of steps, each of which proposes rough maps and has them fitted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from shapecorr.matching.challenge import challengers
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.quality.evidence import drift, measured, share_covered
from shapecorr.matching.quality.selection import TIED, Candidate
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints, Proposal, Refiner, Verdict
from shapecorr.matching.symmetries import is_bilateral

# Costs. A good map is right at odds of nearly three to one.
VERY_GOOD, GOOD, PLAUSIBLE = -2.2, -1.0, 1.0
MOST = 0.7  # of a shape's area; less is a part of it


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
    """The maps of each step, refined and assessed, and then those that challenge the best."""
    found, hints = _until_stopped(plan, search, verdict), search.hints
    if hints.initial is not None or not hints.refine:
        return found
    if hints.mirror == "auto" and hints.pins is None:
        found = _without_needless_mirrors(found, plan, search, verdict)
    if found and not hints.aligned:
        best = min(found, key=lambda each: each.assessment.cost)
        if (restart := best.proposal.restart) and (rough := challengers(best, found)):
            rivals = (replace(p, refiners=best.proposal.refiners) for p in restart(rough, hints))
            found += _candidates(best.start, rivals, hints, verdict)
    return found


def _until_stopped(plan: Sequence[Step], search: Search, verdict: Verdict) -> list[Candidate]:
    for step in plan:
        new = _candidates(step.name, step.proposals(search), search.hints, verdict)
        search = search._replace(found=[*search.found, *new])
        if new and step is not plan[-1] and step.stops(search):
            break
    return [*search.found]


def _without_needless_mirrors(
    found: list[Candidate], plan: Sequence[Step], search: Search, verdict: Verdict
) -> list[Candidate]:
    """A bilateral body fits through a mirror as well as without, and better in a mirrored pose.

    A whole may also be bilateral only if bent, as a rib is. So there a plain map must be as good.
    """
    if not (mirrored := [each for each in found if each.mapping.target.mirrored]):
        return found
    best = min(mirrored, key=lambda each: each.assessment.cost)
    # A fragment of a one-sided whole may happen to be symmetric, so only a whole is asked.
    ends, lacking = (search.source, search.target), best.mapping.overlap[:2]
    wholes = [end for end, lacks in zip(ends, lacking, strict=True) if not lacks]
    if not is_bilateral(*(wholes or ends)):
        return found
    plain = search._replace(found=[each for each in found if not each.mapping.target.mirrored])
    if share_covered(best.mapping) > MOST:
        fits = plain.has_map(under=max(best.assessment.cost + 2 * TIED, VERY_GOOD))
        return [*plain.found] if fits else found
    if not plain.has_map(under=PLAUSIBLE):
        unmirrored = search._replace(hints=replace(search.hints, mirror="no"))
        plain = search._replace(found=_until_stopped(plan, unmirrored, verdict))
    return [*plain.found] if plain.has_map(under=PLAUSIBLE) else found


def _candidates(
    name: str, proposals: Iterable[Proposal], hints: Hints, verdict: Verdict
) -> list[Candidate]:
    return [
        assessed(name, proposal, mapping.completed(), hints, verdict)
        for proposal in proposals
        for mapping in proposal.refined(hints)
    ]


def assessed(
    name: str, proposal: Proposal, mapping: SampleMap, hints: Hints, verdict: Verdict
) -> Candidate:
    evidence = {"kind": proposal.kind, **measured(mapping), **drift(mapping, proposal.maps)}
    evidence |= {**proposal.evidence, **proposal.review(mapping)}
    return Candidate(name, proposal, mapping, evidence, verdict(mapping, evidence, hints))

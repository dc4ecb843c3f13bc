"""The start from a map that the user has."""

from collections.abc import Iterator

from shapecorr.matching.prepared import Prepared
from shapecorr.matching.stages import Hints, Proposal


def initial_map(source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
    if hints.initial is not None:
        yield Proposal([hints.initial])

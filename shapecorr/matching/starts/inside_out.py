"""Bare points that were scanned from one side do not show which side that was.

Cleaning takes it to be the convex one, which is wrong for a bowl, a socket or a footprint.
"""

from collections.abc import Callable, Iterable

from shapecorr.matching.prepared import Prepared
from shapecorr.matching.stages import Hints, Proposal

Propose = Callable[[Prepared, Prepared, Hints], Iterable[Proposal]]


def inside_out(start: Propose) -> Propose:
    """The same start with the other guess, if either shape is such a scan."""

    def propose(source: Prepared, target: Prepared, hints: Hints) -> Iterable[Proposal]:
        if _is_unsigned(source):
            return start(source.inside_out, target, hints)
        return start(source, target.inside_out, hints) if _is_unsigned(target) else ()

    return propose


def _is_unsigned(scan: Prepared) -> bool:
    shape = scan.cleaned.shape
    return not len(shape.faces) and shape.normals is None and scan.is_one_sided

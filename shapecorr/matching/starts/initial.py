"""The start from a map that the user has."""

import math
from collections.abc import Iterator

from shapecorr.matching.fit.refiners import coarse_to_fine, polish
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.stages import Hints, Proposal


class InitialStart:
    """It ends the search, since the user asked for this map and no other."""

    name = "initial"

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
        if hints.initial is not None:
            yield Proposal([hints.initial], [polish])
            yield Proposal([hints.initial], [coarse_to_fine], good_enough=math.inf)

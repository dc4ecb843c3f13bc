"""The maps that the best so far must beat: itself, composed with each symmetry of either shape.

A wrong map that looks right is mostly a near-symmetry of the right one, such as an aircraft upside
down, and a search may well stop at it. Where no shape has a symmetry, there is nothing to fit.
"""

from collections.abc import Sequence

from shapecorr.matching.quality.evidence import share_covered
from shapecorr.matching.quality.relief import relief_mismatch
from shapecorr.matching.quality.selection import ELSEWHERE, Candidate, mean_gap
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.symmetries import Symmetry, after, reflection, turns

MOST_CHALLENGERS = 3
ONE_SIDED = 0.3  # a part with less of the whole's area may lie on either side of it


def challengers(best: Candidate, found: Sequence[Candidate]) -> list[SampleMap]:
    """Rough maps, the likeliest first. Those that the same kind of start has found are left out."""
    mapping, inverse = best.mapping, best.mapping.inverse
    rough = [after(each, mapping) for each in _of_the_target(mapping)]
    rough += [after(each, inverse).inverse for each in _of_the_target(inverse)]
    known = [
        each.mapping
        for each in found
        if each.proposal.kind == best.proposal.kind and each.mapping.target is mapping.target
    ]
    new: list[SampleMap] = []
    for each in sorted(rough, key=lambda each: relief_mismatch(each)[0]):
        if all(mean_gap(each, other) > ELSEWHERE for other in (*known, *new)):
            new.append(each)
    return new[:MOST_CHALLENGERS]


def _of_the_target(mapping: SampleMap) -> list[Symmetry]:
    """A reflection counts only for a small part: a limb is much like its own mirror image."""
    is_limb = mapping.scale < 1 and share_covered(mapping) < ONE_SIDED
    other_side = reflection(mapping.target) if is_limb else None
    return [*turns(mapping.target), *filter(None, [other_side])]

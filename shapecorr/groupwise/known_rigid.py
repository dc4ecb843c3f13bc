"""The fit to specimens that are known to be nearly rigid, however badly they fit.

Under a rigid pose, a process that is short or points another way looks like one that has broken
off. So each specimen is fitted as a whole too, and a loss must prove itself against that.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.triangles import norms
from shapecorr.groupwise.unfolding import OFF
from shapecorr.groupwise.verdicts import SURPLUS
from shapecorr.matching.fit.assignments import Coupling, Round
from shapecorr.matching.fit.presets import FULL_WARP, near_rigid, roughly_rigid
from shapecorr.matching.overlap import FAR
from shapecorr.matching.pins import with_pins
from shapecorr.matching.prepared import SAMPLES, SPACING
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.search import Step, always
from shapecorr.matching.stages import Hints
from shapecorr.matching.starts.rigid import known_pose
from shapecorr.statistics.mean_surface import strain_between

# The strain of a whole fit over that of a partial one is up to 1.25 on intact heel bones of two
# families, and from 1.6 on capped fragments.
BROKEN = 1.4
SMALLEST_PROCESS = 0.005  # of the area
PINHOLES = 0.02  # of the samples, on a boundary
HARDEST_PULL = 10


def whole_unless_broken(maps: Sequence[SampleMap], hints: Hints) -> list[SampleMap]:
    part = near_rigid(maps, hints)[0].completed()
    if _ends_at_a_boundary(part) or _ends_at_a_boundary(part.inverse):
        return [part]
    (source, target), (here, there) = part.ends, part.pairs
    pose = best_similarity(source.points[here], target.points[there])
    posed = SampleMap.placed(
        source, target, pose(source.points), source.normals @ pose.rotation.T, pose.scale
    )
    whole = near_rigid(roughly_rigid([posed], hints), hints)[0].completed()
    if part.overlap.is_partial and _strain(whole) > BROKEN * _strain(part):
        return [part]
    return [_REACHING_WARP(posed, hints.pins) if _misses_a_process(whole) else whole]


def _reaching(state: Round) -> Coupling:
    """Nearest neighbours both ways. A point of the target pulls the harder, the farther off."""
    mapping = state.mapping.rematched(state.ours, state.theirs)
    here, there = with_pins(mapping.pairs, state.pins)
    gaps = norms(mapping.target.points[there] - state.ours[here, :3])
    gaps[:SAMPLES] = 0  # the source's own pairs come first
    weights = np.minimum(1 + (gaps / OFF) ** 2, HARDEST_PULL) / 2
    return sparse.csr_array((weights, (here, there)), (SAMPLES, SAMPLES))


_REACHING_WARP = replace(FULL_WARP, assignment=_reaching)
KNOWN_RIGID = Step("rigid", known_pose, always, whole_unless_broken)


def _ends_at_a_boundary(way: SampleMap) -> bool:
    """Whether the target lacks a part, and is open where most of that would be."""
    if not way.overlap.target_lacks:
        return False
    is_open = way.target.boundary_distances[way.forward[~way.shared[0]]] < FAR * SPACING
    return bool(2 * np.count_nonzero(is_open) > len(is_open))


def _misses_a_process(whole: SampleMap) -> bool:
    """The usual warp takes a tall flange for an outlier. An open shape's may be only its margin."""
    assert whole.moved is not None
    (source, target), nearest = whole.ends, whole.backward
    if source.boundary.any() or target.boundary.mean() > PINHOLES:
        return False
    normals = source.normals_after(whole.moved)[nearest]
    heights = np.vecdot(target.points - whole.moved[nearest], normals)
    return bool(SMALLEST_PROCESS < target.areas @ (heights > OFF) < SURPLUS.floor)


def _strain(mapping: SampleMap) -> float:
    assert mapping.moved is not None
    points, shared = mapping.source.points, mapping.shared[0]
    aligned = best_similarity(mapping.moved[shared], points[shared])(mapping.moved)
    return strain_between(points, np.where(shared[:, None], aligned, np.nan))

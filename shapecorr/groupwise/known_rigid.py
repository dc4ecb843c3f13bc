"""The fit to specimens that are known to be nearly rigid, however badly they fit.

Under a rigid pose, a process that is short or points another way looks like one that has broken
off. So each specimen is fitted as a whole too, and a loss must prove itself against that.
"""

from collections.abc import Sequence

import numpy as np

from shapecorr.geometry.procrustes import best_similarity
from shapecorr.matching.fit.presets import near_rigid, roughly_rigid
from shapecorr.matching.overlap import FAR
from shapecorr.matching.prepared import SPACING
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.search import Step, always
from shapecorr.matching.stages import Hints
from shapecorr.matching.starts.rigid import known_pose
from shapecorr.statistics.mean_surface import strain_between

# The strain of a whole fit over that of a partial one is up to 1.25 on intact heel bones of two
# families, and from 1.6 on capped fragments.
BROKEN = 1.4


def whole_unless_broken(maps: Sequence[SampleMap], hints: Hints) -> list[SampleMap]:
    part = near_rigid(maps, hints)[0].completed()
    if _ends_at_a_boundary(part) or _ends_at_a_boundary(part.inverse):
        return [part]
    (source, target), (here, there) = part.ends, part.pairs
    pose = best_similarity(source.points[here], target.points[there])
    posed = pose(source.points), source.normals @ pose.rotation.T, pose.scale
    rough = roughly_rigid([SampleMap.placed(source, target, *posed)], hints)
    whole = near_rigid(rough, hints)[0].completed()
    is_broken = part.overlap.is_partial and _strain(whole) > BROKEN * _strain(part)
    return [part if is_broken else whole]


KNOWN_RIGID = Step("rigid", known_pose, always, whole_unless_broken)


def _ends_at_a_boundary(way: SampleMap) -> bool:
    """Whether the target lacks a part, and is open where most of that would be."""
    if not way.overlap.target_lacks:
        return False
    is_open = way.target.boundary_distances[way.forward[~way.shared[0]]] < FAR * SPACING
    return 2 * np.count_nonzero(is_open) > len(is_open)


def _strain(mapping: SampleMap) -> float:
    assert mapping.moved is not None
    points, shared = mapping.source.points, mapping.shared[0]
    aligned = best_similarity(mapping.moved[shared], points[shared])(mapping.moved)
    return strain_between(points, np.where(shared[:, None], aligned, np.nan))

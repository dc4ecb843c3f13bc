"""What is wrong with a finished map, measured without knowing the truth."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.matching.prepared import SPACING
from shapecorr.matching.quality.scores import ANCHORS, local_stretch, relative_change
from shapecorr.matching.sample_map import SampleMap

TORN = 4.0  # beyond this stretch, neighbours are simply apart, as where fused limbs separate
UNCOVERED_GAP, BOUNDARY_WIDTH = 2 * SPACING, 3 * SPACING
DETOUR_WEIGHT = 0.3


class Flaws(NamedTuple):
    """Each is (n,) at the source's samples, and near zero for a perfect map."""

    stretch: FloatArray  # how much farther apart its neighbours end than they began
    distortion: FloatArray  # the relative change in its distances to far points
    round_trip: FloatArray  # how far away it ends when mapped there and back
    reversal: FloatArray  # one where the map turns the surface over
    curvature_error: FloatArray  # the difference in curvature
    uncovered: FloatArray  # the area beside its image that nothing maps to, over its own area


def flaws_at_samples(mapping: SampleMap) -> Flaws:
    source, target, forward = mapping.source, mapping.target, mapping.forward
    facing = source.normals_after(target.points[forward])
    curvatures = (
        source.curvatures(min(mapping.scale, 1)),
        target.curvatures(min(1 / mapping.scale, 1)),
    )
    return Flaws(
        (local_stretch(mapping) - 1).clip(0, TORN),
        _distortion(mapping),
        mapping.round_trips[0],
        (np.einsum("ni,ni->n", facing, target.normals[forward]) < 0) * 1.0,
        np.abs(curvatures[0] - curvatures[1][forward]).mean(axis=1),
        _uncovered(mapping),
    )


def mean_flaws(mapping: SampleMap, forward: Flaws) -> FloatArray:
    """(f,), each flaw over what the shapes share, in each direction that starts on a part."""
    ways = [mapping, mapping.inverse]
    if mapping.overlap.source_lacks != mapping.overlap.target_lacks:
        ways = [way for way in ways if way.overlap.source_lacks]
    means = []
    for way in ways:
        weights = way.source.areas * way.shared[0]
        flaws = forward if way is mapping else flaws_at_samples(way)
        means.append(np.stack(flaws) @ weights / weights.sum())
    return np.mean(means, axis=0)


def _distortion(mapping: SampleMap) -> FloatArray:
    source, forward = mapping.source, mapping.forward
    anchors = np.flatnonzero(mapping.shared[0])[:ANCHORS]
    before = source.distances[anchors]
    after = mapping.target.distances[forward[anchors]][:, forward]
    # A path that passes a boundary may be a detour round what is missing.
    passes_boundary = (
        before > source.boundary_distances[anchors, None] + source.boundary_distances + 2 * SPACING
    )
    before = mapping.scale * before
    weights = np.where(passes_boundary & (before > after), DETOUR_WEIGHT, 1)
    return np.average(relative_change(before, after), axis=0, weights=weights)


def _uncovered(mapping: SampleMap) -> FloatArray:
    source, target, backward = mapping.source, mapping.target, mapping.backward
    gaps = target.distances[np.unique(mapping.forward)].min(axis=0)
    omitted = gaps > UNCOVERED_GAP * max(1, mapping.scale)
    if mapping.overlap.masks is not None:
        omitted &= mapping.overlap.masks[1]
    elif mapping.overlap.source_lacks:
        omitted &= mapping.scale * source.boundary_distances[backward] > BOUNDARY_WIDTH
    areas = np.bincount(backward, omitted * target.areas, len(source.areas))
    return areas / (mapping.scale**2 * source.areas.clip(1e-6))

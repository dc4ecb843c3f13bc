"""What is wrong with a finished map, measured without knowing the truth."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import SPACING
from shapecorr.matching.sample_map import SampleMap

ANCHORS = 96  # the leading samples, between which long distances are compared
FLOOR = 0.01  # flaws below this are sampling noise
TORN = 4.0  # beyond this stretch, neighbours are simply apart, as where fused limbs separate
DETOUR_WEIGHT = 0.3  # of a path that passes a boundary, and so may go round what is missing


class Flaws(NamedTuple):
    """Each is (n,) at the source's samples, and near zero for a perfect map."""

    stretch: FloatArray  # how much farther apart its neighbours end than they began
    distortion: FloatArray  # the relative change in its distances to far points
    round_trip: FloatArray  # how far away it ends when mapped there and back
    reversal: FloatArray  # one where the map turns the surface over
    curvature_error: FloatArray  # the difference from the curvature at its image
    uncovered: FloatArray  # the area beside its image that nothing maps to, over its own area


def flaws_at_samples(mapping: SampleMap) -> Flaws:
    (source, target), forward, curvatures = mapping.ends, mapping.forward, mapping.curvatures
    neighbors = source.neighbors[:, 1:7]
    before = mapping.scale * np.take_along_axis(source.distances, neighbors, axis=1).mean()
    after = target.distances[forward[:, None], forward[neighbors]].mean(axis=1)
    return Flaws(
        (after / before - 1).clip(0, TORN),
        distortion(mapping),
        mapping.round_trips[0],
        1.0
        * (np.vecdot(source.normals_after(target.points[forward]), target.normals[forward]) < 0),
        np.abs(curvatures[0] - curvatures[1][forward]).mean(axis=1),
        _uncovered(mapping),
    )


def mean_flaws(mapping: SampleMap, forward: Flaws | None = None) -> FloatArray:
    """(f,), each flaw over what the shapes share, in each direction that starts on a part."""
    means = []
    for way, flaws in (mapping, forward), (mapping.inverse, None):
        if way.overlap.source_lacks or not way.overlap.target_lacks:
            weights = way.source.areas * way.shared[0]
            means.append(np.stack(flaws or flaws_at_samples(way)) @ weights / weights.sum())
    return np.mean(means, axis=0)


def relative_change(before: FloatArray, after: FloatArray) -> FloatArray:
    return np.abs(before - after) / (before + after + 0.05)


def pin_misses(mapping: SampleMap, pins: Pins | None) -> float:
    """The mean distance of the pins' images from where they should be. The map may be coarse."""
    if pins is None:
        return 0.0
    nearest = mapping.source.distances[pins.source.samples, : len(mapping.forward)].argmin(axis=1)
    return float(mapping.target.distances[mapping.forward[nearest], pins.target.samples].mean())


def distortion(mapping: SampleMap) -> FloatArray:
    source, forward = mapping.source, mapping.forward
    anchors = np.flatnonzero(mapping.shared[0])[:ANCHORS]
    before, after = (
        source.distances[anchors],
        mapping.target.distances[forward[anchors]][:, forward],
    )
    by_the_boundary = source.boundary_distances[anchors, None] + source.boundary_distances
    is_detour = (before > by_the_boundary + 2 * SPACING) & (mapping.scale * before > after)
    changes = relative_change(mapping.scale * before, after)
    return np.average(changes, axis=0, weights=np.where(is_detour, DETOUR_WEIGHT, 1))


def _uncovered(mapping: SampleMap) -> FloatArray:
    (source, target), backward = mapping.ends, mapping.backward
    gaps = target.distances[np.unique(mapping.forward)].min(axis=0)
    uncovered = gaps > 2 * SPACING * max(1, mapping.scale)
    if mapping.overlap.masks is not None:
        uncovered &= mapping.overlap.masks[1]
    elif mapping.overlap.source_lacks:
        uncovered &= mapping.scale * source.boundary_distances[backward] > 3 * SPACING
    areas = np.bincount(backward, uncovered * target.areas, len(source.areas))
    return areas / (mapping.scale**2 * source.areas.clip(1e-6))

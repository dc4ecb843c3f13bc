"""How well a map preserves the shape, measured without knowing the truth."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import SAMPLES, SPACING
from shapecorr.matching.sample_map import SampleMap

ANCHORS = 96


class Local(NamedTuple):
    """Measures at each of the source's samples that has a counterpart. Lengths are the target's."""

    stretch: FloatArray  # how much farther apart its neighbours end than they began
    distortion: FloatArray  # the relative change in its distances to far points
    round_trip: FloatArray
    orientation: FloatArray  # from 1 where the map keeps it to -1 where it reverses it


def roughness(rough: SampleMap, pins: Pins | None) -> float:
    """A cheap score for a coarse map, lower being better."""
    own = np.arange(ANCHORS)
    ours = rough.scale * rough.source.distances[:ANCHORS, :ANCHORS]
    score = relative_change(ours, rough.target.distances_among(rough.forward[own])).mean()
    if not rough.source_lacks:
        theirs = rough.target.distances[:ANCHORS, :ANCHORS]
        score += relative_change(theirs, rough.source.distances_among(rough.backward[own])).mean()
    return float(score * (2 - _coarse_orientation(rough)) + pin_misses(rough, pins))


def pin_misses(rough: SampleMap, pins: Pins | None) -> float:
    if pins is None:
        return 0.0
    nearest = rough.source.distances[pins.source.samples, : len(rough.forward)].argmin(axis=1)
    return float(rough.target.distances[rough.forward[nearest], pins.target.samples].mean())


def relative_change(before: FloatArray, after: FloatArray) -> FloatArray:
    return np.abs(before - after) / (before + after + 0.05)


def _coarse_orientation(rough: SampleMap) -> float:
    """Whether the directions to some anchors go round each sample the same way on both shapes."""
    anchors, images = np.arange(12), rough.forward[:ANCHORS]
    ours = rough.source.directions[:ANCHORS, anchors]
    theirs = rough.target.directions[images[:, None], images[anchors]]
    kept, reversed_ = (np.abs((each * theirs).sum(axis=1)) ** 2 for each in (ours.conj(), ours))
    own = (np.abs(ours) ** 2).sum(axis=1) ** 2 - np.abs((ours**2).sum(axis=1)) ** 2
    return float(np.clip((kept - reversed_).sum() / own.sum(), -1, 1))


def stretch(mapping: SampleMap) -> float:
    """The mean distance between the images of neighbours, both ways; 1 for an isometry."""
    ways = [mapping] if mapping.source_lacks and not mapping.target_lacks else [mapping, _back(mapping)]
    return float(np.mean([_stretch(way)[way.shared[0]].mean() for way in ways]))


def _back(mapping: SampleMap) -> SampleMap:
    return replace(mapping, moved=None).reversed()


def _stretch(mapping: SampleMap) -> FloatArray:
    count, forward = len(mapping.forward), mapping.forward
    neighbors = mapping.source.neighbors_among(count)[:, 1:7]
    before = mapping.source.distances[np.arange(count)[:, None], neighbors]
    after = mapping.target.distances[forward[:, None], forward[neighbors]]
    return after.mean(axis=1) / (mapping.scale * before.mean())


def local_measures(mapping: SampleMap) -> Local:
    source, target, forward = mapping.source, mapping.target, mapping.forward
    anchors = np.flatnonzero(mapping.shared[0])[:ANCHORS]
    before = mapping.scale * source.distances[anchors]
    after = target.distances[forward[anchors]][:, forward]
    facing = source.normals_after(target.points[forward])
    return Local(
        _stretch(mapping),
        relative_change(before, after).mean(axis=0),
        mapping.scale * mapping.round_trips[0],
        np.einsum("ni,ni->n", facing, target.normals[forward]),
    )

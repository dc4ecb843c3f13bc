"""Cheap scores that choose among rough maps."""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.matching.pins import Pins
from shapecorr.matching.sample_map import SampleMap

ANCHORS = 96


def roughness(rough: SampleMap, pins: Pins | None) -> float:
    """A cheap score for a coarse map, lower being better."""
    own = np.arange(ANCHORS)
    ours = rough.scale * rough.source.distances[:ANCHORS, :ANCHORS]
    score = relative_change(ours, rough.target.distances_among(rough.forward[own])).mean()
    if not rough.overlap.source_lacks:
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
    ways = mapping, mapping.inverse
    return float(np.mean([local_stretch(way).mean() for way in ways]))


def local_stretch(mapping: SampleMap) -> FloatArray:
    count, forward = len(mapping.forward), mapping.forward
    neighbors = mapping.source.neighbors_among(count)[:, 1:7]
    before = mapping.source.distances[np.arange(count)[:, None], neighbors]
    after = mapping.target.distances[forward[:, None], forward[neighbors]]
    return after.mean(axis=1) / (mapping.scale * before.mean())

"""Starts from matched extremities: the tips of limbs, heads and tails. Pose does not matter."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.quality.flaws import ANCHORS, pin_misses, relative_change
from shapecorr.matching.sample_map import SampleMap, distinct
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.matching.starts.growth import Bearings, smoothed

TIP_RADIUS = 0.12
ASSIGNED, OFFERED = 6, 10  # tips of one shape, and of the other
PROFILE_RADII = np.array([0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65])
PROFILE_WEIGHT = 0.5
BEAM, GROWN, SMOOTHED = 400, 60, 40


class Tips(NamedTuple):
    samples: IntArray  # (t,), the most remote first
    distances: FloatArray  # (t, t)
    profiles: FloatArray  # (t, r), the logarithm of the area within each of some radii


def paired_tips(source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
    """Distinct maps between whole shapes, the least distorted first."""
    pins = hints.pins
    ours, theirs = find_tips(source), find_tips(target)
    here, there = Bearings.of(source, ours.samples), Bearings.of(target, theirs.samples)
    choices = [(np.arange(len(row)), row) for row in assignments(ours, theirs)]
    choices += [(row, np.arange(len(row))) for row in assignments(theirs, ours)]
    unique = {frozenset(zip(*choice, strict=True)): choice for choice in choices}
    maps = [
        SampleMap.nearest(source, target, here.coordinates(a), there.coordinates(b))
        for a, b in unique.values()
    ]
    maps = [smoothed(m) for m in sorted(maps, key=lambda m: roughness(m, pins))[:SMOOTHED]]
    maps.sort(key=lambda m: roughness(m, pins))
    yield Proposal(distinct(maps, SampleMap.gap_to), kind="extremities", restart=_each_alone)


def _each_alone(maps: Sequence[SampleMap], hints: Hints) -> list[Proposal]:
    """Smoothed as those from tips are, so that their drift in the fit can be compared."""
    return [Proposal([smoothed(each)], kind="extremities") for each in maps]


def find_tips(shape: Prepared) -> Tips:
    """The local maxima of mean geodesic distance; a shape with too few gets far-flung points."""
    remoteness = shape.distances @ shape.areas.astype(np.float32)
    peaks = np.flatnonzero(remoteness >= remoteness[shape.neighbors].max(axis=1))
    around = np.where(shape.distances[peaks] < TIP_RADIUS, remoteness, 0).max(axis=1)
    peaks = peaks[remoteness[peaks] >= around]
    samples = list(peaks[np.argsort(-remoteness[peaks])][:OFFERED])
    while len(samples) < 3:
        samples.append(shape.distances[samples].min(axis=0).argmax())
    tips = np.array(samples)
    within = shape.distances[tips, None] < PROFILE_RADII[:, None]
    return Tips(tips, shape.distances_among(tips), np.log(within @ shape.areas))


def assignments(ours: Tips, theirs: Tips) -> IntArray:
    """(a, t), ways to give each of our leading tips one of theirs, the likeliest first."""
    unlike = np.abs(ours.profiles[:, None] - theirs.profiles).mean(axis=2)
    beam, costs = np.empty((1, 0), np.int64), np.zeros(1)
    for tip in range(min(ASSIGNED, len(ours.samples), len(theirs.samples))):
        own, offered = ours.distances[tip, :tip, None], theirs.distances[beam]
        mismatch = np.abs(own - offered) / (own + offered)
        mismatch[offered == 0] = np.inf  # taken already
        totals = costs[:, None] + mismatch.sum(axis=1) + PROFILE_WEIGHT * unlike[tip]
        best = np.argsort(totals, axis=None)[: min(BEAM, np.isfinite(totals).sum())]
        rows, chosen = np.unravel_index(best, totals.shape)
        beam, costs = np.column_stack([beam[rows], chosen]), totals[rows, chosen]
    return beam[:GROWN]


def roughness(rough: SampleMap, pins: Pins | None) -> float:
    """A cheap score for a coarse map: its distortion, up to tripled if it swaps left and right."""
    distortion = sum(
        relative_change(
            way.source.distances[:ANCHORS, :ANCHORS],
            way.target.distances_among(way.forward[:ANCHORS]),
        ).mean()
        for way in (rough, rough.inverse)
    )
    # Do the directions to a few samples go round each sample the same way on both shapes?
    images = rough.forward[:ANCHORS]
    ours = rough.source.directions[:ANCHORS, :12]
    theirs = rough.target.directions[images[:, None], images[:12]]
    kept, reversed_ = (np.abs((each * theirs).sum(axis=1)) ** 2 for each in (ours.conj(), ours))
    own = (np.abs(ours) ** 2).sum(axis=1) ** 2 - np.abs((ours**2).sum(axis=1)) ** 2
    orientation = np.clip((kept - reversed_).sum() / own.sum(), -1, 1)
    return float(distortion * (2 - orientation) + pin_misses(rough, pins))

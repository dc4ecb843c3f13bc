"""The overlap of two shapes once one lies on the other: all but what a break or a trim removed."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.triangles import sum_by
from shapecorr.matching.prepared import SAMPLES, SPACING
from shapecorr.matching.sample_map import Overlap, SampleMap

UNMATCHED, FAR = 1.5, 4.0  # round trips, in spacings of the coarser shape's samples
LEAST_COSINE = 0.3  # between the normals of a true pair
LARGE = 0.03  # of a shape's area, with far round trips in one region
TRIMMING = 0.15  # of its area along its own boundary, where no two scans are trimmed alike
FLAT = 0.7  # the length of a cap's mean normal
CAP = 0.1  # of a shape's area: an unmatched region under this may just close a break
FEWEST = 30  # samples in an overlap


class _Unmatched(NamedTuple):
    """(n,) each, on one shape. Samples that do not come back form connected regions."""

    lost: BoolArray
    region: IntArray
    large: BoolArray
    limb: BoolArray  # in a large region that no cut, cap or inner wall explains


def with_overlap(mapping: SampleMap, normals: FloatArray) -> SampleMap:
    """With what each shape lacks, given the source's normals on the target.

    Shapes that merely differ leave small patches unmatched too. So a region must be large, or else
    lie across the break that a large one shows.
    """
    cosines = (
        np.vecdot(normals, mapping.target.normals[mapping.forward]),
        np.vecdot(normals[mapping.backward], mapping.target.normals),
    )
    ways = mapping, mapping.inverse
    both = [_unmatched(*each) for each in zip(ways, cosines, strict=True)]
    if both[mapping.scale > 1].limb.any():  # then a limb has moved, and is not missing
        both = [each._replace(large=each.large & ~each.limb) for each in both]
    ours, theirs = (
        own.large | own.lost & np.isin(own.region, own.region[way.backward[other.large]])
        for way, own, other in zip(ways, both, both[::-1], strict=True)
    )
    if not (ours.any() or theirs.any()) or max(ours.sum(), theirs.sum()) > SAMPLES - FEWEST:
        return replace(mapping, overlap=Overlap())
    shares = float(mapping.target.areas @ theirs), float(mapping.source.areas @ ours)
    lacks = [share >= min(CAP, max(shares)) for share in shares]
    return replace(mapping, overlap=Overlap(lacks[0], lacks[1], (~ours, ~theirs)))


def inner(mapping: SampleMap) -> SampleMap:
    """Less the boundary of the overlap, where nearest pairs all point one way."""
    if mapping.overlap.masks is None:
        return mapping
    ends = zip(mapping.ends, mapping.overlap.masks, strict=True)
    ours, theirs = (np.all(shared[shape.neighbors], axis=1) for shape, shared in ends)
    if min(ours.sum(), theirs.sum()) < FEWEST:
        return mapping
    return mapping.within(ours, theirs)


def _unmatched(way: SampleMap, cosines: FloatArray) -> _Unmatched:
    shape, edges = way.source, way.source.samples.graph.edges
    trips = way.round_trips[0] * min(1, way.scale) / SPACING
    lost = (trips > UNMATCHED) | (cosines < LEAST_COSINE)
    region = components(SAMPLES, edges[lost[edges].all(axis=1)])
    far = shape.areas * (trips > FAR)
    explained = (way.target.boundary_distances[way.forward] < FAR * SPACING) | (cosines < -FLAT)
    far_area, beyond = (np.bincount(region, each) for each in (far, far * explained))
    facing = np.linalg.norm(sum_by(region, shape.areas[:, None] * shape.normals, 0), axis=1)
    area = np.bincount(region, shape.areas)
    trimmed = (np.bincount(region, shape.boundary) > 0) & (area < TRIMMING)
    flat, large = facing > FLAT * area, (far_area > LARGE) & ~trimmed
    return _Unmatched(
        lost, region, large[region], (large & ~flat & (beyond < far_area / 2))[region]
    )


def trim_to_the_edges(mapping: SampleMap, *_: object) -> SampleMap:
    """Of a finished map between two open parts, whose round trips alone overrun each boundary."""
    if not mapping.overlap.both_lack:
        return mapping

    def overlap(way: SampleMap) -> BoolArray:
        misses = way.round_trips[0] * min(way.scale, 1) / SPACING
        beyond = way.target.boundary[way.forward] & (misses > 0.5)
        return (way.shared[0] & ~beyond)[way.source.neighbors].mean(axis=1) > 0.5

    ours, theirs = overlap(mapping), overlap(mapping.inverse)
    return mapping.within(ours, theirs) if ours.any() and theirs.any() else mapping

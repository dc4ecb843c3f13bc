"""Find the regions that the samples are too sparse for, and crop both shapes there."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.geodesics import distances_from
from shapecorr.geometry.graph import components
from shapecorr.geometry.threads import in_threads, side_by_side
from shapecorr.geometry.triangles import sum_by, unit_vectors
from shapecorr.matching.prepared import SAMPLES, SPACING, Prepared
from shapecorr.matching.sample_map import SampleMap

# Lengths are shares of the larger shape's sqrt(area).
WRAPPED = 0.75  # the length of a cell's mean normal; a finger's cell goes half way round it
CONVEX = 0.35  # the mean cosine between a cell's normals and the directions from its centroid
TOGETHER = 0.07  # samples this near are in one region, as are the fingers of a hand
FEWEST_SAMPLES, MOST_REGIONS = 8, 4
# A region is detailed if a mesh has this many vertices in it, or this share of them.
MANY_VERTICES, LARGE_SHARE = 300, 0.05
MARGIN, WIDEST = 0.035, 0.22
LONGER = 1.2  # than its twin, at most: a map that has slid along an arm must not crop all of it


class _Region(NamedTuple):
    samples: IntArray
    center: int
    radius: float

    @classmethod
    def enclosing(cls, shape: Prepared, samples: IntArray, unit: float) -> "_Region":
        radii = shape.distances[samples].max(axis=0)
        return cls(samples, int(radii.argmin()), float(radii.min()) + MARGIN / unit)


class Ball(NamedTuple):
    shape: Prepared
    depths: FloatArray  # (p,), how far inside each point of its cleaned surface lies, over MARGIN

    @classmethod
    def around(cls, shape: Prepared, region: _Region, unit: float) -> "Ball":
        """A fingertip that sticks out of the ball belongs to it."""
        surface = shape.cleaned.surface
        ranges = distances_from(surface.graph, shape.sampling.samples[[region.center]])[0]
        depths, edges = (region.radius - ranges) * unit / MARGIN, surface.graph.edges
        outside = depths < 1
        beyond = outside[edges[:, 0]] & outside[edges[:, 1]]
        piece = components(len(surface), edges.compress(beyond, axis=0))
        body = np.bincount(piece, surface.areas * outside).argmax()
        return cls(shape, np.where(piece == body, depths, 1))

    def crop(self) -> Prepared:
        cropped = Prepared(self.shape.cleaned.cropped(self.depths > 0))
        return cropped.mirror_image if self.shape.mirrored else cropped


def balls(mapping: SampleMap, *, if_detailed: bool = False) -> list[tuple[Ball, Ball]]:
    """On the source and on the target, round the largest regions that both shapes have."""
    source, target = mapping.source, mapping.target
    units = min(1, mapping.scale), min(1, 1 / mapping.scale)
    found = [*islice(_regions_in_common(mapping, units), MOST_REGIONS)]
    if if_detailed and not any(
        _is_detailed(source, a.samples) or _is_detailed(target, b.samples) for a, b in found
    ):
        return []
    ours, theirs = side_by_side(
        lambda: [Ball.around(source, region, units[0]) for region, _ in found],
        lambda: [Ball.around(target, region, units[1]) for _, region in found],
    )
    return [*zip(ours, theirs, strict=True)]


def _regions_in_common(
    mapping: SampleMap, units: tuple[float, float]
) -> Iterator[tuple[_Region, _Region]]:
    source, target, forward = mapping.source, mapping.target, mapping.forward
    shared, (ours, theirs) = mapping.shared[0], in_threads(_unresolved, (source, target))
    for samples in _clusters(source, np.flatnonzero(ours & shared), units[0]):
        here = _Region.enclosing(source, samples, units[0])
        ring = np.abs(source.distances[here.center] - here.radius) < SPACING
        landing = target.distances[forward[samples]].min(axis=0) < TOGETHER / units[1]
        twins = np.flatnonzero(theirs & landing)
        if here.radius * units[0] < WIDEST and len(twins) and ring.any() and shared[ring].all():
            there = _Region.enclosing(target, twins, units[1])
            reach = float(np.median(target.distances[there.center, forward[ring]]))
            reach = min(reach, LONGER * here.radius * mapping.scale)
            yield here, there._replace(radius=max(there.radius, reach))


def _unresolved(shape: Prepared) -> BoolArray:
    """(n,), the samples whose cells wrap round something thin, so that their normals fan out."""
    surface, cell = shape.cleaned.surface, shape.sampling.cell
    areas = surface.areas[:, None] / shape.areas[cell, None].clip(1e-12)
    outward = unit_vectors(surface.points - sum_by(cell, areas * surface.points, SAMPLES)[cell])
    convex = sum_by(cell, areas * outward * surface.normals, SAMPLES).sum(axis=1) > CONVEX
    facing = np.linalg.norm(sum_by(cell, areas * surface.normals, SAMPLES), axis=1)
    return convex & (facing < WRAPPED)  # in folds and layers of cloth the normals cancel too


def _clusters(shape: Prepared, samples: IntArray, unit: float) -> list[IntArray]:
    group = components(len(samples), np.argwhere(shape.distances_among(samples) < TOGETHER / unit))
    regions = (samples[group == each] for each in np.unique(group))
    return sorted((each for each in regions if len(each) >= FEWEST_SAMPLES), key=len, reverse=True)


def _is_detailed(shape: Prepared, samples: IntArray) -> bool:
    own = np.flatnonzero(np.bincount(shape.cleaned.own_point + 1)[1:])
    inside = np.isin(shape.sampling.cell[own], samples)
    return bool(inside.sum() > MANY_VERTICES or inside.mean() > LARGE_SHARE)

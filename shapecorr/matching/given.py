"""The way in for a map that the user has: from the files' own vertices to the samples."""

import os
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, as_floats
from shapecorr.correspondence import Correspondence, load_map, of_vertex_map, placed
from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike
from shapecorr.matching.prepared import MIRROR, NORMAL_WEIGHT, SAMPLES, Prepared
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.starts.network import map_by_places
from shapecorr.shape import Shape

MapLike = PathLike | Correspondence | ArrayLike

ANCHORS, ANCHOR_WEIGHT = 16, 0.1  # distances to a few samples keep limbs that touch apart
LENDERS = 3


def map_name(given: MapLike) -> str:
    return str(given) if isinstance(given, str | os.PathLike) else "the map"


def read_given(given: MapLike) -> Correspondence:
    if isinstance(given, Correspondence):
        return given
    if isinstance(given, str | os.PathLike):
        return load_map(given)
    unusable = InputError(
        "the map: must hold one whole number for each vertex of the source: a vertex of the "
        "target, from 0, or -1 for no match."
    )
    try:
        numbers = as_floats(given, masked=-1)
    except (TypeError, ValueError):
        raise unusable from None
    whole = (numbers == np.floor(numbers)) & (numbers >= -1) & (numbers < 2**53)
    if numbers.ndim != 1 or not (numbers.size and whole.all()):
        raise unusable
    return of_vertex_map(numbers.astype(np.int64))


def as_map(given: MapLike, source: Shape, target: Shape) -> Correspondence:
    """Refuses a map that was made for other shapes."""
    return placed(read_given(given), source, target, map_name(given))


def usable(given: Correspondence, source: Prepared, target: Prepared) -> BoolArray:
    """(n,), the vertices that lie on one working surface and are mapped to the other."""
    on_target = target.cleaned.point_of_vertex[given.vertex_map] >= 0
    return (given.vertex_map >= 0) & on_target & (source.cleaned.point_of_vertex >= 0)


def on_samples(given: MapLike, source: Prepared, target: Prepared) -> SampleMap:
    """What the map leaves out of either shape tells whether the other is a part."""
    found = as_map(given, source.cleaned.shape, target.cleaned.shape)
    if (matched := usable(found, source, target)).sum() < LENDERS:
        raise InputError(
            f"{map_name(given)}: matches next to no point of the surface. Check the map."
        )
    target = target.mirror_image if found.mirrored else target
    points = target.cleaned.point_of_vertex[found.vertex_map]
    normals = target.cleaned.surface.normals[points] * (MIRROR if found.mirrored else 1)
    intrinsic = ANCHOR_WEIGHT * target.distances[:, :ANCHORS]
    images = np.hstack(
        [
            target.inward(found.points),
            NORMAL_WEIGHT * normals,
            intrinsic[target.sampling.cell[points]],
        ]
    )
    images[~matched] = np.nan

    # A sample with no image borrows the nearest, and stands off the target by that distance.
    ours, standoff = source.at_samples(images), np.zeros((SAMPLES, 1))
    lost = np.isnan(ours[:, 0])
    gaps, lenders = KDTree(source.cleaned.vertices[matched]).query(source.points[lost], LENDERS)
    weights = 1 / (gaps + 1e-9) ** 2
    ours[lost] = np.einsum(
        "nk,nkd->nd", weights / weights.sum(axis=1, keepdims=True), images[matched][lenders]
    )
    standoff[lost] = gaps[:, :1]
    theirs = np.hstack([target.oriented(NORMAL_WEIGHT), intrinsic, 0 * standoff])
    mapping = map_by_places(source, target, np.hstack([ours, standoff]), theirs)
    return replace(mapping, embedding=None, vertex_map=found.vertex_map)

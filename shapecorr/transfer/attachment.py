"""Hair, hats and props have no counterpart, and take their values from where they are attached."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.surface_map import seamless
from shapecorr.geometry.geodesics import nearest_source
from shapecorr.geometry.graph import components, link
from shapecorr.geometry.repair.cleaning import normalized
from shapecorr.geometry.triangles import halfedges
from shapecorr.shape import Shape

UNSURE = 0.5  # of the map's median confidence
STRAY_PART = 0.5  # a part with more of its vertices unsure has no counterpart at all
GRIP = 0.1  # the share of a loose part's vertices, the nearest to the rest, by which it hangs


def trusted(mapping: Correspondence, shape: Shape) -> BoolArray:
    """(n,), the vertices of `shape`, where `mapping` starts, whose match can be believed."""
    sure = mapping.vertex_map >= 0
    if np.isfinite(mapping.confidence[sure]).any():
        sure &= ~(mapping.confidence < UNSURE * np.nanmedian(mapping.confidence[sure]))
    return sure & ~loose_parts(shape, ~sure)


def loose_parts(shape: Shape, unsure: BoolArray) -> BoolArray:
    """(n,), the separate parts, other than the largest, that are mostly `unsure`."""
    if len(shape.faces) == 0:
        return np.zeros_like(unsure)
    leader = seamless(shape)
    part = components(len(leader), halfedges(leader[shape.faces]))[leader]
    counts, doubted = np.bincount(part), np.bincount(part, unsure)
    loose = (doubted > STRAY_PART * counts) & (counts > 1)
    loose[(counts - doubted).argmax()] = False
    return loose[part]


def lenders(shape: Shape, sure: BoolArray) -> IntArray:
    """(n,), itself for a vertex that is `sure`, and else the nearest such along the surface."""
    points, leader = normalized(shape.vertices)[0], seamless(shape)
    found, edges = np.where(sure, np.arange(len(sure)), -1), halfedges(leader[shape.faces])
    found[leader[sure]] = np.flatnonzero(sure)
    part = components(len(points), edges)
    adrift = np.flatnonzero(~np.isin(part, part[found >= 0]) & (leader == np.arange(len(leader))))
    if len(adrift):
        gaps, nearest = KDTree(points[sure]).query(points[adrift])
        order = np.lexsort((gaps, part[adrift]))
        parts = part[adrift][order]
        grip = order[
            np.arange(len(order)) - np.searchsorted(parts, parts) < GRIP * np.bincount(parts)[parts]
        ]
        found[adrift[grip]] = np.flatnonzero(sure)[nearest[grip]]
    seeds = np.flatnonzero(found >= 0)
    borrowed = found[seeds[nearest_source(link(points, edges), seeds)]][leader]
    return np.where(sure, found, borrowed)


def borrowing(mapping: Correspondence, lender: IntArray) -> Correspondence:
    """Each vertex goes where its lender does."""
    columns = "vertex_map", "points", "faces", "barycentric"
    return replace(mapping, **{name: getattr(mapping, name)[lender] for name in columns})

"""The two filters of MoNet's pipeline, on any map."""

from dataclasses import replace

import numpy as np

from shapecorr.correspondence import Correspondence, of_vertex_map, placed
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.inputs import ShapeLike, as_shape
from shapecorr.matching.filters.product_manifold import filtered
from shapecorr.matching.given import MapLike, as_map


def bayesian_filter(source: ShapeLike, target: ShapeLike, map: MapLike) -> Correspondence:
    """Rid a map of scattered errors by the Bayesian filter (Vestner et al. 2016), made sparse.

    Between shapes with equal counts, of which the map reaches over 60%, it is one to one, and
    distances are counted in edges. The result has no confidence or verdict until it is judged.

    Args:
        source, target: as in `match`.
        map: a vertex array, a `Correspondence` or a file. What it leaves unmatched stays so.
    """
    return _filtered(source, target, map, "bayesian")


def product_manifold_filter(source: ShapeLike, target: ShapeLike, map: MapLike) -> Correspondence:
    """As `bayesian_filter`, with Gaussian kernels on both shapes (Vestner et al. 2017)."""
    return _filtered(source, target, map, "product-manifold")


def _filtered(source: ShapeLike, target: ShapeLike, given: MapLike, name: str) -> Correspondence:
    ends = as_shape(source, "the source"), as_shape(target, "the target")
    mapping, (ours, theirs) = as_map(given, *ends), (clean(end, split=False) for end in ends)
    images = np.where(mapping.vertex_map >= 0, theirs.point_of_vertex[mapping.vertex_map], -1)
    points = filtered(ours.surface, theirs.surface, images[ours.vertex_of_point], name)
    points = points[ours.point_of_vertex]
    matched = (mapping.vertex_map >= 0) & (ours.point_of_vertex >= 0) & (points >= 0)
    result = of_vertex_map(np.where(matched, theirs.vertex_of_point[points], -1))
    result = replace(result, reason="it has not been judged", partial=mapping.partial)
    return placed(replace(result, mirrored=mapping.mirrored), *ends, "the map")

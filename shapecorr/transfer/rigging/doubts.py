"""Carried weights that look sure one by one, but would tear the mesh or bend a prop.

`points` (n, 3) are where each vertex's weights come from, on the source at rest.
"""

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.geodesics import nearest_source
from shapecorr.geometry.graph import components
from shapecorr.geometry.triangles import norms, total_by
from shapecorr.transfer.rigging.anatomy import Anatomy, dominant
from shapecorr.transfer.rigging.skin import Skin

KIN = 2  # bones between two whose skins may meet
MOST = 0.8  # a patch with this much of its bones' skin is that part of the body
CLOTHING = 0.4  # of a shell's visible area has sure weights, or else it is a prop
SKIP = 3  # times its own length: an edge whose ends lie so far apart on the source skips a part
BLEND = 0.4  # in radii, the half width over which a jump in the weights is spread


def islands(
    weights: sparse.csr_array, points: FloatArray, sure: BoolArray, target: Skin, anatomy: Anatomy
) -> BoolArray:
    """(n,), patches that follow a far part of the body, as a dress may the hand that lies on it.

    They are cut off from most of that part's skin, and border on a larger patch.
    """
    bones, edges = dominant(weights), target.graph.edges
    # A vertex that is not sure counts with the nearest that is, so that no patch hides behind it.
    seeds = np.flatnonzero(sure)
    if len(seeds) == 0:
        return sure
    nearest = nearest_source(target.graph, seeds)
    bones = np.where(nearest >= 0, bones[seeds[nearest]], 0)
    hops = anatomy.hops[bones[edges[:, 0]], bones[edges[:, 1]]]
    torn = (hops > KIN) | (hops == KIN) & _skipping(edges, points[seeds[nearest]], target)
    patches = components(len(sure), edges[~torn])
    areas = total_by(patches, target.areas * sure)
    own = sparse.csr_array((target.areas * sure, (patches, bones)), (len(areas), len(anatomy.hops)))
    shares = (own * own * (1 / own.sum(axis=0).clip(1e-300))).sum(axis=1) / areas.clip(1e-300)
    sides = patches[edges[torn]]
    sides = sides[sides[:, 0] != sides[:, 1]]
    smaller = np.where(areas[sides[:, 0]] < areas[sides[:, 1]], *sides.T)
    whole = total_by(target.shells, target.areas)[target.shells]
    return np.isin(patches, smaller) & (shares[patches] < MOST) & (areas[patches] < whole / 2)


def props(sure: BoolArray, target: Skin) -> BoolArray:
    """(n,), the shells, other than the best matched, that lie mostly away from the source."""
    shown = target.areas * np.where(np.isin(np.arange(len(sure)), target.outer), 1, 1e-6)
    matched, whole = total_by(target.shells, shown * sure), total_by(target.shells, shown)
    return ((matched < CLOTHING * whole) & (matched < matched.max()))[target.shells]


def beside_jumps(
    weights: sparse.csr_array,
    sure: BoolArray,
    shells: IntArray,
    points: FloatArray,
    radii: FloatArray,
    target: Skin,
) -> BoolArray:
    """(n,), around edges whose ends come from two shells or distant `points`, and would tear."""
    edges = target.graph.edges
    parted = (shells[edges[:, 0]] != shells[edges[:, 1]]) | _skipping(edges, points, target)
    edges = edges[sure[edges].all(axis=1) & parted]
    jumps = abs(weights[edges[:, 0]] - weights[edges[:, 1]]).sum(axis=1) / 2
    widths = BLEND * jumps * radii[edges].min(axis=1)
    slack = widths - norms(np.subtract(*target.vertices[edges.T])) / 2
    if not (slack > 0).any():
        return np.zeros_like(sure)
    left = np.zeros(len(sure))
    np.maximum.at(left, edges, slack[:, None])
    seeds = np.flatnonzero(left > 0)
    nearest = nearest_source(target.graph, seeds)
    gaps = norms(target.vertices - target.vertices[seeds[nearest]])
    return (nearest >= 0) & (gaps < left[seeds[nearest]])


def _skipping(edges: IntArray, points: FloatArray, target: Skin) -> BoolArray:
    before, after = (norms(np.subtract(*each[edges.T])) for each in (points, target.vertices))
    return before > SKIP * after

"""Skin weights from the map and the fitted skeleton, each of which checks the other.

The source is laid on the target by its fitted bones. A vertex keeps the place that the map gives
it, slid along the source to below itself, so that the weights change where the joints now are.
Where that place is far off, or the map has none, the closest place serves if it is near and faces
the same way, or lies straight below the vertex. All other weights are inpainted.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.closest_points import AABBTree, SurfacePoints, SurfaceWalk
from shapecorr.geometry.geodesics import nearest_source
from shapecorr.geometry.graph import components
from shapecorr.geometry.triangles import area_vectors, corner_matrix, norms, total_by, unit_vectors
from shapecorr.transfer.rigging.anatomy import DEFORMING, Anatomy, dominant, strongest
from shapecorr.transfer.rigging.articulation import Pose
from shapecorr.transfer.rigging.inpainting import completed, normalized, with_rows
from shapecorr.transfer.rigging.skin import Skin

# Lengths are in radii of the bone concerned.
MAPPED, UNMAPPED = 1.5, 0.75  # the widest gap to a place that the map gives, and to another
OVERRULES = 0.4  # the closest place must be this much closer than the map's
FACING = np.cos(np.radians(50))
KIN, COUSINS = 2, 8  # bones between two that may share an edge, and that a map may confuse
CLOTHING = 0.4  # of a shell's visible area has sure weights, or else it is a prop
SKIP = 3  # times its own length: an edge whose ends lie so far apart on the source skips a part
BLEND = 0.4  # the half width over which a jump in the weights is spread


class Places(NamedTuple):
    """For each vertex of the target, one on the posed source."""

    weights: sparse.csr_array  # (n, j)
    shells: IntArray  # (n,), of the source
    points: FloatArray  # (n, 3), where they lie at rest, at the target's size
    offsets: FloatArray  # (n, 3), from the vertex
    gaps: FloatArray  # (n,), their lengths
    radii: FloatArray  # (n,), of the bones there
    facing: BoolArray  # (n,)


def skin_weights(
    anatomy: Anatomy, pose: Pose, target: Skin, images: IntArray, trusted: BoolArray
) -> tuple[sparse.csr_array, BoolArray]:
    """(n, j) weights, and (n,) the vertices whose weights are not inpainted.

    `images` (n,) are the source's vertices that the map gives, and `trusted` those to believe.
    """
    source, radii = anatomy.skin, anatomy.radii * pose.growth
    held, scale = anatomy.weights.sum(axis=1) > 0.5, np.average(pose.growth, weights=anatomy.areas)
    posed = np.where(held[:, None], pose(source.vertices, anatomy.weights), np.nan)

    def places(found: SurfacePoints, faces: IntArray) -> Places:
        corners = faces[found.faces]
        weights = corner_matrix(corners, found.weights, len(posed)) @ anatomy.weights
        gaps = norms(offsets := found.interpolate(posed, faces) - target.vertices)
        facing = np.vecdot(unit_vectors(area_vectors(posed, corners)), target.normals) > FACING
        gaps[(found.faces < 0) | np.isnan(gaps)] = np.inf
        points = scale * found.interpolate(source.vertices, faces)
        return Places(
            weights, source.shells[corners[:, 0]], points, offsets, gaps, weights @ radii, facing
        )

    faces = source.faces[held[source.faces].all(axis=1)]
    mapped = places(SurfaceWalk(posed, faces)(target.vertices, source.leader[images]), faces)
    closest = places(AABBTree(posed, source.outer)(target.vertices), source.outer)

    keeps = trusted & (mapped.gaps < MAPPED * mapped.radii)
    hops = anatomy.hops[dominant(mapped.weights), dominant(closest.weights)]
    is_stuck = (hops == 1) & (mapped.shells != closest.shells)  # the walk met a shell's rim
    margin = OVERRULES * ~is_stuck * np.maximum(mapped.radii, closest.radii)
    takes = closest.facing & (closest.gaps < UNMAPPED * closest.radii)
    takes |= _enclosing(target, closest.offsets, ~keeps & ~takes)
    takes &= ~keeps | (hops <= COUSINS) & (closest.gaps + margin < mapped.gaps)
    weights = normalized(with_rows(mapped.weights, takes, closest.weights[takes]))

    sure = (keeps | takes) & (target.areas > 0)
    points = np.where(takes[:, None], closest.points, mapped.points)
    sure &= ~_islands(weights, points, sure, target, anatomy)
    sure &= ~_props(sure, target)
    if not sure.any():
        sure = trusted[target.leader] & (target.areas > 0)
    shells = np.where(takes, closest.shells, mapped.shells)
    known = sure & ~_beside_jumps(weights, sure, shells, points, weights @ radii, target)
    known |= sure & ~np.isin(target.shells, target.shells[known])
    weights = _with_idle_bones(
        completed(weights, known, target, anatomy), anatomy, posed, radii, target
    )

    # A vertex in no face follows the nearest that is in one.
    rows, used = target.leader.copy(), np.flatnonzero(target.areas > 0)
    if (unused := target.areas[rows] == 0).any():
        rows[unused] = used[KDTree(target.vertices[used]).query(target.vertices[unused])[1]]
    return weights[rows], sure[rows]


def _enclosing(target: Skin, offsets: FloatArray, asked: BoolArray) -> BoolArray:
    """(n,), the vertices `asked` whose offsets end below them, as in a far thicker limb."""
    inward = -np.vecdot(offsets, target.normals) > FACING * norms(offsets)
    rows, found = np.flatnonzero(asked & inward & (target.areas > 0)), np.zeros_like(asked)
    lengths = target.tree.cast(target.vertices[rows] + 0.01 * offsets[rows], offsets[rows])
    found[rows] = np.isfinite(lengths) & (lengths > 1)
    return found


def _islands(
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
    is_speck = areas[patches] < 0.5 * whole
    return np.isin(patches, smaller) & ((shares[patches] < 0.8) & is_speck)


def _props(sure: BoolArray, target: Skin) -> BoolArray:
    """(n,), the shells, other than the best matched, that lie mostly away from the source."""
    shown = target.areas * np.where(np.isin(np.arange(len(sure)), target.outer), 1, 1e-6)
    matched, whole = total_by(target.shells, shown * sure), total_by(target.shells, shown)
    return ((matched < CLOTHING * whole) & (matched < matched.max()))[target.shells]


def _beside_jumps(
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
    return (nearest >= 0) & (
        norms(target.vertices - target.vertices[seeds[nearest]]) < left[seeds[nearest]]
    )


def _skipping(edges: IntArray, points: FloatArray, target: Skin) -> BoolArray:
    before, after = (norms(np.subtract(*each[edges.T])) for each in (points, target.vertices))
    return before > SKIP * after


def _with_idle_bones(
    weights: sparse.csr_array, anatomy: Anatomy, posed: FloatArray, radii: FloatArray, target: Skin
) -> sparse.csr_array:
    """A link of a chain that holds nothing takes a share of its kin's skin around it.

    A coarse mesh may have no vertex on a short bone, and a mitten has one finger for four.
    """
    idle = anatomy.deforming & (strongest(weights) < DEFORMING)
    in_chain = (anatomy.below @ anatomy.deforming.astype(int) > 1) | (
        anatomy.twins[anatomy.parents] != anatomy.parents
    )
    if not (idle := np.flatnonzero(idle & in_chain)).size:
        return weights
    used, bones, skins = (
        np.flatnonzero(target.areas > 0),
        dominant(weights),
        anatomy.weights.tocsc(),
    )
    claims = sparse.lil_array(weights.shape[::-1])
    for bone in idle:
        own, kin = skins[:, [bone]], used[anatomy.hops[bone, bones[used]] <= COUSINS]
        middle = np.average(
            posed[own.indices], 0, own.data**2 * anatomy.skin.areas[own.indices] + 1e-300
        )
        gaps = norms(target.vertices[kin] - middle) / radii[bone]
        if len(kin) and gaps.min() < 2 * MAPPED:
            shares = 1 - (gaps - gaps.min()) / UNMAPPED
            claims[bone, kin[shares > 0]] = shares[shares > 0]
    return normalized(weights + claims.T.tocsr())

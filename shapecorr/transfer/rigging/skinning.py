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
from shapecorr.geometry.triangles import area_vectors, corner_matrix, norms, unit_vectors
from shapecorr.transfer.rigging.anatomy import DEFORMING, Anatomy, dominant, strongest
from shapecorr.transfer.rigging.articulation import Pose
from shapecorr.transfer.rigging.doubts import beside_jumps, islands, props
from shapecorr.transfer.rigging.inpainting import completed, normalized, with_rows
from shapecorr.transfer.rigging.skin import Skin

# Lengths are in radii of the bone concerned.
MAPPED, UNMAPPED = 1.5, 0.75  # the widest gap to a place that the map gives, and to another
OVERRULES = 0.4  # the closest place must be this much closer than the map's
FACING = np.cos(np.radians(50))
COUSINS = 8  # bones between two that a map may confuse, such as two fingertips
HOLLOW = 1.5  # times the gap, the free way inward of a limb that encloses the source's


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
        shells = source.shells[corners[:, 0]]
        return Places(weights, shells, points, offsets, gaps, weights @ radii, facing)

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
    sure &= ~islands(weights, points, sure, target, anatomy)
    sure &= ~props(sure, target)
    if not sure.any():
        sure = trusted[target.leader] & (target.areas > 0)
    shells = np.where(takes, closest.shells, mapped.shells)
    known = sure & ~beside_jumps(weights, sure, shells, points, weights @ radii, target)
    known |= sure & ~np.isin(target.shells, target.shells[known])
    weights = completed(weights, known, target, anatomy)
    weights = _with_idle_bones(weights, anatomy, posed, radii, target)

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
    found[rows] = np.isfinite(lengths) & (lengths > HOLLOW)
    return found


def _with_idle_bones(
    weights: sparse.csr_array, anatomy: Anatomy, posed: FloatArray, radii: FloatArray, target: Skin
) -> sparse.csr_array:
    """A bone of the body that holds nothing takes a share of its kin's skin around it.

    A coarse mesh may have no vertex on a short bone, and a mitten has one finger for four. The
    bones of a cape, an eye or a sword stay idle.
    """
    holds, skins, parents = (
        strongest(weights) >= DEFORMING,
        anatomy.weights.tocsc(),
        anatomy.parents,
    )
    blends = skins.multiply(skins[:, parents]).sum(axis=0) > 0
    ends_a_limb = blends & holds[parents] & (anatomy.twins[parents] != parents)
    idle = anatomy.deforming & ~holds & (anatomy.digits | ends_a_limb | anatomy.below @ holds)
    used, bones = np.flatnonzero(target.areas > 0), dominant(weights)
    claims = sparse.lil_array(weights.shape[::-1])
    for bone in np.flatnonzero(idle):
        own, kin = skins[:, [bone]], used[anatomy.hops[bone, bones[used]] <= COUSINS]
        areas = own.data**2 * anatomy.skin.areas[own.indices] + 1e-300
        gaps = norms(target.vertices[kin] - np.average(posed[own.indices], 0, areas)) / radii[bone]
        if len(kin) and gaps.min() < 2 * MAPPED:
            shares = 1 - (gaps - gaps.min()) / UNMAPPED
            claims[bone, kin[shares > 0]] = shares[shares > 0]
    return normalized(weights + claims.T.tocsr())

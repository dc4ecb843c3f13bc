"""Fit a skeleton to another body: by the map, then by the surface itself, then as a skeleton."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.triangles import norms
from shapecorr.transfer.rigging.articulation import Articulation, PointPairs, Pose
from shapecorr.transfer.rigging.restarts import restarted
from shapecorr.transfer.rigging.skin import Skin
from shapecorr.transfer.rigging.surface_fit import SurfaceFit
from shapecorr.transfer.rigging.symmetry import Mirror, equalized

# Lengths are in radii of the bone concerned. A reach is the miss beyond which a pair hardly counts.
MAP_REACHES = 12, 6, 3, 2, 1.5
SURFACE_REACHES = 3, 3, 2, 2, 1.5, 1.5, 1, 1
LAST_REACHES = 2, 1.5, 1
MAP_PULL = 6.0
EXACT = 0.05  # where the bones follow the map this closely, it needs no help from the surface
WAYS_IN, ROUNDS = 24, 4


class Fitted(NamedTuple):
    pose: Pose
    overruled: BoolArray  # (j,), the bones on which the map was wrong


def by_the_map(model: Articulation, pairs: PointPairs, fixed: FloatArray) -> Pose:
    """`fixed` (j, 3) holds the places that are given, and NaN for the others."""
    pose = model.solve(model.start, [pairs], np.full_like(fixed, np.nan), stiffness=0.005)
    for reach in MAP_REACHES:
        pose = model.solve(pose, [model.robust(pose, pairs, reach, MAP_PULL)], fixed)
    return pose


def fitted(
    model: Articulation,
    pairs: PointPairs,
    target: Skin,
    weights: sparse.csr_array,
    fixed: FloatArray,
) -> Fitted:
    """`weights` (n, j) are the target's by the map alone."""
    mapped, surface = by_the_map(model, pairs, fixed), SurfaceFit(model, target, weights)
    misfits = (pairs.pulls * model.misses(mapped, pairs)) @ pairs.weights + 1e-4
    misfits /= pairs.pulls @ pairs.weights + 1e-4
    need = misfits**4 / (misfits**4 + EXACT**4)
    if need[model.anatomy.deforming].max(initial=0) < 1e-4:  # it is the same body
        return Fitted(mapped, np.zeros(len(fixed), bool))

    def settled(pose: Pose, reaches: tuple[float, ...], fixed: FloatArray) -> Pose:
        for reach in reaches:
            by_map = model.robust(pose, pairs, MAP_REACHES[-1], MAP_PULL / 2)
            pose = model.solve(pose, [*surface.pairs(pose, reach, need), by_map], fixed)
        return pose

    pose, overruled = restarted(surface, mapped, settled(mapped, SURFACE_REACHES, fixed), fixed)
    pairs, is_fixed = pairs.off(overruled), np.isfinite(fixed[:, 0])
    need = np.maximum(need, overruled)
    mirror = Mirror(surface, target, pose, is_fixed)
    movable = ~is_fixed & surface.present(pose)
    for _ in range(ROUNDS):
        pose = mirror(pose)
        joints = equalized(model.anatomy, pose.joints, is_fixed)
        pose = pose._replace(joints=_drawn_in(joints, movable, surface, target))
        if np.array_equal(pose.joints, joints):
            break
    bones = mirror(settled(pose, LAST_REACHES, pose.joints))
    return Fitted(bones._replace(joints=pose.joints), overruled)


def _drawn_in(joints: FloatArray, free: BoolArray, surface: SurfaceFit, target: Skin) -> FloatArray:
    """A joint outside goes as deep below the nearest skin as it lay, or to the limb's middle."""
    model, anatomy, joints = surface.model, surface.model.anatomy, joints.copy()
    strays = np.flatnonzero(anatomy.inside & free & ~target.holds(joints))
    depths = model.overall.scale * norms(anatomy.skin.closest(anatomy.joints) - anatomy.joints)
    ways_in = KDTree(surface.theirs.points).query(joints[strays], WAYS_IN)[1]
    for node, near in zip(strays, ways_in, strict=True):
        points, inward = surface.theirs.points[near], -surface.theirs.normals[near]
        chords = target.tree.cast(points + 1e-5 * target.size * inward, inward)
        depth = max(depths[node], model.radii[node] / 3)
        places = points + inward * np.minimum(chords / 2, depth)[:, None]
        gaps = np.where(target.holds(places), norms(places - joints[node]), np.inf)
        if np.isfinite(gaps.min()):
            joints[node] = places[gaps.argmin()]
    return joints

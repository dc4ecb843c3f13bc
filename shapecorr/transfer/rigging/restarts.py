"""Where the map has lost a limb's end or tangled a hand, start that part again without it."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.procrustes import nearest_rotations
from shapecorr.geometry.triangles import norms
from shapecorr.transfer.rigging.anatomy import Anatomy
from shapecorr.transfer.rigging.articulation import PointPairs, Pose
from shapecorr.transfer.rigging.surface_fit import SurfaceFit

REACHES = 4, 4, 3, 3, 2, 2, 1.5, 1.5, 1, 1  # in radii, for each step
CUT_SHORT = 0.2, 0.9  # of a limb's length, that which the target has; with less it is a stump
STUMP = 0.7  # and so it is with less than this of its twin's share
GOOD = 0.25  # in radii, a hand's mean miss that no new start would better
# The miss that a new start may have, over that so far. A limb that is too long crumples into the
# target's end, and that fits closely.
OF_A_HAND, OF_A_LIMB = 0.9, 1.4


def restarted(
    surface: SurfaceFit, mapped: Pose, pose: Pose, fixed: FloatArray
) -> tuple[Pose, BoolArray]:
    """The best of `pose` and the new starts, and (j,) the bones on which it overrules the map.

    `mapped` is the pose by the map alone.
    """
    anatomy, overruled = surface.model.anatomy, np.zeros(len(fixed), bool)
    covered = surface.covered(mapped)
    shares = {first: _share(anatomy, covered, first) for first in anatomy.limbs}
    for first, share in shares.items():
        if max(CUT_SHORT[0], STUMP * shares[anatomy.twins[first]]) < share < CUT_SHORT[1]:
            start = _shortened(anatomy, mapped, covered, first, share)
            # The surface cannot keep a knee from sliding back, so only the digits are left free.
            held = np.where(np.isnan(fixed) & ~anatomy.digits[:, None], start.joints, fixed)
            if better := _best(surface, pose, first, iter([start]), held, OF_A_LIMB, 0):
                pose, overruled = better, overruled | anatomy.below[first]
    for wrist in anatomy.hands:
        if better := _best(
            surface, pose, wrist, _untangled(surface, pose, wrist), fixed, OF_A_HAND, GOOD
        ):
            pose, overruled = better, overruled | anatomy.below[wrist]
    return pose, overruled


def _best(
    surface: SurfaceFit,
    pose: Pose,
    first: int,
    starts: Iterator[Pose],
    fixed: FloatArray,
    ratio: float,
    good: float,
) -> Pose | None:
    """With the bones from `first` down fitted anew from each start; None if `pose` stands."""
    anatomy, best = surface.model.anatomy, None
    bones = anatomy.below[first]
    part = surface.around(bones | (np.arange(len(bones)) == anatomy.parents[first]), pose)
    if part is None or (misfit := _misfit(part, pose)) < good:
        return None
    least, held = ratio * misfit, np.where(bones[:, None], fixed, pose.joints)
    for start in starts:
        start = pose.with_bones(bones, start)
        for reach in REACHES:
            step = part.model.solve(start, part.pairs(start, reach), held, stiffness=reach)
            start = start.with_bones(bones, step)
        if (misfit := _misfit(part, start)) < least:
            best, least = start, misfit
    return best


def _misfit(part: SurfaceFit, pose: Pose) -> float:
    misses, counts = part.misfits(pose)
    return misses.sum() / counts.sum()


def _span(anatomy: Anatomy, first: int) -> FloatArray:
    """From a limb's first joint to its farthest."""
    offsets = anatomy.joints[anatomy.below[first] & anatomy.deforming] - anatomy.joints[first]
    return offsets[norms(offsets).argmax()]


def _share(anatomy: Anatomy, covered: PointPairs, first: int) -> float:
    rows, span = covered.weights @ anatomy.below[first] > 0.5, _span(anatomy, first)
    if not (rows.any() and span.any()):
        return 0
    return min(
        np.quantile((covered.before[rows] - anatomy.joints[first]) @ span, 0.99) / (span @ span), 1
    )


def _shortened(
    anatomy: Anatomy, mapped: Pose, covered: PointPairs, first: int, share: float
) -> Pose:
    """The whole limb, pressed into the place of its upper part."""
    root, span = anatomy.joints[first], _span(anatomy, first)
    rows = np.flatnonzero(covered.weights @ anatomy.below[first] > 0.5)
    press = np.eye(3) - (1 - share) * np.outer(span, span) / (span @ span)
    pressed = root + (anatomy.joints - root) @ press
    weights = covered.weights[rows[KDTree(covered.before[rows]).query(pressed)[1]]]
    linear = (weights @ mapped.linear.reshape(-1, 9)).reshape(-1, 3, 3) @ press
    return _through(anatomy.joints, mapped(pressed, weights), linear)


def _untangled(surface: SurfaceFit, pose: Pose, wrist: int) -> Iterator[Pose]:
    """The source's hand, pointing where it now does: as it is, and curled as most digits are."""
    anatomy = surface.model.anatomy
    rows = np.flatnonzero(surface.weights @ anatomy.below[wrist] > 0.5)
    if len(rows) == 0:
        return
    before = surface.ours.points[rows].mean(axis=0) - anatomy.joints[wrist]
    after = pose(surface.ours.points[rows], surface.weights[rows]).mean(axis=0) - pose.joints[wrist]
    turns = nearest_rotations(pose.linear)
    turn = Rotation.align_vectors(after, turns[wrist] @ before)[0].as_matrix() @ turns[wrist]
    linear = norms(after) / norms(before) * turn
    joints = pose.joints[wrist] + (anatomy.joints - anatomy.joints[wrist]) @ linear.T
    yield _through(anatomy.joints, joints, np.tile(linear, (len(joints), 1, 1)))

    digits = np.flatnonzero(anatomy.below[wrist] & anatomy.digits)
    firsts = digits[anatomy.parents[digits] == wrist]
    thumb = anatomy.below[firsts[anatomy.lengths(anatomy.joints)[firsts].argmin()]]
    bends = Rotation.from_matrix(turns[anatomy.parents].mT @ turns).as_rotvec()
    linear, joints, depths = pose.linear.copy(), pose.joints.copy(), anatomy.hops[wrist, digits]
    for node, depth in zip(digits[~thumb[digits]], depths[~thumb[digits]], strict=True):
        parent, usual = anatomy.parents[node], np.median(bends[digits[depths == depth]], axis=0)
        joints[node] = joints[parent] + linear[parent] @ (
            anatomy.joints[node] - anatomy.joints[parent]
        )
        linear[node] = linear[parent] @ Rotation.from_rotvec(usual).as_matrix()
    yield _through(anatomy.joints, joints, linear)


def _through(before: FloatArray, after: FloatArray, linear: FloatArray) -> Pose:
    return Pose(linear, after - np.einsum("jik,jk->ji", linear, before), after)

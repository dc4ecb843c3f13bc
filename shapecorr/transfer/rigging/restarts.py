"""Where the map has lost a limb's end or tangled a hand, start that part again without it."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.procrustes import nearest_rotations
from shapecorr.geometry.triangles import norms
from shapecorr.transfer.rigging.articulation import PointPairs, Pose
from shapecorr.transfer.rigging.surface_fit import SurfaceFit

REACHES = 4, 4, 3, 3, 2, 2, 1.5, 1.5, 1, 1  # in radii, for each step
CUT_SHORT = 0.35, 0.88  # the share of a limb's length that the map reaches; with less it is lacking
STUMP = 0.7  # and so it is with less than this of its twin's share
GOOD = 0.25  # in radii, a mean miss that no new start would better
CLEARLY = 0.9  # of the miss so far, that of a new start on a hand
TWISTS = np.radians([0, 180])


def restarted(
    surface: SurfaceFit, mapped: Pose, pose: Pose, pairs: PointPairs, fixed: FloatArray
) -> tuple[Pose, BoolArray]:
    """The best of `pose` and the new starts, and (j,) the bones on which it overrules the map."""
    anatomy, overruled = surface.model.anatomy, np.zeros(len(fixed), bool)
    for first in *anatomy.limbs, *anatomy.hands:
        bones, is_hand = anatomy.below[first], first in anatomy.hands
        if is_hand:
            starts = _twisted(surface, pose, first)
        else:
            starts = _shortened(surface, mapped, pairs, first)
        with_parent = bones | (np.arange(len(bones)) == anatomy.parents[first])
        if not (tried := list(starts)) or not (part := surface.around(with_parent, pose)):
            continue
        held = np.where(bones[:, None], fixed, pose.joints)
        least = _misfit(part, pose) * (CLEARLY if is_hand else 1)
        for start in tried:
            if is_hand and least < CLEARLY * GOOD:
                break
            start = pose.with_bones(bones, start)
            for reach in REACHES:
                step = part.model.solve(start, part.pairs(start, reach), held, stiffness=reach)
                start = start.with_bones(bones, step)
            misfit = _misfit(part, start)
            if misfit < least:
                pose, least, overruled = start, misfit, overruled | bones
    return pose, overruled


def _misfit(part: SurfaceFit, pose: Pose) -> float:
    misses, counts = part.misfits(pose)
    return misses.sum() / counts.sum()


def _shortened(surface: SurfaceFit, mapped: Pose, pairs: PointPairs, first: int) -> Iterator[Pose]:
    """The whole limb, pressed into the length that the map gave to its upper part."""
    anatomy = surface.model.anatomy
    root, rows = anatomy.joints[first], _pairs_on(pairs, anatomy.below[first])
    end, share = _reach(surface, pairs, first)
    if (
        CUT_SHORT[0] < share < CUT_SHORT[1]
        and share > STUMP * _reach(surface, pairs, anatomy.twins[first])[1]
    ):
        press = np.eye(3) - (1 - share) * np.outer(end, end) / (end @ end)
        pressed = root + (anatomy.joints - root) @ press
        weights = pairs.weights[rows[KDTree(pairs.before[rows]).query(pressed)[1]]]
        linear = (weights @ mapped.linear.reshape(-1, 9)).reshape(-1, 3, 3) @ press
        yield _through(anatomy.joints, mapped(pressed, weights), linear)


def _reach(surface: SurfaceFit, pairs: PointPairs, first: int) -> tuple[FloatArray, float]:
    """From a limb's first joint to its end, and the share of that which the map covers."""
    anatomy = surface.model.anatomy
    bones, root = anatomy.below[first], anatomy.joints[first]
    skin, rows = surface.ours.points[surface.weights @ bones > 0.5] - root, _pairs_on(pairs, bones)
    if len(skin) == 0 or len(rows) == 0:
        return np.zeros(3), 0
    end = skin[norms(skin).argmax()]
    return end, np.quantile((pairs.before[rows] - root) @ end, 0.98) / (end @ end)


def _pairs_on(pairs: PointPairs, bones: BoolArray) -> IntArray:
    return np.flatnonzero((pairs.weights @ bones > 0.5) & (pairs.pulls > 0))


def _twisted(surface: SurfaceFit, pose: Pose, wrist: int) -> Iterator[Pose]:
    """The hand as it is on the source, pointing where it now does, and turned about that line."""
    anatomy = surface.model.anatomy
    rows = np.flatnonzero(surface.weights @ anatomy.below[wrist] > 0.5)
    if len(rows) == 0:
        return
    before = surface.ours.points[rows].mean(axis=0) - anatomy.joints[wrist]
    after = pose(surface.ours.points[rows], surface.weights[rows]).mean(axis=0) - pose.joints[wrist]
    turn = nearest_rotations(pose.linear[wrist])
    turn = Rotation.align_vectors(after, turn @ before)[0].as_matrix() @ turn
    for twist in Rotation.from_rotvec(np.outer(TWISTS, after / norms(after))).as_matrix():
        linear = norms(after) / norms(before) * twist @ turn
        joints = pose.joints[wrist] + (anatomy.joints - anatomy.joints[wrist]) @ linear.T
        yield _through(anatomy.joints, joints, np.tile(linear, (len(joints), 1, 1)))


def _through(before: FloatArray, after: FloatArray, linear: FloatArray) -> Pose:
    return Pose(linear, after - np.einsum("jik,jk->ji", linear, before), after)

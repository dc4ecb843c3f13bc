"""Which body of one file is which of the other, by their shapes, sizes and arrangement.

Every body is laid rigidly on every other. Each good pose is then taken in turn for the motion of
the whole file, and the bodies are assigned by how well they fit and how near to it they move.
"""

from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.poses import Poses
from shapecorr.geometry.triangles import norms
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.starts.pose_search import from_poses

# The 48 ways to lay three axes on three others.
AXES = np.array(
    [
        order * s
        for order in permutations(np.eye(3))
        for s in np.array([*product((1, -1), repeat=3)])
    ]
)
MOST_TRIED = 200  # poses
SCALE_WIDTH = 0.25  # in logarithms
SWING = 0.3  # how far a body moves on its own, over its distance from the one that is held
MIRROR_MARGIN, TIED = 0.05, 0.01  # in the mean gain of a pair, which is at most one


class Pairing(NamedTuple):
    ours: IntArray  # (p,), bodies of the source
    theirs: IntArray  # (p,)
    pose: Poses  # one, which takes the source's file near to the target's, and may reflect
    tied: BoolArray  # (p,), the pairs that another pairing, about as good, does not have


class _Fits(NamedTuple):
    """Poses of one body on another, in the files' frames."""

    poses: Poses
    scores: FloatArray  # (r,)
    ours: IntArray  # (r,)
    theirs: IntArray  # (r,)


def pair_bodies(
    ours: list[Prepared], theirs: list[Prepared], votes: FloatArray, mirror: str
) -> Pairing:
    """Each body of the file that has fewer gets a twin. `votes` (k, l) overrule the shapes."""
    fits = _all_fits(ours, theirs)
    centers = np.array([each.cleaned.origin for each in ours])[fits.ours]
    sizes = np.array([each.cleaned.scale for each in ours])[fits.ours]
    landings = np.einsum("r,rij,rj->ri", fits.poses.scales, fits.poses.rotations, centers)
    landings += fits.poses.shifts
    reflect = fits.poses.reflect
    allowed = np.flatnonzero((reflect == (mirror == "yes")) | (mirror == "auto"))
    merits = fits.scores + votes[fits.ours, fits.theirs]

    totals, pairings = [], []
    for held in allowed[np.argsort(-merits[allowed])[:MOST_TRIED]]:
        pose = fits.poses.take([held])
        levers = pose.scales * (norms(centers - centers[held]) + SWING * sizes)
        in_place = _near(norms(pose(centers)[0] - landings) / (SWING * levers))
        cosines = (np.einsum("rij,ij->r", fits.poses.rotations, pose.rotations[0]) - 1) / 2
        in_scale = _near(np.log(fits.poses.scales / pose.scales) / SCALE_WIDTH)
        # Bodies may be laid out in any way, so their places and turns only count for so much.
        each = fits.scores * in_scale * (1 + in_place) / 2 * (3 + cosines) / 4
        gains = np.zeros_like(votes)
        np.maximum.at(gains, (fits.ours, fits.theirs), each * (reflect == reflect[held]))
        here, there = linear_sum_assignment(gains := gains + votes, maximize=True)
        totals.append(gains[here, there].mean() - MIRROR_MARGIN * reflect[held])
        pairings.append(Pairing(here, there, pose, np.zeros(len(here), bool)))

    best = pairings[int(np.argmax(totals))]
    for total, rival in zip(totals, pairings, strict=True):
        if total > max(totals) - TIED:
            own, other = (each.ours * len(theirs) + each.theirs for each in (best, rival))
            best.tied[~np.isin(own, other)] = True
    return best


def _all_fits(ours: list[Prepared], theirs: list[Prepared]) -> _Fits:
    """By ICP, from every way of laying the principal axes of one on those of the other."""
    poses, scores, pairs = [], [], []
    for (i, source), (j, target) in product(enumerate(ours), enumerate(theirs)):
        turns = _principal_axes(target) @ AXES @ _principal_axes(source).T
        starts = Poses(turns, np.ones(len(turns)), np.zeros((len(turns), 3)))
        fits = from_poses(source, target, starts, None)
        poses.append(_outward(source).inverse().then(fits.poses).then(_outward(target)))
        scores.append(fits.scores)
        pairs += [(i, j)] * len(fits.scores)
    return _Fits(Poses.joined(poses), np.concatenate(scores), *np.transpose(pairs))


def _principal_axes(body: Prepared) -> FloatArray:
    return np.linalg.eigh(np.cov(body.points.T))[1]


def _outward(body: Prepared) -> Poses:
    return Poses(np.eye(3)[None], np.array([body.cleaned.scale]), body.cleaned.origin[None])


def _near(misses: FloatArray) -> FloatArray:
    return 1 / (1 + misses**2)

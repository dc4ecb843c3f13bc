"""The start from the pose that the files have, for users who have not said that they share it."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr.geometry.poses import Poses, agreement
from shapecorr.matching.prepared import COARSE, Prepared
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.matching.starts.pose_search import from_poses
from shapecorr.matching.starts.rigid import warped

TURNS, WIDTH = 300, 0.06
WORTH_TRYING = 0.1  # the share of random turns that may fit as well


def shared_frame(source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
    """Only a close fit is proposed: a poor map must not get the frames' credit by its making."""
    centered = Poses.identity()
    as_they_lie = centered._replace(
        scales=np.array([source.cleaned.scale / target.cleaned.scale]),
        shifts=target.inward(source.cleaned.origin[None]),
    )
    for pose in as_they_lie, centered:
        if _chance(source, target, pose) < WORTH_TRYING:
            proposal = warped(source, target, from_poses(source, target, pose, hints.pins), hints)
            if proposal.evidence["misfit"] < 0:
                yield proposal
                return


def _chance(source: Prepared, target: Prepared, pose: Poses) -> float:
    """A permutation test: how often the source fits as well after a turn about its centre."""
    turns = np.concatenate([pose.rotations, Rotation.random(TURNS, rng=0).as_matrix()])
    poses = pose.take([0] * len(turns))._replace(rotations=turns)
    shares = agreement(
        source.grid.oriented[:COARSE], poses, target.grid, np.full(len(turns), WIDTH)
    )
    return float(np.mean(shares >= shares[0]))

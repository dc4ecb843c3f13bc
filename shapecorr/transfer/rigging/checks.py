"""What an artist would find wrong with a carried rig, unless the source has it too."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.formats.scenes.rig import Rig, Skeleton
from shapecorr.geometry.triangles import total_by
from shapecorr.record import Record
from shapecorr.shape import Shape
from shapecorr.transfer.distortion import DistortionCheck
from shapecorr.transfer.rigging.anatomy import DEFORMING, dominant, strongest
from shapecorr.transfer.rigging.carrying import Carried
from shapecorr.transfer.rigging.own_skeleton import OwnSkeleton
from shapecorr.transfer.rigging.playing import at_time, duration, skinned

UNEQUAL = 1.05  # the ratio of two bones' lengths that shows
PHASES = 0.5, 0.25, 0.75, 1.0  # of each clip, as many as `BUDGET` allows
BUDGET, FEWEST_FRAMES = 1_500_000, 8  # triangles in all frames together
NOTICED = 0.1  # of a joint's skin, more than on the source
LEAST_AREA = 2e-4  # of the whole: about a fingertip


class DistortedJoint(Record):
    joint: str
    animation: str
    time: float  # in seconds
    share: float  # of the joint's skin


class RigFaults(Record):
    """Each is empty for a sound rig."""

    outside: list[str]
    unweighted: list[str]
    unequal: list[list[str]]  # pairs of joints, whose bones differ in length
    distorted: list[DistortedJoint]


class Moment(NamedTuple):
    clip: int
    time: float
    shares: FloatArray  # (j,), of each joint's skin, that which is stretched or folded
    areas: FloatArray  # (j,), the same as shares of the whole


class Player:
    def __init__(self, rig: Rig, shape: Shape) -> None:
        self.rig, self.shape, self.check = rig, shape, DistortionCheck(shape)
        self.bones = dominant(rig.weights)[shape.faces[:, 0]]  # (m,)

    def frame(self, clip: int, time: float) -> tuple[Skeleton, FloatArray, BoolArray]:
        """The skeleton, the vertices (n, 3), and the distorted triangles (m,)."""
        skeleton = at_time(self.rig.skeleton, self.rig.clips[clip], time)
        vertices = skinned(self.shape.vertices, self.rig, skeleton)
        return skeleton, vertices, self.check(vertices).either

    def moment(self, clip: int, time: float) -> Moment:
        count, areas = len(self.rig.skeleton.names), self.check.areas
        distorted = total_by(self.bones, areas * self.frame(clip, time)[2], count)
        shares = distorted / total_by(self.bones, areas, count).clip(1e-300)
        return Moment(clip, time, shares, distorted / areas.sum())

    def moments(self) -> list[Moment]:
        clips = [(k, duration(each)) for k, each in enumerate(self.rig.clips) if each.nodes]
        times = [(clip, phase * length) for phase in PHASES for clip, length in clips]
        count = max(FEWEST_FRAMES, BUDGET // len(self.shape.faces))
        return [self.moment(*each) for each in times[:count]]


class Review(NamedTuple):
    player: Player
    moments: list[Moment]
    faults: RigFaults


def review_of_rig(carried: Carried, source: Rig) -> Review:
    anatomy, player = carried.anatomy, Player(carried.rig, carried.skin.shape)
    names, joints = np.array(anatomy.names), carried.rig.skeleton.placements[1:, :3, 3]
    lengths, moments = anatomy.lengths(joints)[anatomy.equal_bones], player.moments()
    unequal = anatomy.equal_bones[lengths.max(axis=1) > UNEQUAL * lengths.min(axis=1)]
    faults = RigFaults(
        outside=names[anatomy.inside & ~carried.skin.holds(joints)].tolist(),
        unweighted=names[anatomy.deforming & _idle(carried.rig)[1:]].tolist(),
        unequal=names[unequal].tolist(),
        distorted=distorted_joints(carried.rig, moments, Player(source, anatomy.skin.shape)),
    )
    return Review(player, moments, faults)


def review_of_weights(rig: Rig, own: OwnSkeleton, carried: Carried) -> Review:
    """The joints of `rig` are where the user put them, so only its weights can be at fault."""
    shape, expected = carried.skin.shape, strongest(own.rig.weights) >= DEFORMING
    expected[own.counterparts[carried.anatomy.deforming & (own.counterparts >= 0)]] = True
    moments = (player := Player(rig, shape)).moments()
    faults = RigFaults(
        outside=[],
        unweighted=np.compress(expected & _idle(rig), rig.skeleton.names).tolist(),
        unequal=[],
        distorted=distorted_joints(rig, moments, Player(own.rig, shape)),
    )
    return Review(player, moments, faults)


def clip_name(rig: Rig, clip: int) -> str:
    return rig.clips[clip].name or f"animation {clip}"


def _idle(rig: Rig) -> BoolArray:
    return strongest(rig.weights) < DEFORMING / 4


def distorted_joints(rig: Rig, moments: list[Moment], before: Player) -> list[DistortedJoint]:
    """Each joint at its worst moment, the largest area first.

    `before` plays the same clips as they were meant. Its joints are the last of the rig's.
    """
    worst: dict[int, Moment] = {}
    for moment in moments:
        excess = moment.shares * (moment.areas > LEAST_AREA)
        if excess.max() > NOTICED:
            former = before.moment(moment.clip, moment.time).shares
            excess[-len(former) :] -= former
        for joint in np.flatnonzero(excess > NOTICED).tolist():
            if moment.areas[joint] >= worst.get(joint, moment).areas[joint]:
                worst[joint] = moment
    return [
        DistortedJoint(
            joint=rig.skeleton.names[joint],
            animation=clip_name(rig, moment.clip),
            time=round(moment.time, 3),
            share=round(float(moment.shares[joint]), 3),
        )
        for joint, moment in sorted(worst.items(), key=lambda each: -each[1].areas[each[0]])
    ]

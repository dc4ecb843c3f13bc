"""From anatomical angles, in degrees, to the rotations of a figure's bones.

With all angles zero the body stands to attention: limbs straight down, palms to the thighs.
"""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import unit
from tools.bodies.skeleton import FORWARD, LEFT, MIRROR, UP, Figure, rotation

# How the spine and the neck share out a bend. The lower back and the head's joint take most.
SPINE = {"spine05": 0.15, "spine04": 0.25, "spine03": 0.25, "spine02": 0.2, "spine01": 0.15}
NECK = {"neck01": 0.25, "neck02": 0.2, "neck03": 0.2, "head": 0.35}
# From anny's relaxed hand to a tight fist, knuckle first.
FINGER_CURL, THUMB_CURL = (75, 92, 60), (22, 40, 55)
# Towards the thumb, from index to little finger, in a fully spread hand.
FINGER_SPREAD = (12, 2, -8, -20)


class Pose(NamedTuple):
    """Limbs have one row a side, left first; equal rows are mirror images."""

    trunk: FloatArray  # (6,) forward bend, twist and lean of the spine, then of the neck
    legs: FloatArray  # (2, 5) thigh out, forward and turned out; knee; toes down
    arms: FloatArray  # (2, 7) arm out, forward and turned out; elbow; palm back; wrist in, sideways
    hands: FloatArray  # (2, 6) curl of each digit from the thumb on, and spread: about 0 to 1


def bone_rotations(figure: Figure, pose: Pose) -> FloatArray:
    """(b, 3, 3), in the world."""
    turns = {bone: rotation(share * pose.trunk[:3]) for bone, share in SPINE.items()}
    turns |= {bone: rotation(share * pose.trunk[3:]) for bone, share in NECK.items()}
    left, right = (
        _leg(figure, leg) | _arm(figure, arm) | _hand(figure, hand)
        for leg, arm, hand in zip(pose.legs, pose.arms, pose.hands, strict=True)
    )
    turns |= {f"{bone}.L": turn for bone, turn in left.items()}
    turns |= {f"{bone}.R": MIRROR @ turn @ MIRROR for bone, turn in right.items()}
    return figure.chain(turns)


def _leg(figure: Figure, angles: FloatArray) -> dict[str, FloatArray]:
    out, forward, twist, knee, ankle = angles
    axis = figure.direction("upperleg01", "foot")
    upright = rotation(-FORWARD * np.degrees(np.arcsin(axis[0])))
    hip = rotation([-forward, 0, out]) @ rotation(UP * twist) @ upright
    upper, lower = _share_twist(hip, figure.direction("upperleg01", "lowerleg01"))
    return {
        "upperleg01": upper,
        "upperleg02": lower,
        "lowerleg01": rotation(knee * upright[0]),
        "foot": rotation(ankle * LEFT),
    }


def _arm(figure: Figure, angles: FloatArray) -> dict[str, FloatArray]:
    out, forward, twist, elbow, pronation, flexion, deviation = angles
    humerus = figure.direction("upperarm01", "lowerarm01")
    forearm = figure.direction("lowerarm01", "wrist")
    hinge, palm = unit(_cross(humerus, forearm)), _palm(figure)
    hanging = -np.array([hinge, humerus, _cross(humerus, hinge)])
    # An arm turns outward as it rises to the side, and the shoulder blade takes a part of the lift.
    shoulder = rotation([-forward, 0, out]) @ rotation(UP * (twist + out / 2)) @ hanging
    girdle = rotation([0, -0.05 * forward, 0.14 * (np.hypot(out, forward) - 40)])
    upper, lower = _share_twist(girdle.T @ girdle.T @ shoulder, humerus)
    wrist = rotation(flexion * unit(_cross(forearm, palm)) + deviation * palm)
    return {
        "clavicle": girdle,
        "shoulder01": girdle,
        "upperarm01": upper,
        "upperarm02": lower,
        "lowerarm01": rotation(hinge * (elbow - np.degrees(np.arccos(humerus @ forearm)))),
        "lowerarm02": rotation(0.6 * pronation * forearm),
        "wrist": rotation(0.4 * pronation * forearm) @ wrist,
    }


def _hand(figure: Figure, amounts: FloatArray) -> dict[str, FloatArray]:
    thumb, *curls, spread = amounts
    palm, turns = _palm(figure), {}
    for finger, curl, fan in zip(range(2, 6), curls, FINGER_SPREAD, strict=True):
        hinge = unit(_cross(figure.direction(f"finger{finger}-1", f"finger{finger}-2"), palm))
        for joint, angle in enumerate(FINGER_CURL, 1):
            turns[f"finger{finger}-{joint}"] = rotation(curl * angle * hinge)
        turns[f"finger{finger}-1"] @= rotation(spread * fan * palm)
    # The thumb closes across the palm, where it comes to lie over the curled fingers.
    across = figure.direction("finger1-2", "finger4-2") + 0.3 * palm
    hinge = unit(_cross(figure.direction("finger1-2", "finger1-3"), across))
    for joint, angle in enumerate(THUMB_CURL, 1):
        turns[f"finger1-{joint}"] = rotation(thumb * angle * hinge)
    return turns


def _palm(figure: Figure) -> FloatArray:
    """The direction that the left palm faces."""
    across = figure.direction("finger2-1", "finger5-1")
    return unit(_cross(across, figure.direction("wrist", "finger3-1")))


def _share_twist(turn: FloatArray, axis: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Factor a rotation so that a limb's second bone takes half of the twist about its axis."""
    sine = axis @ (turn - turn.T)[[2, 0, 1], [1, 2, 0]]
    half = rotation(axis * np.degrees(np.arctan2(sine, np.trace(turn) - axis @ turn @ axis)) / 2)
    return turn @ half.T, half


def _cross(first: FloatArray, second: FloatArray) -> FloatArray:
    """Much faster than np.cross on a single pair."""
    (a, b, c), (x, y, z) = first, second
    return np.array([b * z - c * y, c * x - a * z, a * y - b * x])

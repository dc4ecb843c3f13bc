"""Random poses that a person could hold. `Pose` says what each angle means."""

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.bodies.contact import Contact
from tools.bodies.joints import Pose, bone_rotations
from tools.bodies.skeleton import Figure

# A share of the draws, and the range of each angle.
Repertoire = dict[str, tuple[float, list[tuple[float, float]]]]

# fmt: off
STANCES: Repertoire = {
    #                        out        forward     turned out  knee        toes down
    "standing":     (0.38, [(-2, 10),  (-6, 12),   (-8, 22),   (0, 14),    (-6, 6)]),
    "together":     (0.10, [(-9, 1),   (-8, 12),   (-5, 20),   (0, 12),    (-6, 6)]),
    "striding":     (0.19, [(-8, 14),  (-30, 50),  (-12, 22),  (0, 70),    (-18, 30)]),
    "astride":      (0.07, [(12, 42),  (-10, 40),  (-10, 35),  (0, 60),    (-18, 20)]),
    "kicking":      (0.06, [(-5, 60),  (-30, 100), (-20, 40),  (0, 130),   (-15, 45)]),
    "crouching":    (0.07, [(2, 38),   (60, 115),  (-5, 25),   (80, 145),  (-32, -10)]),
    "sitting":      (0.06, [(-8, 28),  (70, 100),  (-12, 25),  (55, 110),  (-12, 22)]),
    "kneeling":     (0.04, [(0, 18),   (0, 75),    (-8, 12),   (90, 150),  (0, 55)]),
    "folded":       (0.02, [(0, 25),   (55, 95),   (-8, 22),   (0, 35),    (-10, 30)]),
    "cross-legged": (0.01, [(32, 50),  (70, 95),   (50, 75),   (105, 140), (5, 35)]),
}
GESTURES: Repertoire = {
    #                        out        forward     turned out  elbow
    "hanging":      (0.20, [(-3, 14),  (-12, 15),  (-35, 10),  (3, 35)]),
    "apart":        (0.17, [(18, 60),  (-15, 28),  (-45, 5),   (0, 55)]),
    "level":        (0.09, [(72, 100), (-12, 22),  (-55, 10),  (0, 25)]),
    "free":         (0.17, [(0, 115),  (-30, 100), (-55, 35),  (0, 135)]),
    "swinging":     (0.06, [(2, 28),   (-50, 45),  (-35, 20),  (20, 125)]),
    "reaching":     (0.07, [(-22, 30), (45, 125),  (-45, 10),  (0, 70)]),
    "overhead":     (0.08, [(95, 135), (55, 105),  (-55, -10), (0, 60)]),
    "to the head":  (0.04, [(65, 105), (55, 100),  (-50, -10), (105, 145)]),
    "crossed":      (0.04, [(-8, 14),  (22, 58),   (-88, -65), (85, 125)]),
    "clasped":      (0.03, [(-8, 8),   (10, 30),   (-75, -45), (35, 80)]),
    "akimbo":       (0.03, [(32, 48),  (-30, -15), (-105, -85), (85, 115)]),
    "behind":       (0.02, [(5, 20),   (-42, -28), (-105, -80), (45, 95)]),
}
GRIPS: Repertoire = {
    #                        curl         spread
    "flat":         (0.15, [(-0.2, 0),   (-0.9, 0)]),
    "spread":       (0.15, [(-0.25, 0),  (0, 1)]),
    "relaxed":      (0.30, [(0, 0.3),    (-0.6, 0.3)]),
    "holding":      (0.15, [(0.3, 0.75), (-0.6, 0.1)]),
    "fist":         (0.25, [(0.85, 1.05), (-0.6, -0.3)]),
}
SPINES: Repertoire = {
    #                        forward    twist      lean       nod        turn       tilt
    "upright":      (0.50, [(-6, 10),  (-10, 10), (-6, 6),   (-12, 15), (-25, 25), (-8, 8)]),
    "turning":      (0.35, [(-22, 35), (-45, 45), (-25, 25), (-30, 35), (-65, 65), (-22, 22)]),
    "bending":      (0.15, [(25, 75),  (-25, 25), (-20, 20), (-40, 25), (-40, 40), (-15, 15)]),
}
# fmt: on
WRIST_LOW, WRIST_HIGH = np.array([-75, -55, -25]), np.array([85, 60, 20])
SAME_GESTURE_SHARE, SYMMETRIC_SHARE, POINTING_SHARE = 0.6, 0.2, 0.15

# Limbs clear of everything, and fingers of each other.
SPREAD_EAGLE = Pose(
    trunk=np.zeros(6),
    legs=np.tile([17.0, 0, 0, 5, 0], (2, 1)),
    arms=np.tile([70.0, 10, -30, 25, 0, 0, 0], (2, 1)),
    hands=np.tile([-0.2] * 5 + [0.8], (2, 1)),
)
# A blocked limb retreats by this share a step, 2 to 4 degrees, so that it ends up touching.
RETREAT, RETREAT_STEPS = 0.04, 14


def random_pose(
    figure: Figure,
    random: Generator,
    stances: Repertoire = STANCES,
    gestures: Repertoire = GESTURES,
) -> FloatArray:
    """(b, 3, 3) bone rotations under which limbs may touch, but not pass through each other."""
    contact = Contact(figure, random)
    # The stance outlives failed attempts, which would otherwise thin out the low ones.
    stance = _choose(stances, random)
    while True:
        for _ in range(4):
            rotations = settle(figure, _draw(stance, gestures, random), contact)
            if rotations is not None:
                return rotations
        stance = _choose(stances, random)


def sunken_pose(
    figure: Figure, random: Generator, stances: Repertoire, gestures: Repertoire
) -> FloatArray:
    """Like `random_pose`, but limbs may sink into the trunk and into each other."""
    return bone_rotations(figure, _draw(_choose(stances, random), gestures, random))


def settle(figure: Figure, pose: Pose, contact: Contact) -> FloatArray | None:
    """Bone rotations with blocked limbs drawn back until they are free; None if they stay so."""
    for step in range(RETREAT_STEPS):
        rotations = bone_rotations(figure, pose)
        legs, arms = contact.blocked(rotations)
        if not (legs.any() or arms.any()):
            return rotations
        share = RETREAT * (1 + step / 8)
        pose = pose._replace(
            legs=pose.legs + share * legs[:, None] * (SPREAD_EAGLE.legs - pose.legs),
            arms=pose.arms + share * arms[:, None] * (SPREAD_EAGLE.arms - pose.arms),
        )
    return None


def _draw(stance: FloatArray, repertoire: Repertoire, random: Generator) -> Pose:
    gestures, grips = ([_choose(table, random) for _ in "LR"] for table in (repertoire, GRIPS))
    if random.random() < SAME_GESTURE_SHARE:
        gestures[1], grips[1] = gestures[0], grips[0]
    wrists = random.triangular(WRIST_LOW, 0, WRIST_HIGH, (2, 3))
    arms = np.hstack([[random.uniform(*gesture) for gesture in gestures], wrists])
    legs = random.uniform(stance[0], stance[1], (2, 5))
    hands = np.array([_fingers(grip, random) for grip in grips])
    if random.random() < SYMMETRIC_SHARE:
        arms[1], legs[1], hands[1] = arms[0], legs[0], hands[0]
    lowest, highest = _choose(SPINES, random)
    return Pose(random.uniform(lowest, highest, len(lowest)), legs, arms, hands)


def _fingers(grip: FloatArray, random: Generator) -> FloatArray:
    curl, spread = random.uniform(grip[0], grip[1], 2)
    curls = curl + random.normal(0, 0.04, 5)
    if random.random() < POINTING_SHARE:
        curls[random.random(5) < 0.4] = 0
    return np.append(curls, spread)


def _choose(repertoire: Repertoire, random: Generator) -> FloatArray:
    """(2, k): the lowest and the highest angles of one entry."""
    shares, ranges = zip(*repertoire.values(), strict=True)
    return np.transpose(ranges[random.choice(len(shares), p=shares)])

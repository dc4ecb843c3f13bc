"""Four-legged animals, between and around real species."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.families.anatomy import add_head, add_tail
from tools.families.armature import Armature, Freedom, pitched, toward
from tools.families.family import Family
from tools.families.jointed import Style, jointed_family
from tools.families.posing import free_angles
from tools.families.traits import Traits


class Build(NamedTuple):
    """In hundredths of the distance from hip to shoulder, unless a comment says otherwise."""

    chest: float  # half its depth
    width: float  # of the chest's depth
    waist: float  # of the chest's depth
    fore: float  # the legs' lengths
    hind: float
    shank: float  # radius of the lower leg
    cannon: float  # the lower leg's share of the length
    crouch: float  # how much the hind leg zigzags, in degrees
    paw: float  # length
    sprawl: float  # the slope of the upper legs
    neck: float  # length
    throat: float  # radius of the neck
    carriage: float  # elevation of the neck, in degrees
    skull: float  # radius
    muzzle: float  # length, of the skull's radius
    nose: float  # radius, of the skull's
    droop: float  # of the head, in degrees
    ear: float  # length, of the skull's radius
    lobe: float  # half the ear's width, of the skull's radius
    tail: float  # length
    dock: float  # radius of the tail


SPECIES = """
#       chest        fore      cannon      sprawl    carriage        nose        lobe
#           width        hind      crouch        neck       skull       droop        tail
#               waist       shank         paw      throat      muzzle         ear        dock
cat        21  76  92  82  90 4.4  24  32   9   4  26  13  32  14  65  45  12  75  40  95 3.8
lion       26  74  80  86  90   6  23  28  11   4  32  18  24  17  95  55  18  45  30  92 3.2
cheetah    23  62  58  94 100 3.8  26  30   8   4  32  11  26  12  75  50  12  45  32  88 3.6
dog        26  70  70  92  96 4.6  24  30   9   4  36  14  45  15 135  42  14  95  38  60 3.8
wolf       26  68  76  98 100 4.6  25  29  10   4  36  17  25  16 140  36  16  80  34  68 6.5
fox        21  72  80  78  84 3.4  26  33   8   4  28  13  30  14 135  26  14 110  42  92   8
hound      22  82  80  52  54 4.8  22  28   9   6  30  13  45  13 145  42  16 110  48  50   3
horse      30  78  90 118 120   4  32  21   5   3  64  13  48  13 235  56  52  90  25  72 5.5
zebra      32  82  94 104 108 4.4  30  21   5   3  52  15  40  14 205  56  50  95  30  58 3.2
cow        34  80  98  92  96 4.8  27  19   6   3  38  19  14  15 170  62  42  90  34  72 2.4
bison      40  70  76  98  92 5.2  26  20   6   3  32  24   2  18 130  58  50  50  25  42 2.4
deer       25  72  86 110 120 2.9  34  27   5   3  52   9  56  11 175  40  24 135  42  18   4
sheep      32  88  98  84  88 3.6  29  22   5   3  36  16  38  14 135  48  35  85  28  22 4.5
camel      34  74  84 148 148 4.4  31  16   8   3  88  11  35  12 180  55   8  45  22  48 2.8
giraffe    33  72  84 185 168 4.2  36  15   6   3 150   9  60  12 215  42  28  95  30  70 2.4
hippo      37  96 104  62  62   9  19  12   7   4  28  27   4  22 150  84  18  28  14  22 3.6
rhino      36  88  98  78  78   8  22  15   7   4  32  23   2  19 160  60  32  75  24  40 2.4
pig        32  86 100  60  64 4.8  22  22   6   4  22  24   4  19 125  38  22  70  38  22 2.2
bear       34  84 100  86  86 8.6  14  16  15   5  32  21  10  19 105  40  20  38  26  10 4.6
elephant   44  86 100 122 118  11  20   9   6   3  26  28  22  27  80  48  48  95  80  66 2.6
rabbit     29  86 104  58  78 4.2  20  48  19   8  22  17  42  19  80  48  24 200  36  14   7
weasel     15  92 100  40  44 3.6  20  34   8  15  28  11  28  11  90  42  10  40  34  66 4.6
lizard     14 135 100  44  52 3.6  16  30  13 150  26  10  12  11 150  50   2  10  15 150   9
"""
BUILDS = np.log(np.loadtxt(SPECIES.splitlines(), usecols=range(1, 1 + len(Build._fields))))
# fmt: off
# The bends of a hind and a fore leg from the top down, positive to the back, and of the spine.
STANCES = {
    #             share   hip  knee  hock  paw    shoulder elbow wrist paw   spine  neck
    "standing":   (0.24, (  0,   0,    0,   0),  (  0,    0,    0,   0),    0,    0),
    "striding":   (0.22, (  0,   8,   -8,   5),  (  0,   -8,   15,  10),    0,    0),
    "grazing":    (0.06, (  0,   0,    0,   0),  ( -5,    0,    0,   0),    4,   26),
    "leaping":    (0.09, ( 50, -15,   25,  45),  (-60,  -20,   15,  20),   -4,    3),
    "gathered":   (0.08, (-35,  15,  -25,  20),  ( 20,  -15,   65,  30),   11,   -5),
    "rearing":    (0.08, ( 30,  25,  -25,   5),  (-35,  -55,  105,  30),   -3,    8),
    "sitting":    (0.08, (-25,  70,  -75,  60),  ( 30,    8,    0,   0),    6,    4),
    "stalking":   (0.05, (-22,  42,  -42,  22),  ( 35,  -65,   15,  15),    2,   10),
    "sphinx":     (0.05, (-42,  75,  -95,  65),  ( 25, -105,    0,  55),    2,   -8),
    "lying":      (0.05, (-42,  70,  -90,  60),  ( 25,  -95,  150,  15),    5,   -3),
}
# fmt: on
HIND: list[Freedom] = [(-22, 22, 10, 8), (-12, 22, 0, 0), (-22, 12, 0, 0), (-12, 30, 4, 0)]
FORE: list[Freedom] = [(-25, 22, 11, 8), (-30, 10, 0, 0), (-4, 45, 0, 0), (-12, 30, 4, 0)]
SPINE: Freedom = (-7, 8, 12, 10)
NECK: Freedom = (-16, 18, 22, 10)
CURLED_SHARE = 0.12


def family(random: Generator) -> Family:
    return jointed_family(plan, Style(poser=stance), random)


def plan(traits: Traits) -> Armature:
    body, build = Armature(), random_build(traits)
    chest = add_trunk_and_legs(body, traits, build)
    step = build.neck / 3 * pitched(100 * build.carriage)
    base = np.sqrt(build.throat * 0.85 * build.chest)
    girths = np.linspace(base, min(0.85 * build.throat, 0.95 * build.skull), 4)
    start = body[chest].end + build.chest * np.array([0, 0.3, 0.35])
    radii = [(0.82 * girth, 1.08 * girth) for girth in girths]
    neck = body.chain("neck", chest, start, [step] * 3, radii, NECK)
    muzzle, ear = (build.muzzle, build.nose), (build.ear, build.lobe)
    add_head(body, traits, neck, 1.1 * build.skull, muzzle, 100 * build.droop, ear)
    return body


def random_build(traits: Traits) -> Build:
    cross = traits.between(0, 1) ** 2 / 2
    logarithms = (1 - cross) * traits.among(BUILDS) + cross * traits.among(BUILDS)
    return Build(*(np.exp(value + traits.between(-0.13, 0.13)) / 100 for value in logarithms))


def add_trunk_and_legs(body: Armature, traits: Traits, build: Build) -> int:
    """Everything but the neck and the head. Returns the chest."""
    waist = build.chest * build.waist
    depths = np.array([0.45 * (waist + build.chest), waist, build.chest, 0.9 * build.chest])
    depths = np.insert(depths, 2, (waist + build.chest) / 2)
    # The back is about level, so the belly line takes up the change in depth.
    heights = 0.85 * (depths[0] - depths) + traits.between(-0.03, 0.04) * np.array(
        [0, 1, 1, 0.5, 0]
    )
    heights += np.linspace(0, 0.6 * (build.fore - build.hind), 5).clip(min=-0.02)
    steps = np.diff(np.column_stack([np.zeros(5), heights, np.linspace(0.05, 0.97, 5)]), axis=0)
    radii = list(zip(build.width * depths * [1.08, 1.04, 1, 1, 0.9], depths, strict=True))
    chest = body.chain("spine", -1, (0, 0, 0.05), steps, radii, SPINE)

    zigzag, flank = 100 * build.crouch, build.width * build.chest
    haunch = max(depths[0] * traits.size(0.66, 0.9), 1.5 * build.shank)
    shoulder = max(build.chest * traits.size(0.42, 0.58), 1.35 * build.shank)
    offset = max(0.58 * flank, 1.3 * build.shank + 0.035)
    with body.both_sides():
        slants = (0.85 * zigzag, -1.25 * zigzag, 0.2 * zigzag)
        _add_leg(body, traits, build, "hind", 0, (offset, -0.02, 0), slants, haunch)
        start = body[chest].end + np.array([offset, -0.12 * build.chest, 0])
        _add_leg(body, traits, build, "fore", chest, start, (-0.6 * zigzag, 2, 4), shoulder)
    start = body[0].start + depths[0] * pitched(traits.between(135, 155)) * (1 - build.dock)
    add_tail(body, traits, 0, start, build.tail, build.dock)
    return chest


def stance(body: Armature, random: Generator) -> FloatArray:
    shares, *entries = zip(*STANCES.values(), strict=True)
    choice = random.choice(len(shares), p=shares)
    hind, fore, spine, neck = (np.array(column[choice]) for column in entries)
    name, strength = list(STANCES)[choice], random.uniform(0.7, 1.05)
    swings = random.uniform(-28, 28, 2) * (name == "striding")
    curl = random.choice([-1, 1]) * random.uniform(12, 26) * (random.random() < CURLED_SHARE)

    angles = free_angles(body, random)
    for index, bone in enumerate(body.bones):
        part, joint = bone.name[:-1], int(bone.name[-1])
        if part in ("hind", "fore"):
            angles[index, 0] += strength * (hind if part == "hind" else fore)[joint]
            swing = swings[int(part == "hind")] * (1 if bone.twin is None else -1)
            angles[index, 0] += swing * (joint == 0)
        elif part in ("spine", "neck"):
            angles[index, :2] += strength * (spine if part == "spine" else neck), curl
    return angles


def _add_leg(
    body: Armature,
    traits: Traits,
    build: Build,
    name: str,
    parent: int,
    start: FloatArray | tuple[float, float, float],
    slants: tuple[float, float, float],
    top: float,
) -> None:
    """Slants are the angles of the three long bones, forward from straight down."""
    is_hind = name == "hind"
    cannon = build.cannon * (1 if is_hind else 0.82)
    lengths = (build.hind if is_hind else build.fore) * np.array(
        [0.51 * (1 - cannon), 0.49 * (1 - cannon), cannon]
    )
    outward = (0.1 + build.sprawl, 0.07 + build.sprawl / 4, 0.05)
    steps = [
        length * toward(*(pitched(slant - 90) + np.array([out, 0, 0])))
        for length, slant, out in zip(lengths, slants, outward, strict=True)
    ]
    # A short foot is a hoof, which stands nearly upright.
    steps.append(build.paw * pitched(-np.interp(build.paw, [0.05, 0.1], [55, 12])))
    shank, knee = build.shank, (0.42 if is_hind else 0.45) * top + 0.62 * build.shank
    toe = shank * traits.size(1, 1.35)
    radii = [(0.62 * top, top), (0.75 * knee, knee), (shank, 1.2 * shank), 0.92 * shank]
    radii.append((toe, 0.8 * toe))
    tuck = pitched(slants[0] - 90 + traits.shared.uniform(-20, 20))
    tuck[0] = -1.5 * (start[0] - 0.5 * shank) / lengths.sum() + 0.05
    body.chain(name, parent, start, steps, radii, HIND if is_hind else FORE, tuck=tuck)

"""Heads and tails, which several kinds of animal share."""

import numpy as np

from shapecorr.arrays import FloatArray
from tools.families.armature import Armature, pitched, toward
from tools.families.traits import Traits

GAPING_SHARE, HORNED_SHARE, TRUNK_SHARE, TUSKED_SHARE = 0.3, 0.2, 0.05, 0.05
TAIL_BONES = 5


def add_head(
    body: Armature,
    traits: Traits,
    neck: int,
    skull: float,
    muzzle: tuple[float, float],
    droop: float,
    ear: tuple[float, float] | None,
) -> None:
    """The muzzle and the ears have a length and a radius, in radii of the skull."""
    ahead, crown = pitched(-droop), pitched(90 - droop)
    length, radius = skull * np.array(muzzle)
    wide = traits.size(0.8, 1.1)
    radii = [(wide * skull * 0.92, skull), (wide * skull * 0.85, skull * 0.9)]
    head = body.chain(
        "head", neck, body[neck].end, [0.55 * skull * ahead], radii, (-30, 30, 30, 20)
    )
    brow = body[head].end
    base = (radius + 0.7 * skull) / 2
    radii = [(wide * base, base), (wide * radius, 0.85 * radius)]
    nose = body.chain("muzzle", head, brow - 0.15 * skull * crown, [length * ahead], radii)

    gaping = traits.chance(GAPING_SHARE)
    step = (0.9 * length + 0.4 * skull) * pitched(-droop - (28 if gaping else 0))
    radii = [(0.6 * skull, 0.5 * skull), (0.75 * radius, 0.45 * radius)]
    hinge = body[head].at(0.2) - 0.55 * skull * crown
    body.chain("jaw", head, hinge, [step], radii, (-25, 12, 0, 0) if gaping else (0, 0, 0, 0))
    if traits.chance(TRUNK_SHARE):
        reach = skull * traits.size(0.15, 1.1)
        steps = [reach * pitched(-droop - 8 * index) for index in range(4)]
        radii = list(radius * np.linspace(0.8, 0.4, 5))
        body.chain("trunk", nose, body[nose].end, steps, radii, (-35, 25, 15, 0))

    with body.both_sides():
        if ear is not None:
            outward = _leaning(traits.between(20, 80), traits.between(-0.1, 0.5))
            length, width = skull * np.array(ear)
            radii = [(share * width, 0.13 * skull) for share in (0.75, 1, traits.size(0.3, 0.8))]
            start = body[head].start + skull * outward
            side = np.cross(outward, toward(0.5, 0, 1))
            steps = [length / 2 * outward] * 2
            body.chain("ear", head, start, steps, radii, (-22, 22, 12, 15), side=side)
        if traits.chance(HORNED_SHARE):
            _add_horn(body, traits, head, skull)
        if traits.chance(TUSKED_SHARE):
            steps = skull * traits.size(0.25, 1) * np.array([[0.45, -0.5, 0.7], [0.1, 0.3, 0.9]])
            start = body[nose].at(0.5) + np.array([0.6 * base, 0, 0])
            body.chain("tusk", nose, start, steps, [0.2 * skull, 0.15 * skull, 0.08 * skull])


def add_tail(
    body: Armature, traits: Traits, parent: int, start: FloatArray, length: float, radius: float
) -> None:
    bushy, tip = traits.size(0.65, 1.25), traits.size(0.3, 0.8)
    radii = radius * np.interp(np.linspace(0, 1, TAIL_BONES + 1), [0, 0.55, 1], [1, bushy, tip])
    steps = [length / TAIL_BONES * pitched(195)] * TAIL_BONES
    freedom = [(-60, 65, 25, 0)] + [(-25, 30, 25, 0)] * (TAIL_BONES - 1)
    body.chain("tail", parent, start, steps, list(radii), freedom, tuck=(0.15, -1, -0.1))


def _add_horn(body: Armature, traits: Traits, head: int, skull: float) -> None:
    spread, sweep, reach = traits.between(20, 55), traits.between(-0.3, 0.6), traits.size(0.2, 1.3)
    first, second = _leaning(spread, sweep - 0.3), _leaning(traits.between(0, 50), sweep)
    start = body[head].at(0.8) + 0.75 * skull * first
    radii = [0.25 * skull, 0.18 * skull, 0.09 * skull]
    tip = body.chain("horn", head, start, skull * reach * np.array([first, second]), radii)
    if traits.chance(0.35):
        tine = 0.7 * skull * reach * toward(0, 0.5, 1)
        body.chain("tine", tip, body[tip].start, [tine], radii[1:])


def _leaning(outward: float, back: float) -> FloatArray:
    """Up, leaning to the left by an angle and back by a slope."""
    return toward(np.sin(np.radians(outward)), np.cos(np.radians(outward)), -back)

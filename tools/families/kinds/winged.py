"""Flat and winged things: birds, bats, fish and rays."""

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.bodies.skeleton import FORWARD, LEFT, UP
from tools.families.anatomy import add_head, add_tail
from tools.families.armature import Armature, Freedom, pitched, toward
from tools.families.family import Family
from tools.families.jointed import Style, jointed_family
from tools.families.traits import Traits

STYLE = Style(relief=0.05)
WING: list[Freedom] = [(-55, 60, 30, 18), (-40, 20, 35, 8), (-40, 15, 35, 10)]
FIN: Freedom = (-25, 25, 12, 10)
MEMBRANE = 0.014


def family(random: Generator) -> Family:
    plans = {bird: 0.4, bat: 0.2, fish: 0.3, ray: 0.1}
    plan = list(plans)[random.choice(len(plans), p=list(plans.values()))]
    return jointed_family(plan, STYLE, random)


def bird(traits: Traits) -> Armature:
    body, girth = Armature(), traits.size(0.15, 0.27)
    radii = [0.55 * girth, (girth, 1.05 * girth), 0.9 * girth]
    chest = body.chain("spine", -1, (0, 0, 0), [0.3 * FORWARD] * 2, radii, (-8, 8, 8, 5))
    skull, step = traits.size(0.08, 0.14), traits.near(0.09, 0.2) * pitched(traits.between(5, 55))
    radii = list(np.linspace(0.65 * girth, 0.6 * skull, 4))
    neck = body.chain("neck", chest, body[chest].end, [step] * 3, radii, (-25, 25, 20, 10))
    add_head(body, traits, neck, skull, (traits.size(1, 3), traits.size(0.15, 0.35)), 10, None)
    radii = [(0.5 * girth, 0.25 * girth), (traits.size(0.09, 0.3), MEMBRANE)]
    body.chain("fan", 0, (0, 0, 0), [-traits.size(0.25, 0.7) * FORWARD], radii, FIN)
    with body.both_sides():
        chords = traits.size(0.17, 0.34) * np.array([0.9, 1, 0.9, traits.size(0.2, 0.7)])
        _add_wing(body, traits, chest, girth, traits.size(0.9, 1.8), chords)
        if traits.chance(0.75):
            _add_leg(body, girth, traits.size(0.25, 0.7), traits.size(0.02, 0.035))
    return body


def bat(traits: Traits) -> Armature:
    """With a long tail it is a dragon."""
    body, girth = Armature(), traits.size(0.14, 0.24)
    radii = [0.8 * girth, 0.9 * girth, girth]
    chest = body.chain("spine", -1, (0, 0, 0), [0.3 * FORWARD] * 2, radii, (-12, 12, 10, 5))
    skull, step = traits.size(0.1, 0.17), traits.near(0.13, 0.25) * pitched(20)
    radii = [0.7 * girth, 0.7 * skull, 0.7 * skull]
    neck = body.chain("neck", chest, body[chest].end, [step] * 2, radii, (-25, 25, 25, 10))
    add_head(
        body, traits, neck, skull, (traits.size(0.7, 2), 0.5), 10, (traits.size(0.6, 1.6), 0.4)
    )
    add_tail(body, traits, 0, -0.5 * girth * FORWARD, traits.near(0.3, 1.4), 0.4 * girth)
    with body.both_sides():
        chords = traits.size(0.25, 0.42) * np.array([0.65, 1, 1, traits.size(0.12, 0.4)])
        _add_wing(body, traits, chest, girth, traits.size(1.1, 1.9), chords)
        _add_leg(body, girth, traits.size(0.35, 0.7), traits.size(0.03, 0.06))
    return body


def fish(traits: Traits) -> Armature:
    """From a bream to a shark, or with level flukes a dolphin."""
    body, depth = Armature(), traits.near(0.2, 0.36, 1.35)
    flukes = traits.chance(0.35)
    width = traits.size(0.8, 1) if flukes else traits.size(0.4, 0.85)
    shares = [traits.size(0.25, 0.6), 0.88, 1, 0.85, 0.5, traits.size(0.16, 0.28)]
    radii = [(width * share * depth, share * depth) for share in shares]
    steps = [-0.38 * FORWARD] * 5
    steps[0] = -traits.size(0.25, 0.5) * pitched(traits.between(-20, 5))
    freedom = (-20, 20, 8, 6) if flukes else (-6, 6, 24, 6)
    last = body.chain("spine", -1, (0, 0, 0), steps, radii, freedom)

    def add_fin(parent: int, out: FloatArray, length: float, chord: float, sweep: float) -> None:
        start = body[parent].end + 0.75 * body[parent].radii[1] @ np.abs(out[:2]) * out
        step = length * toward(*(out - sweep * FORWARD))
        radii = [(chord, 0.03), (chord * traits.size(0.2, 0.6), MEMBRANE)]
        body.chain("fin", parent, start, [step], radii, FIN, side=FORWARD)

    add_fin(1, UP, traits.size(0.14, 0.45), traits.size(0.1, 0.25), traits.between(0.3, 1))
    if traits.chance(0.5):
        add_fin(3, -UP, traits.size(0.1, 0.25), 0.09, 0.8)
    lobe, sweep = traits.size(0.3, 0.55), traits.between(0.5, 1.3)
    if not flukes:
        add_fin(last, UP, lobe, 0.13, sweep)
        add_fin(last, -UP, lobe * traits.size(0.5, 1), 0.12, sweep)
    with body.both_sides():
        if flukes:
            add_fin(last, LEFT, lobe, 0.13, sweep)
        add_fin(0, toward(1, -0.6, 0), traits.size(0.25, 0.6), traits.size(0.08, 0.14), 0.7)
        if traits.chance(0.4):
            add_fin(2, toward(0.6, -1, 0), traits.size(0.12, 0.25), 0.07, 0.8)
    return body


def ray(traits: Traits) -> Armature:
    body, height = Armature(), traits.size(0.07, 0.14)
    radii = [(0.14, 0.6 * height), (0.26, height), (traits.size(0.1, 0.24), 0.6 * height)]
    body.chain("spine", -1, (0, 0, 0), [0.4 * FORWARD] * 2, radii, (-10, 10, 4, 4))
    add_tail(body, traits, 0, np.zeros(3), traits.size(0.5, 1.4), 0.045)
    with body.both_sides():
        body.chain("eye", 1, (0.12, 0.7 * height, 0.62), [0.06 * FORWARD], [0.045, 0.04])
        chords = traits.size(0.38, 0.52) * np.array([1, 0.8, 0.5, traits.size(0.1, 0.3)])
        steps = [traits.size(0.16, 0.32) * toward(1, 0, -traits.between(0, 0.4))] * 3
        radii = list(zip(chords, np.geomspace(0.6 * height, MEMBRANE, 4), strict=True))
        start = (0.15, -0.3 * height, 0.42)
        body.chain("wing", 0, start, steps, radii, (-22, 25, 0, 12), side=FORWARD)
    return body


def _add_wing(
    body: Armature, traits: Traits, chest: int, girth: float, span: float, chords: FloatArray
) -> None:
    """Chords are half widths, from the root to the tip."""
    sweeps = (traits.between(-0.2, 0.2), traits.between(-0.1, 0.4), traits.between(-0.8, 0))
    steps = [
        span / 3 * toward(1, rise, sweep)
        for rise, sweep in zip((0.2, 0, -0.1), sweeps, strict=True)
    ]
    radii = list(zip(chords, np.geomspace(0.05, MEMBRANE, 4), strict=True))
    start = body[chest].at(0.5) + girth * np.array([0.6, 0.45, 0])
    body.chain("wing", chest, start, steps, radii, WING, side=FORWARD, tuck=(0.3, -0.3, -1))


def _add_leg(body: Armature, girth: float, length: float, radius: float) -> None:
    steps = length * np.array([[0.1, -0.45, -0.25], [0.03, -0.5, 0.05], [0.03, -0.05, 0.25]])
    radii = [0.4 * girth, 1.2 * radius, radius, (2 * radius, 0.7 * radius)]
    start = body[0].at(0.6) + girth * np.array([0.45, -0.45, 0])
    body.chain("leg", 0, start, steps, radii, (-30, 55, 10, 0), tuck=(0, -0.25, -1))

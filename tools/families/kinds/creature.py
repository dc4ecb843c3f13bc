"""Every other body plan: bipeds, apes, centaurs, bugs, octopuses and arbitrary trees of limbs."""

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import unit
from tools.bodies.skeleton import FORWARD, LEFT, UP
from tools.families.anatomy import add_head, add_tail
from tools.families.armature import Armature, Freedom, pitched, toward
from tools.families.family import Family
from tools.families.jointed import Style, jointed_family
from tools.families.kinds.quadruped import add_trunk_and_legs, random_build
from tools.families.traits import Traits

SPINE: Freedom = (-10, 18, 12, 14)
LEG: list[Freedom] = [(-85, 25, 25, 20), (0, 110, 0, 0), (-20, 35, 8, 0)]
TENTACLE: Freedom = (-35, 35, 25, 0)


def family(random: Generator) -> Family:
    plans = {biped: 0.26, saurian: 0.12, centaur: 0.09, bug: 0.14, octopus: 0.09, tree: 0.3}
    plan = list(plans)[random.choice(len(plans), p=list(plans.values()))]
    return jointed_family(plan, Style(), random)


def biped(traits: Traits) -> Armature:
    """Upright, from an ape to a teddy bear."""
    body, girth = Armature(), traits.near(0.24, 0.4, 1.3)
    _add_torso(body, traits, -1, np.zeros(3), 0.9, girth)
    length, thigh = traits.near(1.0, 1.7, 1.35), girth * traits.size(0.5, 0.72)
    ankle, bent = thigh * traits.size(0.38, 0.65), traits.between(0, 0.3)
    steps = [0.5 * length * toward(0.28, -1, bent), 0.5 * length * toward(0.2, -1, -bent)]
    steps.append(length * traits.size(0.14, 0.3) * toward(0.15, -0.25, 1))
    radii = [thigh, (thigh + ankle) / 2, ankle, (ankle * traits.size(1, 1.5), 0.65 * ankle)]
    with body.both_sides():
        hip = girth * np.array([0.58, -0.3, 0])
        body.chain("leg", 0, hip, steps, radii, LEG, tuck=(-0.06, -1, 0.1))
    if traits.chance(0.4):
        start = -0.6 * girth * FORWARD
        add_tail(body, traits, 0, start, traits.near(0.5, 1.6), girth * traits.size(0.18, 0.45))
    return body


def saurian(traits: Traits) -> Armature:
    """A level back balanced on two legs, from a kangaroo to a tyrannosaur."""
    body, girth, rise = Armature(), traits.size(0.22, 0.4), traits.between(5, 50)
    radii = [(0.8 * share * girth, share * girth) for share in (0.95, 1.05, 0.95, 0.7)]
    chest = body.chain("spine", -1, (0, 0, 0), [0.27 * pitched(rise)] * 3, radii, SPINE)
    skull, step = traits.size(0.12, 0.24), traits.near(0.1, 0.25) * pitched(rise + 20)
    radii = list(np.linspace(0.6 * girth, 0.7 * skull, 4))
    neck = body.chain("neck", chest, body[chest].end, [step] * 3, radii, (-20, 25, 22, 8))
    ear = (traits.size(0.5, 1.6), 0.35) if traits.chance(0.3) else None
    add_head(body, traits, neck, skull, (traits.size(1, 2.2), traits.size(0.3, 0.7)), 15, ear)
    length, shank = traits.size(0.9, 1.6), traits.size(0.045, 0.09)
    with body.both_sides():
        bones = [0.36 * toward(0.2, -1, 0.5), 0.38 * toward(0.1, -1, -0.6)]
        bones += [0.24 * toward(0, -1, 0.25), traits.size(0.12, 0.25) * FORWARD]
        radii = [(0.5 * girth, 0.8 * girth), 1.8 * shank, shank, shank, (1.5 * shank, 0.6 * shank)]
        freedom = [(-45, 45, 12, 8), (-25, 45, 0, 0), (-45, 25, 0, 0), (-15, 45, 0, 0)]
        hip, tuck = 0.6 * girth * LEFT, (-0.1, -1, 0.6)
        body.chain("leg", 0, hip, length * np.array(bones), radii, freedom, tuck=tuck)
        shoulder = body[chest].at(0.6) + girth * np.array([0.5, -0.2, 0.1])
        _add_arm(body, traits, chest, shoulder, traits.size(0.35, 0.9), traits.size(0.05, 0.09))
    add_tail(body, traits, 0, -0.4 * girth * FORWARD, traits.size(0.9, 2), 0.5 * girth)
    return body


def centaur(traits: Traits) -> Armature:
    body, build = Armature(), random_build(traits)
    chest = add_trunk_and_legs(body, traits, build)
    start = body[chest].end + build.chest * np.array([0, 0.6, 0.35])
    _add_torso(body, traits, chest, start, traits.size(0.4, 0.6), traits.size(0.14, 0.2))
    return body


def bug(traits: Traits) -> Armature:
    """Insects, spiders, crabs and scorpions."""
    body, girth, flat = Armature(), traits.size(0.16, 0.3), traits.near(0.7, 1, 1.2)
    pairs = int(traits.shared.integers(3, 5))
    step = traits.size(0.45, 0.8) * FORWARD
    thorax = body.chain("thorax", -1, (0, 0, 0), [step], [(girth, flat * girth)] * 2)
    belly, step = girth * traits.near(0.9, 1.5, 1.4), traits.near(0.15, 0.35) * pitched(175)
    radii = [0.6 * girth, (belly, flat * belly), belly * traits.size(0.4, 0.9)]
    abdomen = body.chain("abdomen", 0, -0.7 * girth * FORWARD, [step] * 2, radii, (-20, 20, 15, 0))
    if traits.chance(0.25):
        add_tail(body, traits, abdomen, body[abdomen].end, traits.size(0.6, 1.4), 0.4 * girth)
    skull, start = girth * traits.size(0.55, 0.95), body[thorax].end + 0.8 * girth * FORWARD
    head = body.chain("head", 0, start, [skull * FORWARD], [skull, 0.8 * skull], (-20, 20, 25, 15))
    length, radius, arch = (
        traits.near(0.9, 1.5, 1.35),
        traits.size(0.04, 0.08),
        traits.between(0, 0.8),
    )
    with body.both_sides():
        for place in np.linspace(0, 1, pairs):
            out = toward(1, 0, 1.8 * (place - 0.5))
            reach = length * traits.size(0.8, 1.2) / 3
            steps = [reach * unit(out + slope * UP) for slope in (arch, -0.6, -2)]
            start = body[thorax].at(place) + 0.7 * girth * out
            radii = list(radius * np.array([1.3, 1.1, 0.9, 0.55]))
            side, tuck = np.cross(UP, out), (1, arch, 0.4 * (place - 0.5))
            body.chain("leg", 0, start, steps, radii, (-28, 32, 16, 0), side=side, tuck=tuck)
        if traits.chance(0.65):
            steps = traits.near(0.12, 0.35) * np.array([[0.6, 0.5, 0.6], [0.2, 0, 1]])
            radii = [0.04, 0.04, traits.near(0.03, 0.08)]
            body.chain("feeler", head, body[head].end + 0.5 * skull * LEFT, steps, radii, TENTACLE)
    return body


def octopus(traits: Traits) -> Armature:
    """The mantle leans back, or nothing would tell one arm from another."""
    body, girth = Armature(), traits.size(0.22, 0.36)
    step = traits.size(0.15, 0.4) * pitched(traits.between(115, 150))
    radii = [girth, girth * traits.size(0.8, 1.4), girth * traits.size(0.5, 1.3)]
    body.chain("mantle", -1, (0, 0, 0), [step] * 2, radii, (-20, 20, 12, 0))
    pairs, drop = int(traits.shared.integers(2, 5)), traits.between(0.1, 0.9)
    length, radius = traits.near(1, 1.7, 1.3), girth * traits.size(0.3, 0.42)
    with body.both_sides():
        body.chain(
            "eye", 0, girth * toward(0.6, 0.2, 0.6) * 0.7, [0.06 * FORWARD], [0.35 * girth] * 2
        )
        for angle in np.pi * (np.arange(pairs) + 0.5) / pairs:
            out = np.array([np.sin(angle), 0, np.cos(angle)])
            steps = [length * traits.size(0.9, 1.1) / 5 * unit(out - drop * UP)] * 5
            start, radii = girth * (0.65 * out - 0.4 * UP), list(radius * np.linspace(1, 0.3, 6))
            side, tuck = np.cross(UP, out), 0.15 * out - UP
            body.chain("arm", 0, start, steps, radii, TENTACLE, side=side, tuck=tuck)
    return body


def tree(traits: Traits) -> Armature:
    """Limbs anywhere on a trunk and on each other, in pairs or with no symmetry at all."""
    body, girth = Armature(symmetric=traits.chance(0.35)), traits.near(0.14, 0.4, 1.35)
    squash = np.array([traits.near(0.7, 1.3, 1.2), traits.near(0.7, 1.3, 1.2)])
    radii = [tuple(girth * traits.near(0.7, 1.2, 1.2) * squash) for _ in range(4)]
    steps = [traits.near(0.2, 0.5) * pitched(traits.shared.normal(0, 15)) for _ in range(3)]
    body.chain("spine", -1, (0, 0, 0), steps, radii, (-22, 22, 22, 15))
    count = int(traits.shared.integers(2, 4) if body.symmetric else traits.shared.integers(3, 8))
    # Limbs take turns along the trunk and around it, so that they start out apart.
    for index, place in enumerate((np.arange(count) + traits.shared.random(count) / 2) / count * 3):
        angle = traits.shared.uniform(-1, 1) + (0 if body.symmetric else 2.4 * index)
        out = toward(np.cos(angle), np.sin(angle), 0.6 * (place - 1.4))
        start = body[int(place)].at(place % 1) + 0.5 * girth * out
        if body.symmetric:
            with body.both_sides():
                _add_branch(body, traits, int(place), start, out, girth)
        else:
            _add_branch(body, traits, int(place), start, out, girth)
    return body


def _add_branch(
    body: Armature, traits: Traits, parent: int, start: FloatArray, out: FloatArray, girth: float
) -> None:
    count, radius = int(traits.shared.integers(1, 5)), girth * traits.near(0.28, 0.6, 1.35)
    length, flat = traits.near(0.2, 0.42), min(traits.near(0.5, 1.5, 1.2), 1)
    steps = [length * unit(out + traits.shared.normal(0, 0.22, 3)) for _ in range(count)]
    girths = [radius * 0.82**joint * traits.near(0.8, 1.25, 1.15) for joint in range(count + 1)]
    radii = [(girth, flat * girth) for girth in girths]
    side = unit(np.cross(out, traits.shared.normal(size=3)))
    tuck = 0.25 * out - np.sign(out[2]) * FORWARD
    tip = body.chain("limb", parent, start, steps, radii, (-40, 65, 25, 15), side=side, tuck=tuck)
    if traits.chance(0.3):
        for sign in (-1, 1):
            step = traits.near(0.15, 0.35) * unit(out + 0.8 * sign * side)
            radii = [0.7 * girths[-1], 0.5 * girths[-1]]
            body.chain("prong", tip, body[tip].end, [step], radii, TENTACLE, side=side)


def _add_torso(
    body: Armature, traits: Traits, parent: int, start: FloatArray, height: float, girth: float
) -> None:
    """An upright trunk with arms and a head."""
    depth = traits.size(0.68, 1)
    widths = girth * np.array(
        [1, traits.size(0.8, 1.25), traits.size(0.95, 1.3), traits.size(0.9, 1.2)]
    )
    radii = [(width, depth * width) for width in widths]
    chest = body.chain("torso", parent, start, [0.3 * height * UP] * 3, radii, SPINE)
    top, skull = body[chest].end, height * traits.near(0.19, 0.34, 1.3)
    step = (0.5 * widths[3] + skull * traits.size(0.6, 1.3)) * pitched(traits.between(55, 88))
    radii = [0.75 * skull, skull * traits.size(0.5, 0.8)]
    neck = body.chain("nape", chest, top + 0.3 * widths[3] * UP, [step], radii, (-15, 25, 15, 30))
    ear = (traits.near(0.35, 1.3), traits.size(0.25, 0.45)) if traits.chance(0.65) else None
    add_head(body, traits, neck, skull, (traits.near(0.45, 1.1), traits.size(0.35, 0.65)), 12, ear)
    with body.both_sides():
        shoulder = top + widths[3] * np.array([0.9, 0.15, 0])
        length, radius = height * traits.near(1.2, 1.9, 1.3), girth * traits.size(0.3, 0.55)
        _add_arm(body, traits, chest, shoulder, length, radius)


def _add_arm(
    body: Armature, traits: Traits, parent: int, start: FloatArray, length: float, radius: float
) -> None:
    upper, lower = toward(1, -0.65, 0.05), toward(1, -0.65, 0.35)
    wrist, palm = radius * traits.size(0.5, 0.8), length * traits.size(0.12, 0.2)
    steps = [0.44 * length * upper, 0.4 * length * lower, palm * lower]
    radii = [radius, radius * traits.size(0.7, 0.95), wrist, (0.6 * wrist, 1.3 * wrist)]
    freedom = [(-50, 80, 55, 45), (-10, 115, 0, 30), (-20, 20, 45, 30)]
    side = np.cross(upper, FORWARD)
    hand = body.chain("arm", parent, start, steps, radii, freedom, side=side, tuck=(0.12, -1, 0.1))
    if traits.chance(0.7):
        step = (0.6 * palm + wrist) * unit(lower + 1.2 * FORWARD)
        radii = [0.6 * wrist, 0.4 * wrist]
        body.chain("thumb", hand, body[hand].at(0.2), [step], radii, (-20, 20, 20, 0), side=side)

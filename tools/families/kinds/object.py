"""Man-made things of boxes and cylinders. None has a symmetry other than the mirror in x."""

import numpy as np
from numpy.random import Generator

from tools.bodies.skeleton import FORWARD, IDENTITY, LEFT, UP
from tools.families.armature import Armature, Profile, pitched, toward
from tools.families.family import Family
from tools.families.jointed import Style, jointed_family
from tools.families.stretching import stretched
from tools.families.traits import Traits

STYLE = Style(blends=(0.05, 0.25), relief=0, fused_share=0)


def family(random: Generator) -> Family:
    plans = {hammer: 0.2, pliers: 0.22, lamp: 0.16, assembly: 0.42}
    plan = list(plans)[random.choice(len(plans), p=list(plans.values()))]
    return stretched(jointed_family(plan, STYLE, random), random)


def hammer(traits: Traits) -> Armature:
    """Also axes and picks."""
    body, grip, length = Armature(), traits.size(0.055, 0.1), traits.size(1, 1.9)
    radii = [(grip, 1.3 * grip), (0.8 * grip, grip), 0.75 * grip]
    steps = [length / 2 * UP] * 2
    shaft = body.chain("shaft", -1, (0, 0, 0), steps, radii, profile=_profile(traits))
    top, girth = body[shaft].end, traits.size(0.1, 0.17)
    face = (0.02, traits.size(0.2, 0.35)) if traits.chance(0.35) else girth * traits.size(0.9, 1.3)
    start, step = top - girth * FORWARD, traits.size(0.35, 0.6) * FORWARD
    body.chain("face", shaft, start, [step], [girth, face], profile=_profile(traits))
    reach, hook = traits.size(0.12, 0.32), traits.between(0, 45)
    steps = [reach * pitched(180), reach * pitched(180 + hook)]
    radii = [0.9 * girth, (0.8 * girth, 0.5 * girth), (traits.size(0.03, 0.1), 0.025)]
    body.chain("peen", shaft, top, steps, radii)
    return body


def pliers(traits: Traits) -> Armature:
    """Also tongs, shears and spanners."""
    body, thick, pivot = Armature(), traits.size(0.045, 0.08), traits.size(0.11, 0.18)
    steps = [2.4 * thick * UP]
    body.chain("pivot", -1, -1.2 * thick * UP, steps, [pivot] * 2, profile=Profile.CYLINDER)
    # A bolt and a crank in the handles tell the top from the bottom.
    body.chain(
        "bolt", 0, (0, 0, 0), [2.2 * thick * UP], [0.5 * pivot] * 2, profile=Profile.CYLINDER
    )
    opening, crank = traits.between(0.25, 0.6), traits.between(0.05, 0.25)
    with body.both_sides():
        reach = traits.size(0.16, 0.36)
        steps = [reach * toward(opening + 0.2, 0, 1), reach * toward(opening - 0.3, 0, 1)]
        radii = [(0.6 * pivot, thick), (0.5 * pivot, thick), (0.03, thick * traits.size(0.4, 1))]
        body.chain("jaw", 0, 0.4 * pivot * LEFT, steps, radii, profile=_profile(traits))
        reach = traits.size(0.28, 0.48)
        steps = [reach * toward(opening - bow, crank, -1) for bow in (-0.15, 0.2, 0.4)]
        radii = [thick, thick, *[thick * traits.size(0.9, 1.4)] * 2]
        body.chain("handle", 0, 0.4 * pivot * LEFT, steps, radii)
    return body


def lamp(traits: Traits) -> Armature:
    """Also cranes and robot arms."""
    body, base, rod = Armature(), traits.size(0.3, 0.5), traits.size(0.04, 0.1)
    body.chain("base", -1, (0, 0, 0), [0.14 * UP], [base, 0.9 * base], profile=_profile(traits))
    steps = [traits.size(0.6, 1.1) * pitched(angle) for angle in (100, 30)]
    start, hinge = (0, 0.08, -0.4 * base), (-30, 30, 0, 0)
    arm = body.chain("arm", 0, start, steps, [1.3 * rod, rod, rod], hinge)
    radii, step = [0.12, traits.size(0.18, 0.36)], traits.size(0.3, 0.5) * pitched(-45)
    body.chain("shade", arm, body[arm].end, [step], radii, hinge, profile=Profile.CYLINDER)
    return body


def assembly(traits: Traits) -> Armature:
    """Blocks, plates and pegs at right angles, like a bracket or a machine part."""
    body = Armature(symmetric=False)
    radii = [(traits.near(0.12, 0.4, 1.3), traits.near(0.08, 0.25, 1.3))] * 2
    body.chain(
        "block", -1, (0, 0, 0), [traits.near(1, 1.6, 1.3) * FORWARD], radii, profile=Profile.BOX
    )
    axes = [2]
    for _ in range(traits.shared.integers(4, 8)):
        parent = int(traits.shared.integers(len(axes)) * traits.chance(0.6))
        axes.append((axes[parent] + int(traits.shared.integers(1, 3))) % 3)
        step = traits.shared.choice([-1, 1]) * traits.near(0.45, 0.9, 1.3) * IDENTITY[axes[-1]]
        girth = np.array([traits.near(0.06, 0.25, 1.3), traits.near(0.05, 0.14, 1.3)])
        radii = [tuple(girth), tuple(girth * min(traits.near(0.6, 1.6, 1.2), 1))]
        start = body[parent].at(traits.shared.uniform(0.15, 0.85) + traits.between(-0.06, 0.06))
        side = IDENTITY[axes[parent]]
        body.chain("peg", parent, start, [step], radii, side=side, profile=_profile(traits))
    return body


def _profile(traits: Traits) -> Profile:
    return Profile.BOX if traits.chance(0.5) else Profile.CYLINDER

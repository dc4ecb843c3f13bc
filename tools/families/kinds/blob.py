"""Closed shapes with no limbs and no symmetry: bones, organs and pebbles."""

import numpy as np
from numpy.random import Generator

from tools.bodies.mesh import unit
from tools.bodies.skeleton import FORWARD, LEFT
from tools.bodies.warp import warped
from tools.families.armature import Armature, pitched
from tools.families.family import Family
from tools.families.jointed import Style, jointed_family
from tools.families.traits import Traits

STYLE = Style(vertex_count=4200, blends=(0.35, 0.9), relief=0.06, fused_share=0)
SMOOTH = STYLE._replace(blends=(0.7, 1.2), relief=0.03)


def family(random: Generator) -> Family:
    plan, style = ((bone, STYLE), (lump, STYLE), (organ, SMOOTH))[random.integers(3)]
    individuals, symmetric = jointed_family(plan, style, random)
    return Family([one._replace(mesh=warped(one.mesh, random)) for one in individuals], symmetric)


def bone(traits: Traits) -> Armature:
    """A bowed shaft with knobs at both ends."""
    body, girth = Armature(symmetric=False), traits.near(0.08, 0.22, 1.2)
    steps = [
        traits.near(0.3, 0.55, 1.2) * unit(FORWARD + traits.shared.normal(0, 0.15, 3))
        for _ in range(3)
    ]
    radii = [_oval(traits, share * girth) for share in (1.4, 0.9, 0.9, 1.4)]
    last = body.chain("shaft", -1, (0, 0, 0), steps, radii, (-6, 6, 6, 10))
    for parent, place in ((0, 0), (last, 1)):
        for _ in range(traits.shared.integers(1, 4)):
            _add_knob(body, traits, parent, place, 1.1 * girth)
    return body


def lump(traits: Traits) -> Armature:
    body = Armature(symmetric=False)
    steps = [
        traits.near(0.2, 0.5, 1.3) * unit(FORWARD + traits.shared.normal(0, 0.5, 3))
        for _ in range(2)
    ]
    body.chain(
        "core", -1, (0, 0, 0), steps, [_oval(traits, 0.3) for _ in range(3)], (-12, 12, 12, 8)
    )
    for _ in range(traits.shared.integers(2, 7)):
        parent, place = int(traits.shared.integers(2)), traits.shared.random()
        _add_knob(body, traits, parent, place, traits.near(0.13, 0.28, 1.2))
    return body


def organ(traits: Traits) -> Armature:
    """A flattened, tapering curl, from a bean to a hippocampus."""
    body, length = Armature(symmetric=False), traits.near(0.12, 0.45, 1.15)
    curl, twist = traits.near(10, 32, 1.25), traits.shared.normal(0, 0.25)
    steps = [length * unit(pitched(curl * step) + twist * step**2 / 4 * LEFT) for step in range(4)]
    girths = 0.3 * np.geomspace(1, traits.near(0.35, 0.8, 1.15), 5)
    body.chain(
        "core", -1, (0, 0, 0), steps, [_oval(traits, girth) for girth in girths], (-6, 6, 6, 6)
    )
    for _ in range(traits.shared.integers(3)):
        parent, side = int(traits.shared.integers(4)), unit(traits.shared.normal(size=3))
        step, girth = 0.5 * girths[parent] * side, girths[parent] * traits.near(0.6, 0.8, 1.15)
        body.chain("lobe", parent, body[parent].start, [step], [girth] * 2, side=np.roll(side, 1))
    return body


def _add_knob(body: Armature, traits: Traits, parent: int, place: float, girth: float) -> None:
    out = unit(traits.shared.normal(size=3) + 2 * (place - 0.5) * FORWARD)
    step = body[parent].radii.mean() * traits.near(1.2, 2.2, 1.25) * out
    radii, side = [_oval(traits, girth) for _ in range(2)], np.cross(out, FORWARD)
    body.chain("knob", parent, body[parent].at(place), [step], radii, (-10, 10, 10, 0), side=side)


def _oval(traits: Traits, girth: float) -> tuple[float, float]:
    return girth * traits.near(0.8, 1.35, 1.2), girth * traits.near(0.55, 1.1, 1.2)

"""Aircraft that differ in their tails, wings and engines, from gliders to fighters."""

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.bodies.remesh import decimated
from tools.bodies.skeleton import FORWARD, LEFT, UP
from tools.families.armature import RIGID, Armature, pitched, toward
from tools.families.family import FAMILY_SIZE, Family, Individual
from tools.families.solids import Solids
from tools.families.stretching import stretched
from tools.families.traits import Traits, Typical

CELL, THINNEST, VERTEX_COUNT = 0.028, 0.025, 4500
TEMPLATE_SIZE = 0.45


def family(random: Generator) -> Family:
    """Each has its twins on an aircraft with the same parts, all of a typical size."""
    individuals = []
    for seed in random.integers(2**62, size=FAMILY_SIZE):
        own, typical = (Solids.of(_aircraft(kind(seed, 0, random))) for kind in (Traits, Typical))
        own = own.thickened(THINNEST)
        mesh = decimated(own.surface(CELL, random.uniform(0.1, 0.9)), VERTEX_COUNT)
        model = mesh.moved(own.carried(mesh.vertices, own.weights(mesh), typical))
        twins = np.hstack([TEMPLATE_SIZE * model.vertices, mesh.normals])
        individuals.append(Individual(mesh, twins))
    return stretched(Family(individuals, symmetric=True), random)


def _aircraft(traits: Traits) -> Armature:
    body, girth = Armature(), traits.size(0.07, 0.19)
    rear, nose = pitched(-traits.between(-2, 9)), pitched(-traits.between(0, 10))
    steps = [0.6 * rear, traits.size(0.7, 1.4) * FORWARD, traits.size(0.15, 0.6) * nose]
    radii = [girth * traits.size(0.25, 0.9), girth, girth, girth * traits.size(0.15, 0.7)]
    body.chain("fuselage", -1, (0, 0, 0), steps, radii)

    def add_plane(
        parent: int, start: FloatArray, out: FloatArray, span: float, chord: float
    ) -> int:
        step = span * toward(*(out - traits.between(-0.1, 0.9) * FORWARD))
        radii = [
            (chord, chord * traits.size(0.08, 0.25)),
            (chord * traits.size(0.2, 0.95), THINNEST),
        ]
        return body.chain("plane", parent, start, [step], radii, RIGID, side=FORWARD)

    start = body[0].at(traits.between(0.1, 0.45))
    fin = add_plane(0, start, UP, traits.size(0.22, 0.6), traits.size(0.1, 0.24))
    if traits.chance(0.4):
        start = body[1].at(traits.between(0.55, 0.9)) + 0.7 * girth * UP
        body.chain("canopy", 1, start, [0.2 * FORWARD], [0.5 * girth, 0.6 * girth])
    with body.both_sides():
        start = body[fin].at(max(traits.between(-1.5, 1), 0) ** 0.3)
        out = toward(1, traits.between(-0.15, 0.15), 0)
        add_plane(fin, start, out, traits.size(0.25, 0.6), traits.size(0.08, 0.2))
        start = body[1].at(traits.between(0.1, 0.75)) + traits.between(-0.7, 0.7) * girth * UP
        out = toward(1, traits.between(-0.12, 0.16), 0)
        wing = add_plane(1, start, out, traits.size(0.7, 1.7), traits.size(0.13, 0.45))
        for place in (0.36, 0.64)[: traits.shared.choice([0, 0, 1, 2])]:
            radius = traits.size(0.04, 0.075)
            start, step = body[wing].at(place) - 0.8 * radius * UP, body[wing].radii[0, 0] * FORWARD
            body.chain("engine", wing, start, [1.2 * step], [0.8 * radius, radius])
        if traits.chance(0.25):
            start = body[0].at(0.7) + girth * (LEFT + 0.3 * UP)
            body.chain("engine", 0, start, [0.25 * FORWARD], [0.45 * girth, 0.55 * girth])
    return body

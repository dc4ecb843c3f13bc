"""Chairs, benches and armchairs that differ in their slats, arms and stretchers.

Each is built around one unit seat, where its points are their own twins, and is then bent to size.
"""

from functools import partial

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.bodies.remesh import decimated
from tools.bodies.skeleton import FORWARD, LEFT, UP
from tools.families.armature import Armature, Profile
from tools.families.family import Family, Individual
from tools.families.solids import Solids
from tools.families.traits import Traits, family_traits, ratio

CELL, VERTEX_COUNT = 0.034, 4500
TEMPLATE_SIZE = 0.4


def family(random: Generator) -> Family:
    individuals = []
    for traits in family_traits(random):
        mesh = Solids.of(_chair(traits, random)).surface(CELL, random.uniform(0.05, 0.5))
        mesh = decimated(mesh, VERTEX_COUNT)
        twins = np.hstack([TEMPLATE_SIZE * mesh.vertices, mesh.normals])
        individuals.append(Individual(mesh.moved(_to_size(mesh.vertices, traits)), twins))
    return Family(individuals, symmetric=True)


def _chair(traits: Traits, random: Generator) -> Armature:
    """The seat spans -0.5 to 0.5 in x and z, the floor is at -1, and the back rises to 1."""
    body, post = Armature(), traits.size(0.028, 0.065)
    profile = Profile.BOX if random.random() < 0.5 else Profile.CYLINDER
    box, rod = partial(body.chain, profile=Profile.BOX), partial(body.chain, profile=profile)
    edge, board = 0.5 - post, traits.size(0.03, 0.11)
    box("seat", -1, -0.5 * FORWARD, [FORWARD], [(0.5, board)] * 2)

    def rail(low: float, high: float, width: float = 0.5) -> None:
        box("rail", 0, (0, low, -edge), [(high - low) * UP], [(width, max(0.7 * post, 0.028))] * 2)

    top = random.choice([0, 0.4, 0.6, 0.75, 0.88])
    rail(top, 1)
    style = random.choice(["open", "ladder", "splat", "slats"]) if top else "open"
    if style == "ladder":
        for height in np.linspace(0, top, random.integers(3, 5))[1:-1]:
            rail(height - 0.05, height + 0.04)
    elif style == "splat":
        rail(0, top, ratio(random, 0.08, 0.22))
    with body.both_sides():
        for x in np.linspace(0, 0.5, random.integers(2, 4), endpoint=False) * (style == "slats"):
            if x:
                rod("slat", 0, (x, 0, -edge), [top * UP], [0.03] * 2)
        rod("post", 0, (edge, 0, -edge), [UP], [post] * 2)
        for z in (edge, -edge):
            rod("leg", 0, (edge, 0, z), [-UP], [post, max(post * random.uniform(0.6, 1), 0.027)])
        if random.random() < 0.35:
            level, thin = -random.uniform(0.4, 0.75), [0.028] * 2
            rod("stretcher", 0, (edge, level, -edge), [2 * edge * FORWARD], thin)
            z = random.choice([0, edge])
            rod("stretcher", 0, (0, level, z), [edge * LEFT], thin, side=FORWARD)
        if random.random() < (0.75 if traits.chance(0.35) else 0.1):
            box("arm", 0, (edge, 0.42, -edge), [2 * edge * FORWARD], [(1.3 * post, post)] * 2)
            rod("rest", 0, (edge, 0, edge - 0.05), [0.42 * UP], [post] * 2)
    return body


def _to_size(points: FloatArray, traits: Traits) -> FloatArray:
    x, y, z = points.T
    above, below = y.clip(min=0), (-y).clip(min=0)
    rounded = 1 - traits.between(0, 0.25) * (2 * x * 2 * z) ** 2
    spread = rounded * (1 + traits.between(0, 0.35) * below ** traits.size(1, 2.5))
    width = traits.size(0.85, 1.5) * (1 + traits.between(0, 0.3) * z)
    bow = above.clip(max=0.5) * (1 - 4 * x**2)
    lean = traits.between(0, 0.3) * above**1.5 + traits.between(0, 0.4) * bow
    height = traits.size(0.7, 1.4) * above - traits.size(0.6, 1.25) * below
    height += traits.between(-0.03, 0.15) * above**2 * (1 - 4 * x**2)
    return np.column_stack([width * spread * x, height, spread * z - lean])

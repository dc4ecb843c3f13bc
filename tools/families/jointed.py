"""A family from a body plan: meshed once at its mean, then carried to each member and posed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import Mesh
from tools.bodies.skeleton import Figure
from tools.bodies.warp import waves
from tools.families.armature import Armature
from tools.families.family import Family, Individual, coordinates
from tools.families.fusing import CELL, FUSED_SHARE, fused
from tools.families.posing import Poser, chosen_pose, free_angles
from tools.families.solids import Solids
from tools.families.traits import Traits, family_traits

Plan = Callable[[Traits], Armature]

# In cells: the thinnest radius that survives marching cubes, on the template and when fusing.
THINNEST, THINNEST_FUSED = 0.95, 0.65
# Marching cubes makes this many vertices of each square cell of surface.
VERTICES_PER_CELL = 1.5
# Wavelengths over sqrt(area): muscles, and ribs or folds.
RELIEF_WAVELENGTHS = (0.22, 0.09)


class Style(NamedTuple):
    poser: Poser = free_angles
    vertex_count: int = 4800
    blends: tuple[float, float] = (0.15, 0.5)  # the width of fillets, over the radius
    relief: float = 0.07  # the most unevenness, over the radius
    fused_share: float = FUSED_SHARE
    fusing_cell: float = CELL


def jointed_family(plan: Plan, style: Style, random: Generator) -> Family:
    bodies = [plan(traits) for traits in family_traits(random)]
    mean, template = _template(Solids.of(*bodies), style, random)
    weights, twins = mean.weights(template), coordinates(template)
    names = [bone.name for bone in bodies[0].bones]
    parents = np.array([bone.parent for bone in bodies[0].bones])
    inherited = _relief(template, bodies[0].symmetric, random)

    individuals = []
    for body in bodies:
        solids, fusing = Solids.of(body), random.random() < style.fused_share
        if fusing:
            solids = solids.thickened(THINNEST_FUSED * style.fusing_cell * template.size)
        skin = template.moved(mean.carried(template.vertices, weights, solids))
        relief = inherited + random.random() * _relief(template, random.random() < 0.6, random)
        depths = style.relief * relief * (weights @ solids.radii.min(axis=(1, 2)))
        skin = skin.moved(skin.vertices + depths[:, None] * skin.normals)
        figure = Figure(skin, solids.starts, names, parents, weights)
        posed = figure.posed(chosen_pose(body, solids, figure, style.poser, fusing, random))
        individual = Individual(posed, twins)
        individuals.append(fused(individual, random, style.fusing_cell) if fusing else individual)
    return Family(individuals, bodies[0].symmetric)


def _template(solids: Solids, style: Style, random: Generator) -> tuple[Solids, Mesh]:
    """Thin parts are thickened here, and regain their size when the skin is carried back."""
    blend = random.uniform(*style.blends)
    count = style.vertex_count * random.uniform(0.88, 1.12)
    sides = 2 * np.pi * solids.radii[:, :, :2].mean(axis=(1, 2)) @ solids.lengths
    cell = np.sqrt(VERTICES_PER_CELL * sides / count)
    # The first area is a guess, which counts what is buried and leaves out the caps.
    for _ in range(3):
        thick = solids.thickened(THINNEST * cell)
        mesh = thick.surface(cell, blend)
        excess = len(mesh.vertices) / count
        if abs(excess - 1) < 0.12:
            break
        cell *= np.sqrt(excess)
    return thick, mesh


def _relief(template: Mesh, symmetric: bool, random: Generator) -> FloatArray:
    """(n,) heights, mostly under 1."""
    points = template.vertices / template.size
    if symmetric:
        points[:, 0] = np.abs(points[:, 0])
    coarse, fine = (waves(points, length, random)[:, 0] for length in RELIEF_WAVELENGTHS)
    return random.random() * coarse + random.uniform(0, 0.5) * fine

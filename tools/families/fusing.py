"""Meshing after posing, so that what touches grows together and the buried surface is gone."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from tools.bodies.closest_point import anchor
from tools.bodies.mesh import Mesh, unit
from tools.bodies.remesh import decimated, voxel_remesh
from tools.families.family import Individual

FUSED_SHARE = 1 / 3
# Over sqrt(area). This gives about 5,000 vertices, less those that are buried.
CELL = 0.017


def fused(
    individual: Individual,
    random: Generator,
    cell: float = CELL,
    most_vertices: int = 8000,
    remesh: Callable[[Mesh, float, Generator], Mesh] = voxel_remesh,
    reach: float = 1.0,
) -> Individual:
    """The outer surface alone. A web that is over `reach` cells from the old one has no twin."""
    posed = individual.mesh
    mesh = decimated(remesh(posed, cell * posed.size, random), most_vertices)
    anchors, distances = anchor(mesh, posed)
    twins = anchors.interpolate(individual.twins)
    twins[:, 3:6] = unit(twins[:, 3:6])
    twins[distances > reach * cell * posed.size] = np.nan
    return Individual(mesh, twins)

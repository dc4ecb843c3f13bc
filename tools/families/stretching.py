"""Variety for families that have no poses."""

import numpy as np
from numpy.random import Generator

from tools.families.family import Family

MOST_STRETCH = 1.4


def stretched(family: Family, random: Generator) -> Family:
    """Each individual scaled along the axes, which keeps planes flat and mirror images alike."""
    individuals = []
    for individual in family.individuals:
        vertices = individual.mesh.vertices * np.power(MOST_STRETCH, random.triangular(-1, 0, 1, 3))
        individuals.append(individual._replace(mesh=individual.mesh.moved(vertices)))
    return family._replace(individuals=individuals)

"""Mugs, cups, jugs and teapots: turned from a profile, with one handle."""

import numpy as np
from numpy.random import Generator
from scipy.interpolate import PchipInterpolator

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import Mesh
from tools.families.family import Family, Individual
from tools.families.fusing import fused
from tools.families.lofts import joined, lathe, tube
from tools.families.traits import Traits, family_traits, ratio

CELL, VERTEX_COUNT = 0.0125, 4500
STATIONS = 12  # along a wall or a handle
TEMPLATE_SIZE = 0.17


def family(random: Generator) -> Family:
    return Family([_vessel(traits, random) for traits in family_traits(random)], symmetric=True)


def _vessel(traits: Traits, random: Generator) -> Individual:
    closed, height = traits.chance(0.2), traits.size(1.1, 3.2)
    girths = [traits.size(0.5, 1), traits.size(0.85, 1.15), traits.size(0.8, 1.15)]
    girths.append(traits.size(0.3, 0.6) if closed else traits.size(0.8, 1.3))
    grips = traits.between(0.72, 0.9), traits.between(0.15, 0.45)
    handle = traits.size(0.5, 1.1), traits.size(0.07, 0.14), traits.between(-0.1, 0.3)
    spout, wall = closed or traits.chance(0.1), ratio(random, 0.09, 0.16)
    mesh = _shells(girths, height, wall, grips, handle, closed, spout)
    model = _shells([1] * 4, 2, 0.15, (0.8, 0.3), (0.8, 0.1, 0), closed, spout)
    twins = np.hstack([TEMPLATE_SIZE * model.vertices, model.normals])
    return fused(Individual(mesh, twins), random, CELL, VERTEX_COUNT, reach=np.inf)


def _shells(
    girths: list[float],
    height: float,
    wall: float,
    grips: tuple[float, float],
    handle: tuple[float, float, float],
    closed: bool,
    spout: bool,
) -> Mesh:
    """The same triangles for any sizes. `grips` are where the handle joins, as shares."""
    girth, shares = PchipInterpolator(np.linspace(0, 1, 4), girths), np.linspace(0, 1, STATIONS)
    outer = np.column_stack([girth(shares), height * shares])
    inner = np.column_stack([girth(shares) - wall, wall + (height - wall) * shares])
    lid = [(0.15, height + 0.1), (0.2, height + 0.3), (0, height + 0.35)]
    top = lid if closed else [*inner[::-1], *_floor(inner[0])[::-1]]
    shells = [lathe([*_floor(outer[0]), *outer, *top], 40)]

    reach, thickness, lift = handle
    levels = np.interp(np.cos(np.pi * shares), [-1, 1], grips[::-1])
    bow = np.sin(np.pi * shares) ** 0.7
    out = girth(levels) - wall / 3 + reach * bow.clip(0)
    shells.append(tube(np.column_stack([0 * out, height * levels + lift * bow, out]), thickness))
    if spout:
        path = np.column_stack([0 * shares, height * (0.4 + 0.5 * shares**1.5), -shares * reach])
        shells.append(tube(path - [0, 0, girth(0.4) - wall / 2], 0.22 - 0.12 * shares))
    return joined(*shells)


def _floor(edge: FloatArray) -> FloatArray:
    return np.column_stack([np.linspace(0, edge[0], 5, endpoint=False), np.full(5, edge[1])])

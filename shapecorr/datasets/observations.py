"""Individuals as the pair network meets them, with the truth between any two."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.datasets import damage, individuals
from shapecorr.datasets.deformation import warped
from shapecorr.datasets.individuals import Individual, Mishap
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.repair.parts import IN_A_VIEW, assemble
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import boundary_halfedges, halfedges, vertex_areas
from shapecorr.shape import Shape

Losses = dict[tuple[Mishap, ...], float]  # the chance of each
CUTS_ALONE: Losses = {(individuals.cut,): 1.0}
OTHER_LOSSES: Losses = {
    (individuals.holed,): 0.3,
    (individuals.seen_from_one_side,): 0.28,
    (individuals.lone_limb,): 0.34,
    (individuals.cut, individuals.holed): 0.08,
}
ONE_PIECE, CAPPED, FLOOR, PROP, CLOUD, WARPED = 0.7, 0.2, 0.025, 0.04, 0.015, 0.5
NORMAL_WEIGHT = 0.01  # keeps the two sides of an ear apart


class Observation(NamedTuple):
    surface: Surface  # of unit area
    boundary: BoolArray  # (n,)
    size: float  # its sqrt(area), where its whole has one
    template: FloatArray  # (n, 6)
    tolerance: float  # a point of the template farther than this from all of its own is missing

    def twins(self, template: FloatArray) -> IntArray:
        """(q,), its point that shows each of (q, 6) points of the template; -1 for none."""
        weights = np.array([1, 1, 1, *[NORMAL_WEIGHT] * 3], np.float32)
        ours, theirs = (np.nan_to_num(x * weights, nan=9) for x in (self.template, template))
        nearest = (theirs @ ours.T - 0.5 * (ours * ours).sum(axis=1)).argmax(axis=1)
        gaps = np.linalg.norm(self.template[nearest, :3] - template[:, :3], axis=1)
        return np.where(gaps < self.tolerance, nearest, -1)


def part_of(given: Individual, chances: Losses, random: Generator) -> Individual:
    odds = np.array([*chances.values()])
    losses = list(chances)[random.choice(len(chances), p=odds / odds.sum())]
    for loss in losses:
        given = loss(given, random)
    if random.random() < ONE_PIECE:
        given = individuals.in_one_piece(given)
    can_be_capped = losses in ((individuals.cut,), (individuals.lone_limb,))
    return individuals.capped(given) if can_be_capped and random.random() < CAPPED else given


def observe(given: Individual, random: Generator) -> Observation:
    """Perhaps warped, noisy, in company or as a point cloud."""
    if random.random() < WARPED:
        given = given._replace(vertices=warped(given.vertices, random))
    for chance, add in ((FLOOR, individuals.on_a_floor), (PROP, individuals.with_a_prop)):
        if random.random() < chance and given.area > 0.5 and given.is_one_piece:
            given = add(given, random)
    given = given.subdivided()
    size = given.area**0.5
    noise = random.normal(0, 0.0015 * random.random() ** 3, given.vertices.shape)
    given = given._replace(vertices=given.vertices / size + noise)
    edges = np.linalg.norm(np.subtract(*given.template[given.faces[:, :2].T, :3]), axis=1)
    tolerance = float(np.nanquantile(edges, 0.9))
    if random.random() < CLOUD:
        return _as_cloud(given, size, tolerance, random)

    vertices, faces, template = given
    kept, links = assemble(vertices, vertex_areas(vertices, faces), halfedges(faces), IN_A_VIEW)
    vertices, faces, template = given = given.only(faces[kept[faces[:, 0]]])
    extent = given.area**0.5
    surface = Surface.of_mesh(vertices / extent, faces, (np.cumsum(kept) - 1)[links])
    boundary = np.zeros(len(surface), bool)
    boundary[boundary_halfedges(faces)] = True
    boundary[surface.bridges] = False  # where one shell ends against another, the shape goes on
    return Observation(surface, boundary, size * extent, template.astype(np.float32), tolerance)


def _as_cloud(given: Individual, size: float, tolerance: float, random: Generator) -> Observation:
    points = damage.scattered_points(*given[:2], int(random.integers(2_600, 5_000)), random)
    cleaned = clean(Shape(points))
    nearest = KDTree(given.vertices).query(cleaned.outward(cleaned.surface.points))[1]
    boundary, template = np.zeros(len(nearest), bool), given.template[nearest].astype(np.float32)
    return Observation(cleaned.surface, boundary, size * cleaned.scale, template, 1.5 * tolerance)

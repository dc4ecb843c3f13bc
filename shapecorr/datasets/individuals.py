"""Members of a family of shapes, and what becomes of one on its way through a scanner."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.datasets import damage
from shapecorr.geometry.geodesics import distances_from, farthest_points
from shapecorr.geometry.graph import components, link
from shapecorr.geometry.repair.subdivision import split_long_edges
from shapecorr.geometry.triangles import boundary_halfedges, face_areas, halfedges, sum_by
from shapecorr.geometry.visibility import frame_around, spiral_directions

LONGEST_EDGE = 0.032  # of sqrt(area), which leaves over a thousand points


class Individual(NamedTuple):
    """A mesh whose whole has unit area. Points of two correspond if their `template` is equal."""

    vertices: FloatArray  # (n, 3)
    faces: IntArray  # (m, 3), outward
    template: FloatArray  # (n, 6), the position and normal of each vertex's twin; NaN for none

    @property
    def area(self) -> float:
        return float(face_areas(self.vertices, self.faces).sum())

    @property
    def is_one_piece(self) -> bool:
        return len(damage.largest_piece(self.vertices, self.faces)) == len(self.faces)

    def mirrored(self) -> "Individual":
        """Another member of the family, if its template is symmetric in the plane x = 0."""
        flip = np.array([-1, 1, 1], np.float32)
        return Individual(
            self.vertices * flip, self.faces[:, ::-1], self.template * np.tile(flip, 2)
        )

    def only(self, faces: IntArray) -> "Individual":
        used = np.bincount(faces.ravel(), minlength=len(self.vertices)) > 0
        return Individual(self.vertices[used], (np.cumsum(used) - 1)[faces], self.template[used])

    def beside(self, vertices: FloatArray, faces: IntArray) -> "Individual":
        """With vertices that have no twin, and faces that number them after its own."""
        template = np.vstack([self.template, np.full((len(vertices), 6), np.nan)])
        every = np.vstack([self.vertices, vertices])
        return Individual(every, np.vstack([self.faces, faces]), template)

    def subdivided(self) -> "Individual":
        columns = np.hstack([self.vertices, self.template])
        columns, faces, _ = split_long_edges(columns, self.faces, LONGEST_EDGE * self.area**0.5)
        return Individual(columns[:, :3], faces, columns[:, 3:])


Mishap = Callable[[Individual, Generator], Individual]


def cut(given: Individual, random: Generator) -> Individual:
    knife = damage.cut_by_plane if random.random() < 0.75 else damage.cut_by_ball
    return given.only(knife(given.vertices, given.faces, random.triangular(0.05, 0.6, 1), random))


def holed(given: Individual, random: Generator) -> Individual:
    share = random.uniform(0.35, 0.97)
    return given.only(damage.with_holes(given.vertices, given.faces, share, random))


def seen_from_one_side(given: Individual, random: Generator) -> Individual:
    return given.only(damage.one_side(given.vertices, given.faces, random))


def lone_limb(given: Individual, random: Generator) -> Individual:
    return around(given, extremity(given, random), random.uniform(0.04, 0.25))


def extremity(given: Individual, random: Generator) -> int:
    """A vertex among the few that lie farthest apart."""
    graph = link(given.vertices, halfedges(given.faces))
    ends = farthest_points(
        graph, int(random.integers(len(given.vertices))), int(random.integers(2, 8))
    )
    return int(ends.samples[-1])


def around(given: Individual, center: int, share: float) -> Individual:
    """The geodesic ball that holds this share of the area."""
    graph = link(given.vertices, halfedges(given.faces))
    distances = distances_from(graph, np.array([center]))[0]
    return given.only(damage.lowest(given.vertices, given.faces, distances, share))


def in_one_piece(given: Individual) -> Individual:
    return given.only(damage.largest_piece(given.vertices, given.faces))


def capped(given: Individual) -> Individual:
    """With a fan across each loop of its boundary."""
    edges = boundary_halfedges(given.faces)
    loop = np.unique(components(len(given.vertices), edges)[edges[:, 0]], return_inverse=True)[1]
    centers = sum_by(loop, given.vertices[edges[:, 0]], 0) / np.bincount(loop)[:, None]
    return given.beside(centers, np.column_stack([edges[:, ::-1], len(given.vertices) + loop]))


def on_a_floor(given: Individual, random: Generator) -> Individual:
    frame = frame_around(random.choice(spiral_directions(64)))
    lowest = given.vertices[(given.vertices @ frame[2]).argmin()]
    angles = np.linspace(0, 2 * np.pi, count := random.choice([4, 16]), endpoint=False)
    outline = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(0.15, 0.5, 2)
    corners = lowest + (np.vstack([outline, [0, 0]]) + random.normal(0, 0.04, 2)) @ frame[:2]
    fan = np.column_stack([np.arange(count), np.roll(np.arange(count), -1), np.full(count, count)])
    return given.beside(corners, len(given.vertices) + fan)


def with_a_prop(given: Individual, random: Generator) -> Individual:
    """An ellipsoid, from a stick to a shield, that touches it."""
    ball = spiral_directions(60)
    faces = ConvexHull(ball).simplices
    faces = np.where(np.linalg.det(ball[faces])[:, None] < 0, faces[:, ::-1], faces)
    prop = ball * np.exp(random.uniform(-4.2, -1.6, 3)) @ frame_around(random.choice(ball))
    grip = given.vertices[extremity(given, random)] - random.choice(prop)
    return given.beside(prop + grip, len(given.vertices) + faces)

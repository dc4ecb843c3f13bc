"""Find the loose bodies of a mesh: solids, such as bones, that may each move on their own.

They may touch. The shells of a character are no such bodies, since they end against each other or
pass through each other. Nor are the pieces of a scan, which would go on across their gaps.
"""

from copy import copy
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.graph import components
from shapecorr.geometry.repair.cleaning import FEWEST_VERTICES, SEAM_WIDTH, Cleaned
from shapecorr.geometry.repair.parts import CONTACT, CRUMB, MOST_CLUSTERS
from shapecorr.geometry.repair.welding import proper_faces, weld
from shapecorr.geometry.threads import cached_property
from shapecorr.geometry.triangles import (
    area_vectors,
    boundary_halfedges,
    halfedges,
    norms,
    unit_vectors,
)
from shapecorr.shape import Shape

SOLID = 0.9  # the share of the area that solids must hold
# Lengths are shares of a part's sqrt(area).
PINHOLE = 0.1  # a rim
OVERLAP = 0.02  # the depth to which two segmented bones may pass into each other
SUNKEN = 0.03  # of its area: a part with more than this inside another is fixed to it
PROBES = 500
OTHERS = "the other bodies"


class _Part:
    """A connected component."""

    def __init__(self, vertices: FloatArray, faces: IntArray) -> None:
        self.vertices, self.faces, self.rows = vertices, faces, np.unique(faces)
        self.points, self.vectors = vertices[self.rows], area_vectors(vertices, faces)
        self.size = float(np.sqrt(norms(self.vectors).sum()))

    @cached_property
    def closest(self) -> AABBTree:
        return AABBTree(self.points, np.searchsorted(self.rows, self.faces))

    def is_solid(self, others: list["_Part"]) -> bool:
        """Whether no hole faces another part. One may lie far off, or where the scan ends."""
        if len(self.rows) < FEWEST_VERTICES:  # such as a ground plane: it cannot be matched alone
            return False
        edges = boundary_halfedges(self.faces)
        loop = components(len(self.vertices), edges)[edges[:, 0]]
        lengths = np.bincount(loop, steps := norms(np.subtract(*self.vertices[edges.T])))
        for each in np.flatnonzero(lengths > PINHOLE * self.size):
            rim, width = self.vertices[edges[loop == each, 0]], lengths[each] / np.pi
            is_far = all(norms(other.offsets(rim)[0]).min() > width for other in others)
            raggedness = max(steps[loop == each].max(), CONTACT * self.size)
            if not (is_far or _bounds(rim, [self, *others], raggedness)):
                return False
        return True

    def offsets(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """From the closest points of this part, and its normals there."""
        found = self.closest(points)
        feet = found.interpolate(self.vertices, self.faces)
        return points - feet, unit_vectors(self.vectors[found.faces])

    def is_sunk_in(self, other: "_Part") -> bool:
        areas = norms(self.vectors)
        chosen = np.random.default_rng(0).choice(len(areas), PROBES, p=areas / areas.sum())
        probes = self.vertices[self.faces[chosen]].mean(axis=1)
        in_box = (other.points.min(axis=0) < probes) & (probes < other.points.max(axis=0))
        if len(probes := probes[in_box.all(axis=1)]) < SUNKEN * PROBES:
            return False
        corners = other.vertices[other.faces[:, 0]] - other.points.mean(axis=0)
        heights = np.vecdot(*other.offsets(probes)) * np.sign(np.vdot(corners, other.vectors))
        return bool(np.count_nonzero(heights < -OVERLAP * self.size) > SUNKEN * PROBES)


def loose_bodies(cleaned: Cleaned) -> IntArray:
    """(n,), the body of each vertex of the file, from 0. Crumbs go with the nearest."""
    shape, one = cleaned.shape, np.zeros(len(cleaned.own_point), np.int64)
    if not len(shape.faces) or (cleaned.own_point.min() >= 0 and not len(cleaned.surface.bridges)):
        return one
    usable = (np.abs(cleaned.vertices) < 1e9).all(axis=1) & ~shape.ignored
    vertices = np.where(usable[:, None], cleaned.vertices, 0)
    faces = shape.faces[usable[shape.faces].all(axis=1)]
    faces = weld(vertices, faces[proper_faces(faces)], SEAM_WIDTH)[faces]
    faces = faces[proper_faces(faces)]
    number = components(len(vertices), halfedges(faces))[faces[:, 0]]
    areas = np.bincount(number, norms(area_vectors(vertices, faces)))
    sizeable = [k for k in np.argsort(-areas)[:MOST_CLUSTERS] if areas[k] >= CRUMB * areas.max()]
    if len(sizeable) < 2:
        return one

    parts = [_Part(vertices, faces[number == each]) for each in sizeable]
    solids = [part for part in parts if part.is_solid([each for each in parts if each is not part])]
    if len(solids) < 2 or sum(part.size**2 for part in solids) < SOLID * areas.sum():
        return one
    fixed = [
        (i, j) for i, j in combinations(range(len(solids)), 2) if solids[j].is_sunk_in(solids[i])
    ]
    groups, body = components(len(solids), np.array(fixed, np.int64).reshape(-1, 2)), one - 1
    for part, group in zip(solids, groups, strict=True):
        body[part.rows] = group
    return _by_the_nearest(body, vertices, shape.faces[usable[shape.faces].all(axis=1)])


def only(shape: Shape, kept: BoolArray) -> Shape:
    """A copy in which a match ignores all but these vertices (n,). None is renumbered."""
    shape, others = copy(shape), len(shape.part_names)
    shape.vertex_parts = np.where(
        kept, -1 if shape.vertex_parts is None else shape.vertex_parts, others
    )
    shape.part_names = *shape.part_names, OTHERS
    shape.ignored_parts = shape.ignored_parts | {OTHERS}
    return shape


def _bounds(rim: FloatArray, parts: list[_Part], slack: float) -> bool:
    """Whether the rim lies in a plane that has all the parts on one side."""
    center = rim.mean(axis=0)
    normal = np.linalg.eigh(np.cov(rim.T))[1][:, 0]
    heights = np.concatenate([(part.points - center) @ normal for part in parts])
    return bool(np.ptp(rim @ normal) < 2 * slack and min(heights.max(), -heights.min()) < slack)


def _by_the_nearest(body: IntArray, vertices: FloatArray, faces: IntArray) -> IntArray:
    """Where `body` (n,) is -1. The corners of a triangle stay together."""
    known, unknown = np.flatnonzero(body >= 0), np.flatnonzero(body < 0)
    piece = components(len(vertices), halfedges(faces))
    first = np.unique(piece, return_index=True)[1][piece]
    body[unknown] = body[known[KDTree(vertices[known]).query(vertices[first[unknown]])[1]]]
    return body

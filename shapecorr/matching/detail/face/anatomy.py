"""A head taken apart: its skin, the edges of its eyes and mouth, their sides, and its other parts.

Lengths are millimetres in the mean face's frame.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.harmonic import harmonic_extension
from shapecorr.geometry.procrustes import Similarity
from shapecorr.geometry.threads import cached_property
from shapecorr.geometry.triangles import (
    corner_matrix,
    norms,
    unit_vectors,
    vertex_normals,
)
from shapecorr.matching.detail.face.openings import (
    COLUMNS,
    HOLE,
    SEALED,
    UNSURE,
    Opening,
    lower_lip,
    rooted,
)
from shapecorr.matching.detail.face.parts import EYES, Role, part_roles
from shapecorr.models.face import EDGES
from shapecorr.shape import Shape

MIDDLE, RADIUS = np.array([0, -10, -60.0]), 190.0  # of a ball that holds a head and its neck
FAR = 1e6  # in place of a coordinate that is not finite
LIFT, LIFT_WIDTH = 8.0, 12.0


class Head(NamedTuple):
    frame: Similarity
    landmarks: FloatArray
    skin: int  # the connected part that it is


@dataclass(frozen=True, eq=False)
class Face:
    """A mesh that has a face, with its seams welded and its lips parted.

    Its k points are the file's n vertices, followed by copies along the seam of sealed lips.
    """

    frame: Similarity  # from the file's; it reflects if the face is that of a mirror image
    landmarks: FloatArray  # (l, 3)
    points: FloatArray  # (k, 3)
    faces: IntArray  # (m, 3), in the file's order
    corners: IntArray  # (m, 3), the file's own
    parts: IntArray  # (k,), the connected part of each point, with 0 for the skin's
    roles: IntArray  # (k,)
    # (k,), positive on an upper lip or lid and negative on a lower, and fading away from them.
    # As a fourth coordinate, it keeps apart what touches.
    lifts: FloatArray
    inside: FloatArray  # (k,), how far the skin has gone into the mouth or under a lid
    rims: sparse.csr_array  # (3 openings x 2 edges x COLUMNS, k), points on the edges
    vertex_count: int

    def openings(self, points: FloatArray) -> list[Opening]:
        """The eyes and the mouth, once the points have moved to (k, 3)."""
        return [Opening(*edges) for edges in (self.rims @ points).reshape(-1, 2, COLUMNS, 3)]

    def within(self, radius: float, middle: FloatArray | float = 0.0) -> BoolArray:
        """(k,)"""
        return norms(self.points - middle) < radius

    def having(self, *roles: Role) -> BoolArray:
        """(m,), the triangles with most of their corners in one of these roles."""
        return np.isin(self._face_roles, roles)

    @cached_property
    def point_of_vertex(self) -> IntArray:
        """(n,). A vertex that both lips share counts as the upper's."""
        points, is_copy = np.arange(self.vertex_count), self.faces >= self.vertex_count
        for chosen in is_copy, ~is_copy:
            points[self.corners[chosen]] = self.faces[chosen]
        return points

    @cached_property
    def vertex_of_point(self) -> IntArray:
        """(k,)"""
        vertices = np.arange(len(self.points)) % self.vertex_count
        vertices[self.faces] = self.corners
        return vertices

    @cached_property
    def used(self) -> BoolArray:
        """(k,), the points of the head's triangles; the rest were welded to these."""
        corners = self.faces[self._face_roles != Role.NONE]
        return np.bincount(corners.ravel(), minlength=len(self.points)) > 0

    @cached_property
    def normals(self) -> FloatArray:
        """(k, 3), outward however the file is wound."""
        normals = vertex_normals(self.points, self.faces[self._face_roles != Role.NONE])
        front = self.used & (self.roles == Role.SKIN) & (self.inside == 0)
        outward = unit_vectors(self.points[front] - MIDDLE)
        return normals * np.copysign(1, np.vdot(normals[front], outward))

    @cached_property
    def _face_roles(self) -> IntArray:
        roles = np.sort(self.roles[self.faces], axis=1)
        return roles[:, 1] * (roles[:, 0] != Role.NONE)


def dissected(shape: Shape, leader: IntArray, parts: IntArray, head: Head) -> Face | None:
    """`leader` (n,) welds the seams, and `parts` (n,) numbers what is then connected."""
    with np.errstate(over="ignore", invalid="ignore"):
        points = head.frame(shape.vertices)
        near = (norms(points - MIDDLE) < RADIUS) & ~shape.ignored
    points, faces = np.where(np.abs(points) < FAR, points, FAR), leader[shape.faces]
    parts = np.where(parts == head.skin, 0, parts + 1)
    in_head = near[faces].all(axis=1)
    is_skin = in_head & (parts[faces[:, 0]] == 0)
    openings = [Opening.through(*(head.landmarks[edge] for edge in edges)) for edges in EDGES]
    roles = near * part_roles(points, faces[in_head], parts, openings)

    patches = []
    for at, eye in enumerate(EYES):
        ball = faces[in_head & (roles[faces[:, 0]] == eye)]
        traced = openings[at].traced(points, _around(points, faces[is_skin], openings[at]), ball)
        patches.append((parts == 0) & _between_lids(points, openings[at]) & (traced is None))
        openings[at] = traced or openings[at]
    roots, is_sealed = rooted(points, faces[is_skin], openings)
    lifts, inside = _lifts(points, faces[is_skin], roots, openings, is_sealed)
    for eye, patch in zip(EYES, patches, strict=True):
        roles[patch], lifts[patch], inside[patch] = eye, 0, 0

    copied: IntArray = np.empty(0, np.int64)
    if is_sealed:
        faces[is_skin], copied = _parted(points, faces[is_skin], lifts, openings[-1])
    lifts[copied] = np.abs(lifts[copied])
    lifts, every = np.append(lifts, -lifts[copied]), np.append(np.arange(len(points)), copied)
    points, parts, roles, inside = points[every], parts[every], roles[every], inside[every]
    rims = _rims(points, faces[is_skin & (roles[faces] == Role.SKIN).all(axis=1)], lifts, openings)
    if rims is None:
        return None
    return Face(
        head.frame,
        head.landmarks,
        points,
        faces,
        shape.faces,
        parts,
        roles,
        lifts,
        inside,
        rims,
        len(leader),
    )


def _around(points: FloatArray, faces: IntArray, opening: Opening) -> IntArray:
    near = norms(points - opening.center) < opening.width + 30
    return faces[near[faces].any(axis=1)]


def _between_lids(points: FloatArray, eye: Opening) -> BoolArray:
    is_open = (eye.upper - eye.lower)[:, 1].max() > UNSURE
    return eye.holds(points, -0.3) & (eye.beyond(points)[2] < HOLE) & is_open


def _lifts(
    points: FloatArray, skin: IntArray, roots: IntArray, openings: list[Opening], is_sealed: bool
) -> tuple[FloatArray, FloatArray]:
    """And how far inside each point is. They run on smoothly through sockets and the mouth.

    On sealed lips each point is wholly on one side: near the seam, that of its root.
    """
    lifts, inside, rows = np.zeros(len(points)), np.zeros(len(points)), np.flatnonzero(roots >= 0)
    own, root, free = points[rows], points[roots[rows]], np.zeros(len(points), bool)
    for opening in openings:
        above, below, deep = opening.beyond(root)
        across = opening.across(own) / (1 + 2 * UNSURE / opening.width)
        fading = np.exp(-((np.maximum(above, below) - UNSURE).clip(0) ** 2) / LIFT_WIDTH**2)
        fading *= np.exp(-(deep.clip(0) ** 2) / (2 * HOLE) ** 2)
        enters = opening.holds(root, 4 * UNSURE) & (roots[rows] != rows)
        over, under, behind = opening.beyond(own)
        sides = above - below
        if is_sealed and opening is openings[-1]:
            sides = np.where(enters & (np.maximum(over, under) > UNSURE), over - under, sides)
        else:
            free[rows] |= enters
        lifts[rows] += LIFT * np.sign(sides) * np.sqrt((1 - across**2).clip(0)) * fading
        inside[rows] += enters * behind.clip(0)
    if free.any():
        around = skin[free[skin].any(axis=1)]
        lifts[free] = harmonic_extension(points, around, ~free, lifts[~free, None], np.inf)[:, 0]
    return lifts, inside


def _parted(
    points: FloatArray, skin: IntArray, lifts: FloatArray, mouth: Opening
) -> tuple[IntArray, IntArray]:
    """The skin's triangles, and the points that were copied for the lower lip to end in."""
    across, behind = np.abs(mouth.across(points)), mouth.beyond(points)[2]
    on_lips = mouth.holds(points, 3 * UNSURE) & (behind < 3 * SEALED) & (lifts != 0)
    rows = np.flatnonzero(on_lips[skin].any(axis=1))
    lips = skin[rows]
    below = lower_lip(points, lips, lifts)
    copied = np.intersect1d(lips[below], lips[~below])
    copied = copied[on_lips[copied] & (across[copied] < 1)]
    renamed = np.arange(len(points))
    renamed[copied] = len(points) + np.arange(len(copied))
    skin = skin.copy()
    skin[rows[below]] = renamed[lips[below]]
    return skin, copied


def _rims(
    points: FloatArray, skin: IntArray, lifts: FloatArray, openings: list[Opening]
) -> sparse.csr_array | None:
    """Each edge, on the triangles of its own side. A face that lacks such is not whole."""
    rows = []
    for opening in openings:
        near = _around(points, skin, opening)
        for edge, side in zip(opening, (1, -1), strict=True):
            if not len(own := near[(side * lifts[near] >= 0).all(axis=1)]):
                return None
            found = AABBTree(points, own)(edge)
            rows.append(corner_matrix(own[found.faces], found.weights, len(points)))
    return sparse.vstack(rows, format="csr")

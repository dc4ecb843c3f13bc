"""Morph targets from one face to another. Lengths are millimetres on the mean face."""

import numpy as np
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray
from shapecorr.geometry.graph import link
from shapecorr.geometry.triangles import halfedges, norms
from shapecorr.matching.detail.face.anatomy import MIDDLE, RADIUS, Face
from shapecorr.matching.detail.face.pairing import FacePair
from shapecorr.matching.detail.face.parts import JAWS, Role
from shapecorr.shape import Shape
from shapecorr.transfer.morphing.contacts import clear_of_eyeballs, closed_alike
from shapecorr.transfer.morphing.deformation_transfer import DeformationTransfer
from shapecorr.transfer.morphing.loose_parts import Riders, Solids

ASTRAY = 4.0  # the inside of a mouth that lands this far off has no counterpart
BEYOND = 40.0  # skin that lies this far past the end of the source's has stopped moving
NECK = 40.0  # over which the motion fades at the edge of the head
USUAL = 0.12  # eyes and mouths whose widths differ by less than this move as far as each other
STILL = 0.005  # an offset that is shorter is none


class Expressions:
    """`places` (k, 3) are where a map takes the target's points, or NaN to go by the faces."""

    def __init__(self, source: Face, target: Face, pins: FloatArray, places: FloatArray) -> None:
        self.source, self.target = source, target
        pair, roles = FacePair(target, source, pins[:, [3, 4, 5, 0, 1, 2]]), target.roles
        self.rows = rows = np.flatnonzero(target.used & np.isin(roles, (Role.SKIN, *JAWS)))
        goals = np.where(np.isnan(places[rows]), pair.warped(rows), places[rows])
        landed, gaps = pair.landed(rows, goals)
        is_inner = (target.inside[rows] > 0) | (roles[rows] != Role.SKIN)
        trust = np.where(target.inside[rows] > 0, 1 / (1 + (gaps / ASTRAY) ** 4), 1)
        self.shares = np.where(is_inner, np.isfinite(gaps), np.exp(-((gaps / BEYOND) ** 4)))
        self.shares *= ((RADIUS - norms(target.points[rows] - MIDDLE)) / NECK).clip(0, 1)

        scales = _scales(source, target)
        faces = np.searchsorted(rows, target.faces[np.isin(target.faces, rows).all(axis=1)])
        points, turns = target.points[rows], scales[rows, None, None] * np.eye(3)
        self.transfer = DeformationTransfer(
            Shape(source.points, source.faces),
            points,
            link(points, halfedges(faces)).edges,
            landed,
            turns,
            trust,
        )
        self.solids, self.riders = Solids(source, target, scales), Riders(target)

    def __call__(self, theirs: FloatArray) -> FloatArray:
        """(k, 3), the offsets of the target's points, from those of the source's."""
        ours = np.zeros_like(self.target.points)
        ours[self.rows] = self.shares[:, None] * self.transfer(theirs)
        ours = closed_alike(self.source, self.target, theirs, self.solids(theirs, ours))
        ours = self.riders(clear_of_eyeballs(self.target, ours))
        return ours * (norms(ours) > STILL)[:, None]


def _scales(source: Face, target: Face) -> FloatArray:
    """(k,), so that a cartoon's small mouth gets a small smile."""
    ours, theirs = target.openings(target.points), source.openings(source.points)
    ratios = np.log([one.width / other.width for one, other in zip(ours, theirs, strict=True)])
    ratios -= ratios.clip(-USUAL, USUAL)
    ranges = cdist(target.points, [each.center for each in ours])
    weights = 1 / (1 + (ranges / [each.width for each in ours]) ** 4)
    return np.exp(weights @ ratios / (weights.sum(axis=1) + 0.05))

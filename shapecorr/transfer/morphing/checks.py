"""What an artist would see of a carried morph target, beside what the source's own shows."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.triangles import norms
from shapecorr.matching.detail.face.anatomy import Face
from shapecorr.matching.detail.face.openings import HOLE, UNSURE
from shapecorr.matching.detail.face.parts import EYES, Role
from shapecorr.shape import Shape
from shapecorr.transfer.distortion import DistortionCheck

SHUT = 0.15  # of an eye's opening at rest
SMALLEST_EYE = 25.0  # square millimetres; a smaller one is shut at rest
WORSE, VISIBLE = 2.0, 3e-4  # than the source's share of distorted area, and by this much


class Look(NamedTuple):
    """Of one morph target at full weight."""

    stretched: BoolArray  # (m,)
    folded: BoolArray  # (m,)
    share: float  # of the area that was looked at, which is either
    eyes: FloatArray  # (e,), the share of each that still shows; NaN if it is shut at rest

    def is_worse_than(self, other: "Look") -> bool:
        return self.share > WORSE * other.share + VISIBLE

    def left_open_by(self, other: "Look") -> float | None:
        """The most that shows of an eye which the other shuts."""
        shares = self.eyes[(other.eyes < SHUT) & np.isfinite(self.eyes)]
        return float(shares.max()) if len(shares) else None


class Inspector:
    """Looks at these (m,) triangles of a mesh."""

    def __init__(self, points: FloatArray, faces: IntArray, seen: BoolArray) -> None:
        self.points, self.seen, self.check = (
            points,
            seen,
            DistortionCheck(Shape(points, faces[seen])),
        )

    def __call__(self, offsets: FloatArray) -> Look:
        found, marks = self.check(self.points + offsets), np.zeros((2, len(self.seen)), bool)
        marks[:, self.seen] = found
        return Look(marks[0], marks[1], self.check.share(found.either), self._eyes(offsets))

    def _eyes(self, offsets: FloatArray) -> FloatArray:
        return np.empty(0)


class FaceInspector(Inspector):
    """Looks at the outer skin, and at the eyes from the front."""

    def __init__(self, face: Face) -> None:
        is_outer = (face.roles == Role.SKIN) & (face.inside < UNSURE)
        super().__init__(face.points, face.faces, is_outer[face.faces].all(axis=1))
        self.face, self.openings = face, face.openings(face.points)[: len(EYES)]
        solid = face.having(Role.SKIN, *EYES)
        near = (norms(face.points - each.center) < each.width + 2 * HOLE for each in self.openings)
        self.around = [np.flatnonzero(solid & each[face.faces].any(axis=1)) for each in near]
        self.at_rest = [self._shown(at, face.points) for at in range(len(EYES))]

    def _eyes(self, offsets: FloatArray) -> FloatArray:
        shares = np.full(len(EYES), np.nan)
        for at, area in enumerate(self.at_rest):
            if area > SMALLEST_EYE:
                shares[at] = self._shown(at, self.points + offsets) / area
        return shares

    def _shown(self, at: int, points: FloatArray) -> float:
        """The area in which the ball shows, or the hole that it would fill."""
        opening, rows = self.openings[at], self.around[at]
        shown, depths = opening.window.draw(points, self.face.faces[rows])
        pixels, is_ball = (
            opening.window.points(depths),
            self.face.having(*EYES)[rows[shown.ravel()]],
        )
        is_hole = (opening.beyond(pixels)[2] > HOLE) & opening.holds(pixels)
        return float(np.sum(is_hole | (is_ball & (shown.ravel() >= 0))) * opening.window.pixel**2)

"""Lids and lips that meet on one face must meet on the other. Lengths are millimetres."""

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.triangles import norms
from shapecorr.matching.detail.face.anatomy import Face
from shapecorr.matching.detail.face.openings import Opening
from shapecorr.matching.detail.face.parts import EYES, Role

AJAR = 1.5  # edges that are nearer than this at rest cannot close
NEARLY, OVERLAP = 0.8, 0.3  # lids that the source closes further than this share are to overlap
MOST_CLOSED = 1.15
MOST_GAIN, SLIGHT = 3.0, 0.5  # a motion that is shorter than the second is left as it is
LID = 14.0  # how far from its edge a lid reaches, at the least
LID_SLIDES, MARGIN = 1.0, 1.0  # a lid that moves less stays as it is, and so does its very edge
CLEARANCE, DENT = 0.2, 4.0  # over the ball; the most that a lid is lifted at once
ROUNDS = 4


def closed_alike(source: Face, target: Face, theirs: FloatArray, ours: FloatArray) -> FloatArray:
    """Scale `ours` (k, 3) at each opening, until it closes by the same share as the source's."""
    ours, skin = ours.copy(), np.flatnonzero(target.used & (target.roles == Role.SKIN))
    rests, (before, after) = target.openings(target.points), _gaps(source, theirs)
    for at, rest in enumerate(rests):
        is_ajar, x = before[at] > AJAR, rest.upper[:, 0]
        if not is_ajar.any() or not (before[at] - after[at] > SLIGHT).any():
            continue
        closed = np.interp(x, x[is_ajar], 1 - after[at, is_ajar] / before[at, is_ajar])
        height = (rest.upper - rest.lower)[:, 1].clip(0)
        shuts = ((closed - NEARLY) / (1 - NEARLY)).clip(0, 1) * (at < len(EYES))
        share = np.minimum(closed + shuts * (1 - closed).clip(0), MOST_CLOSED)
        wanted = share * height + OVERLAP * shuts * (height > AJAR)
        ranges = cdist(target.points[skin], np.vstack(rest)).min(axis=1)
        near = np.exp(-((ranges / max(LID, 1.2 * height.max())) ** 4))
        first, gains, found = ours[skin], np.ones(len(x)), before[at] - after[at]
        for _ in range(ROUNDS):
            gains *= (wanted * found + SLIGHT**2).clip(0) / (found**2 + SLIGHT**2)
            gains = np.where(closed > 0, gains.clip(max=MOST_GAIN), 1)
            gains = ndimage.gaussian_filter1d(gains, 0.6)
            extra = near * (np.interp(target.points[skin, 0], x, gains) - 1)
            ours[skin] = first * (1 + extra[:, None])
            found = np.subtract(*_gaps(target, ours))[at]
    for at, eye in enumerate(EYES):
        patch = (target.roles == eye) & (target.parts == 0)
        ours[patch] = _between(target.points[patch], rests[at], target.openings(ours)[at])
    return ours


def _gaps(face: Face, offsets: FloatArray) -> tuple[FloatArray, FloatArray]:
    """(3, COLUMNS), the heights of the openings, at rest and after the offsets."""
    before, change = (
        np.subtract(*np.swapaxes(face.openings(x), 0, 1)) for x in (face.points, offsets)
    )
    return before[..., 1], (before + change)[..., 1]


def _between(points: FloatArray, rest: Opening, offsets: Opening) -> FloatArray:
    """A scan's eye is one surface with its lids, which can only squeeze it."""
    above, below, _ = rest.beyond(points)
    shares = (below / np.minimum(above + below, -1e-9)).clip(0, 1)[:, None]
    upper, lower = (
        np.column_stack([np.interp(points[:, 0], edge[:, 0], axis) for axis in moves.T])
        for edge, moves in zip(rest, offsets, strict=True)
    )
    return shares * upper + (1 - shares) * lower


def clear_of_eyeballs(face: Face, offsets: FloatArray) -> FloatArray:
    """Lids through which a ball has come to show are lifted in front of it, half way too."""
    offsets = offsets.copy()
    for at, eye in enumerate(face.openings(face.points)[: len(EYES)]):
        near = (face.roles == Role.SKIN) & face.within(eye.width + LID, eye.center)
        slides = (norms(offsets) / LID_SLIDES - 1).clip(0, 1) * near
        ball = face.faces[face.having(EYES[at]) & (face.parts[face.faces[:, 0]] > 0)]
        if not len(ball) or not len(rows := np.flatnonzero(slides)):
            continue
        lids = face.faces[(near & (face.inside < DENT))[face.faces].all(axis=1)]
        at_rest = _dents(face, face.points, at, lids, ball)
        for weight in 1, 0.5, 1:
            moved = face.points + weight * offsets
            dents = slides * (_dents(face, moved, at, lids, ball) - at_rest).clip(0, DENT)
            if len(deep := np.flatnonzero(dents)):
                spread = np.exp(-cdist(moved[rows, :2], moved[deep, :2], "sqeuclidean") / DENT**2)
                offsets[rows, 2] += slides[rows] * (spread * dents[deep]).max(axis=1) / weight
    return offsets


def _dents(face: Face, points: FloatArray, at: int, lids: IntArray, ball: IntArray) -> FloatArray:
    """(k,), how far the triangles round each point lie in the ball, away from the eye's opening."""
    eye = face.openings(points)[at]
    (shown, depths), under = eye.window.draw(points, lids), eye.window.draw(points, ball)[1]
    sunk = (shown >= 0) & (under > depths)
    sunk &= ~eye.holds(eye.window.points(depths), MARGIN).reshape(sunk.shape)
    dents = np.zeros(len(points))
    np.maximum.at(dents, lids[shown[sunk]], (under[sunk] - depths[sunk] + CLEARANCE)[:, None])
    return dents

"""The parts of a head that are not its skin. Lengths are millimetres on the mean face."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.geodesics import nearest_source
from shapecorr.geometry.graph import link
from shapecorr.geometry.procrustes import nearest_rotations
from shapecorr.geometry.triangles import corner_matrix, halfedges, norms
from shapecorr.matching.detail.face.anatomy import Face
from shapecorr.matching.detail.face.parts import EYES, JAWS, Role
from shapecorr.models.face import CHIN

TOOTH = 25.0  # a part in the mouth that is longer may be a tongue, and bend
BENT = 1.0  # it does, if it strays this far from its jaw
CHIN_RADIUS, LASH = 20.0, 12.0
ROOT, NEIGHBORS = 1.0, 16  # a lash's root is this much farther from the skin than its nearest point


class _Solid(NamedTuple):
    theirs: IntArray  # the points of the source that it moves with
    pivots: tuple[FloatArray, FloatArray]  # on the source and on the target
    scale: float
    parts: list[IntArray]


class Solids:
    """Eyeballs and teeth move rigidly, as their counterparts do. Failing those, with the skull."""

    def __init__(self, source: Face, target: Face, scales: FloatArray) -> None:
        self.source, self.target, self.solids = source, target, []
        for role in *EYES, *JAWS:
            ours, theirs = (
                np.flatnonzero(face.used & (face.roles == role) & (face.parts > 0))
                for face in (target, source)
            )
            if not len(ours):
                continue
            if role in EYES and len(theirs):
                pivots = _center(source.points[theirs]), _center(target.points[ours])
            else:
                pivots = (
                    source.openings(source.points)[-1].center,
                    target.openings(target.points)[-1].center,
                )
            if role == Role.LOWER_JAW and not len(theirs):
                on_chin = norms(source.points - source.landmarks[CHIN]) < CHIN_RADIUS
                theirs = np.flatnonzero(source.used & (source.roles == Role.SKIN) & on_chin)
            parts = [ours[rows] for (rows,) in ndimage.value_indices(target.parts[ours]).values()]
            self.solids.append(_Solid(theirs, pivots, float(np.median(scales[ours])), parts))

    def __call__(self, theirs: FloatArray, ours: FloatArray) -> FloatArray:
        """`ours` (k, 3) has the offsets that the map gives, which a part that bends keeps."""
        ours, points = ours.copy(), self.target.points
        for leaders, (old, new), scale, parts in self.solids:
            turn, shift = _rigid_motion(self.source.points[leaders] - old, theirs[leaders])
            for rows in parts:
                rigid = (points[rows] - new) @ (turn - np.eye(3)).T + scale * shift
                if not _bends(points[rows], ours[rows], rigid):
                    ours[rows] = rigid
        return ours


def _bends(points: FloatArray, mapped: FloatArray, rigid: FloatArray) -> bool:
    """A tongue may be one part with the teeth. Once their jaw moves, most of the part decides."""
    if np.ptp(points, axis=0).max() < TOOTH or not mapped.any():
        return False
    strays, travel = norms(mapped - rigid), norms(rigid).mean()
    return bool((strays.max() if travel < BENT else np.median(strays)) > BENT + travel / 3)


def _center(points: FloatArray) -> FloatArray:
    """Of the best sphere, which for a flat disc is drawn to a point near it."""
    offsets = points - points.mean(axis=0)
    squares = np.vecdot(offsets, offsets)
    gram = offsets.T @ offsets + 1e-3 * (squares.sum() + 1) * np.eye(3)
    return points.mean(axis=0) + np.linalg.solve(gram, offsets.T @ (squares - squares.mean()) / 2)


def _rigid_motion(points: FloatArray, offsets: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The rotation and shift that most of the points agree on."""
    if len(points) == 0 or np.median(norms(offsets)) == 0:
        return np.eye(3), np.zeros(3)
    moved, weights = points + offsets, np.ones(len(points))
    for _ in range(8):
        before, after = (np.average(x, axis=0, weights=weights) for x in (points, moved))
        turn = nearest_rotations((weights * (moved - after).T) @ (points - before))
        misses = norms((points - before) @ turn.T + after - moved)
        weights = 1 / (1 + (misses / (np.median(misses) + 1e-6)) ** 2) ** 2
    return turn, after - turn @ before


class Riders:
    """Lashes and brows turn with the skin at their roots. What is worn shifts as a whole."""

    def __init__(self, face: Face) -> None:
        points, skin = face.points, face.faces[face.having(Role.SKIN)]
        # What reaches out of the head, such as a coat or long hair, stays where it is.
        is_whole = ~np.isin(face.parts, face.parts[face.roles == Role.NONE])
        rides = (face.roles == Role.TRIM) | (face.roles == Role.WORN)
        self.rows = rows = np.flatnonzero(face.used & rides & is_whole)
        if not len(rows):
            return
        under = AABBTree(points, skin)(points[rows])
        feet, part = (
            under.interpolate(points, skin),
            np.unique(face.parts[rows], return_inverse=True)[1],
        )
        # The tip of a lash may touch the lid too, but farther from its edge.
        from_edges = KDTree(face.rims @ points).query(points[rows])[0].clip(max=LASH)
        gaps = norms(feet - points[rows]) + from_edges / 2
        nearest = np.asarray(ndimage.minimum(gaps, part, np.arange(part.max() + 1)))
        roots = np.flatnonzero(gaps <= nearest[part] + ROOT)
        faces = np.searchsorted(rows, face.faces[np.isin(face.faces, rows).all(axis=1)])
        root = roots[nearest_source(link(points[rows], halfedges(faces)), roots)]
        is_worn = face.roles[rows] == Role.WORN
        root[is_worn] = np.flatnonzero(is_worn)
        self.feet = corner_matrix(skin[under.faces], under.weights, len(points))[root]
        self.worn = [
            each for (each,) in ndimage.value_indices((part + 1) * is_worn, ignore_value=0).values()
        ]

        lifted, outer = np.column_stack([points, face.lifts]), np.unique(skin)
        outer = outer[face.inside[outer] < ROOT]
        self.around = outer[
            KDTree(lifted[outer]).query(self.feet @ lifted, min(NEIGHBORS, len(outer)))[1]
        ]
        self.patches = points[self.around] - points[self.around].mean(axis=1, keepdims=True)
        self.arms = points[rows] - feet[root]

    def __call__(self, offsets: FloatArray) -> FloatArray:
        """(k, 3), with theirs beside the skin's."""
        if not len(self.rows):
            return offsets
        ours = self.feet @ offsets
        moves = ours.any(axis=1)
        patches = self.patches[moves]
        turns = nearest_rotations((patches + offsets[self.around[moves]]).mT @ patches)
        turned = np.zeros_like(ours)
        turned[moves] = np.einsum("qij,qj->qi", turns - np.eye(3), self.arms[moves])
        for rows in self.worn:
            ours[rows], turned[rows] = np.median(ours[rows], axis=0), 0
        offsets = offsets.copy()
        offsets[self.rows] = ours + turned
        return offsets

"""The map between two faces: a warp through their landmarks, and then closest points by role.

The warp is a biharmonic spline, in a space where the lifts keep lips and lids apart. It is refined
by iterative closest points. Lengths are millimetres on the mean face.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.closest_points import SurfacePoints, SurfaceWalk
from shapecorr.geometry.triangles import blocks, face_areas, norms, unit_vectors, vertex_areas
from shapecorr.matching.detail.face.anatomy import LIFT, Face
from shapecorr.matching.detail.face.openings import COLUMNS
from shapecorr.matching.detail.face.parts import EYES, JAWS, Role

GUIDES = [*range(12, 24), *range(32, 39)]  # the landmarks that lie on no edge of an opening
SAMPLES, ROUNDS = 450, (30.0, 12.0, 5.0)  # of closest points, and the slack that each round has
RIM_SLACK, GUIDE_SLACK, PIN_SLACK = 1.0, 3.0, 0.01
GIVES_WAY = 12.0  # a landmark, to a pin of the user's
FADING = 10.0  # the gap at which a closest point has lost half its pull
NORMAL_WEIGHT, INSIDE_WEIGHT = 4.0, 0.5
SPOT_AREA, MOST_SPOTS = 12.0, 40_000


class Landings(NamedTuple):
    places: SurfacePoints  # on the other's triangles; -1 where it has no counterpart at all
    gaps: FloatArray  # (q,), from where the warp had put each point


class FacePair:
    """Takes the points of `ours` to `theirs`. `pins` (p, 6) are in the files' frames."""

    def __init__(self, ours: Face, theirs: Face, pins: FloatArray) -> None:
        self.ours, self.theirs = ours, theirs
        # A triangle that joins two lips or two lids belongs to neither.
        lifts = theirs.lifts[theirs.faces]
        self._whole = (lifts.min(axis=1) > -1) | (lifts.max(axis=1) < 1)
        self._skin = _Ground(theirs, theirs.having(Role.SKIN) & self._whole)
        held, goals, slack = self._held(ours.frame(pins[:, :3]), theirs.frame(pins[:, 3:]))
        self._fit(held, goals, slack)
        rows = _sampled(ours)
        both = np.vstack([held, _lifted(ours)[rows]])
        for loose in ROUNDS:
            feet, normals = self._skin.nearest(self._features(rows, moved := self.warped(rows)))
            steps = np.vecdot(feet - moved, normals)[:, None] * normals
            doubts = loose * (1 + (norms(feet - moved) / FADING) ** 4)
            self._fit(both, np.vstack([goals, moved + steps]), np.append(slack, doubts))

    def warped(self, rows: IntArray) -> FloatArray:
        """(q, 3), where these of our points go, which is near their skin but not on it."""
        lifted = _lifted(self.ours)[rows]
        shifts = [
            cdist(lifted[each], self._centers) @ self._pulls for each in blocks(len(rows) + 1)
        ]
        return lifted[:, :3] + np.vstack(shifts) + self._shift

    def landed(self, rows: IntArray, goals: FloatArray) -> Landings:
        """These of our points, each on its own kind, as near as can be to its goal (q, 3)."""
        faces, weights = np.full(len(rows), -1), np.zeros((len(rows), 3))
        for role in np.unique(self.ours.roles[rows]):
            own = np.flatnonzero(self.ours.roles[rows] == role)
            if ground := self._ground(Role(role)):
                features = self._features(rows[own], goals[own])
                if role in JAWS:  # the warp knows only where the lips are
                    for _ in range(4):
                        some = features[:: 1 + len(own) // 300]
                        features[:, :3] += np.median(ground.nearest(some)[0] - some[:, :3], axis=0)
                faces[own], weights[own] = ground(features)
        places = SurfacePoints(faces, weights)
        gaps = norms(places.interpolate(self.theirs.points, self.theirs.faces) - goals)
        return Landings(places, np.where(faces >= 0, gaps, np.inf))

    def _ground(self, role: Role) -> "_Ground | None":
        if role == Role.SKIN:
            return self._skin
        kinds = (Role.TRIM, Role.SKIN) if role == Role.TRIM else (role,)
        if self.theirs.having(role).any():
            return _Ground(self.theirs, self.theirs.having(*kinds) & self._whole)
        return self._skin if role in (*EYES, Role.TRIM) else None

    def _held(
        self, here: FloatArray, there: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Lifted points of ours, their goals, and the slack of each."""
        ours, theirs = self.ours, self.theirs
        on_head = (norms(here) < 150) & (norms(there) < 150)
        loose = np.vstack([ours.landmarks[GUIDES], here[on_head]])
        skin = np.flatnonzero(ours.used & (ours.roles == Role.SKIN))
        lifts = ours.lifts[skin[cdist(loose, ours.points[skin]).argmin(axis=1)]]
        held = np.vstack([ours.rims @ _lifted(ours), np.column_stack([loose, lifts])])
        goals = np.vstack([theirs.rims @ theirs.points, theirs.landmarks[GUIDES], there[on_head]])
        slack = np.repeat(
            [RIM_SLACK, GUIDE_SLACK, PIN_SLACK], [6 * COLUMNS, len(GUIDES), on_head.sum()]
        )
        kept = cdist(held[:, :3], here[on_head]).min(axis=1, initial=np.inf) > GIVES_WAY
        kept |= slack == PIN_SLACK
        return held[kept], goals[kept], slack[kept]

    def _fit(self, lifted: FloatArray, goals: FloatArray, slack: FloatArray) -> None:
        system = np.pad(cdist(lifted, lifted) - np.diag(slack), (0, 1), constant_values=1)
        system[-1, -1] = 0
        solution = np.linalg.solve(system, np.vstack([goals - lifted[:, :3], np.zeros(3)]))
        self._centers, self._pulls, self._shift = lifted, solution[:-1], solution[-1]

    def _features(self, rows: IntArray, positions: FloatArray) -> FloatArray:
        return np.column_stack([positions, _traits(self.ours)[rows]])


class _Ground:
    """Some triangles of a face, on which to land where the surface faces and lies alike."""

    def __init__(self, face: Face, chosen: BoolArray) -> None:
        self.rows = np.flatnonzero(chosen)
        faces = face.faces[self.rows]
        counts = np.ceil(face_areas(face.points, faces) / SPOT_AREA).clip(1).astype(int)
        self.under = np.arange(len(faces)).repeat(counts)[:: 1 + counts.sum() // MOST_SPOTS]
        weights = np.random.default_rng(0).dirichlet(np.ones(3), len(self.under))
        weights[counts[self.under] == 1] = 1 / 3
        values = np.column_stack([face.points, _traits(face)])
        self.spots = SurfacePoints(self.under, weights).interpolate(values, faces)
        self.tree = KDTree(self.spots, balanced_tree=False)
        self.walk = SurfaceWalk(face.points, faces)

    def nearest(self, features: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Roughly: points and their normals."""
        spots = self.spots[self._spot(features)]
        return spots[:, :3], unit_vectors(spots[:, 3:6])

    def __call__(self, features: FloatArray) -> SurfacePoints:
        spots = self._spot(features)
        # A lip may reach behind the other, and lie nearer to the inside of that.
        swapped = (np.abs(features[:, -2]) > LIFT / 2) & (
            features[:, -2] * self.spots[spots, -2] < 1
        )
        spots[swapped] = self._spot(features[swapped] * [1, 1, 1, 1, 1, 1, 4, 1])
        found = self.walk.slide(features[:, :3], self.under[spots])
        return SurfacePoints(self.rows[found.faces], found.weights)

    def _spot(self, features: FloatArray) -> IntArray:
        return self.tree.query(features, eps=0.3)[1]


def _lifted(face: Face) -> FloatArray:
    return np.column_stack([face.points, face.lifts])


def _traits(face: Face) -> FloatArray:
    inside = INSIDE_WEIGHT * face.inside.clip(max=20)
    return np.column_stack([NORMAL_WEIGHT * face.normals, face.lifts, inside])


def _sampled(face: Face) -> IntArray:
    """Points of the outer skin, most of them on the face itself."""
    areas = vertex_areas(face.points, face.faces[face.having(Role.SKIN)])
    rows = np.flatnonzero((areas > 0) & (face.inside == 0) & (face.roles == Role.SKIN))
    points = face.points[rows]
    order = KDTree(points, balanced_tree=False).indices  # steps along it spread the samples evenly
    totals = np.cumsum((areas[rows] / (1 + (norms(points) / 75) ** 4))[order])
    return np.unique(rows[order[np.searchsorted(totals, np.linspace(0, totals[-1], SAMPLES))]])

"""Which limbs pass through the rest of the body, judged on balls inscribed in it."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from shapecorr.arrays import BoolArray, FloatArray
from tools.bodies.mesh import unit
from tools.bodies.physique import FOOT, HAND
from tools.bodies.skeleton import Figure

# Enough for about 15 balls in each hand.
BALL_COUNT = 600
# Flesh gives way: two balls may overlap by this share of the smaller one's radius.
SOFTNESS = 0.5
# Hips and shoulders belong to no part, because a limb always overlaps the trunk there.
TRUNK = ("spine01", "spine02", "spine03", "spine04", "neck", "head")
LEG = ("upperleg02", "lowerleg", *FOOT)
ARM = ("upperarm02", "lowerarm", *HAND)
PELVIS = ("root", "pelvis", "spine05", "upperleg01")


class Contact:
    def __init__(self, figure: Figure, random: Generator) -> None:
        skin = figure.skin
        faces = random.choice(len(skin.faces), BALL_COUNT, p=skin.face_areas / skin.size**2)
        faces = np.unique(faces)
        points = skin.vertices[skin.faces[faces]].mean(axis=1)
        normals, corners = unit(skin.vector_areas[faces]), skin.faces[faces, 0]

        # The ball tangent at p that passes through q has curvature 2 (p - q).n / |p - q|^2.
        depths = np.vecdot(points, normals)[:, None] - normals @ points.T
        curvatures = 2 * depths / (cdist(points, points, "sqeuclidean") + 1e-9)
        radii = 1 / curvatures.max(axis=1).clip(min=10 / skin.size)

        limbs = [figure.share(*limb, suffix=side) for limb in (LEG, ARM) for side in (".L", ".R")]
        self._limbs = np.array(limbs)[:, corners] > 0.5
        trunk, pelvis = (figure.share(*part)[corners] > 0.5 for part in (TRUNK, PELVIS))
        # A leg yields to the trunk and the other leg; an arm yields to everything.
        left_leg, right_leg, left_arm, right_arm = self._limbs
        body = trunk | pelvis | left_leg | right_leg
        self._obstacles = [trunk | right_leg, trunk | left_leg, body | right_arm, body | left_arm]

        self._figure, self._weights = figure, figure.weights[corners]
        self._centers = points - radii[:, None] * normals
        clearance = radii[:, None] + radii - SOFTNESS * np.minimum.outer(radii, radii)
        # What already overlaps at rest, like heavy thighs, may go on doing so.
        self._clearance = np.minimum(clearance, 0.9 * cdist(self._centers, self._centers))

    def blocked(self, rotations: FloatArray) -> tuple[BoolArray, BoolArray]:
        """For the (2,) legs and the (2,) arms, left first: whether it is inside another part."""
        maps = (self._weights @ rotations.reshape(-1, 9)).reshape(-1, 3, 3)
        centers = np.einsum("nij,nj->ni", maps, self._centers)
        centers += self._weights @ self._figure.shifts(rotations)
        overlap = cdist(centers, centers) < self._clearance
        pairs = zip(self._limbs, self._obstacles, strict=True)
        blocked = np.array([overlap[limb][:, obstacle].any() for limb, obstacle in pairs])
        return blocked[:2], blocked[2:]

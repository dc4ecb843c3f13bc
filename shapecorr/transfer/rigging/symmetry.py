"""Give a symmetric figure a symmetric skeleton, whatever its pose."""

import numpy as np
from scipy.optimize import least_squares

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.triangles import area_vectors, norms, unit_vectors
from shapecorr.transfer.rigging.anatomy import Anatomy
from shapecorr.transfer.rigging.articulation import Pose
from shapecorr.transfer.rigging.skin import Skin
from shapecorr.transfer.rigging.surface_fit import SurfaceFit

MIRRORED = 0.2  # in radii, how far from the surface a point's mirror image may lie
MOSTLY = 0.7  # of a bone's skin
UNEQUAL = 1.3  # a bone that is this many times its twin's length was not meant to equal it
PROBES, ROUNDS = 600, 5


class Mirror:
    """The bones on which both bodies are their own mirror images, as they stand."""

    def __init__(self, surface: SurfaceFit, target: Skin, pose: Pose, fixed: BoolArray) -> None:
        anatomy, radii = surface.model.anatomy, surface.model.radii
        self.twins, self.fixed, self.bones = anatomy.twins, fixed, np.zeros(len(radii), bool)
        self.ours: FloatArray = np.eye(4)
        self.theirs: FloatArray = np.eye(4)
        self._trust = np.ones(len(radii))
        if not len(anatomy.limbs):
            return
        self.ours = _reflection(_plane_between(anatomy, anatomy.joints))
        points = surface.theirs.points
        self.theirs = _reflection(_refined(_plane_between(anatomy, pose.joints), target, surface))

        images, weights = _moved(points, self.theirs), surface.weights[surface.nearest(pose)]
        near = norms(target.closest(images) - images) < MIRRORED * (weights @ radii)
        self.bones = near @ weights >= MOSTLY * weights.sum(axis=0)
        gaps = norms(_moved(anatomy.joints, self.ours)[self.twins] - anatomy.joints)
        self.bones &= anatomy.in_body & (gaps < MIRRORED * anatomy.radii)
        self.bones &= self.bones[self.twins]
        for node in anatomy.linked:  # a mirror image that lands on another limb is chance
            if self.twins[parent := anatomy.parents[node]] != parent:
                self.bones[node] &= self.bones[parent]

        # The side that fits better decides, and it is judged with all that hangs from it.
        misses, counts = (anatomy.below @ each + 1e-3 for each in surface.misfits(pose))
        self._trust = np.where(fixed, 1e100, (counts / misses) ** 8)

    def __call__(self, pose: Pose) -> Pose:
        twin = Pose(*(each[self.twins] for each in pose))
        images = (
            self.theirs[:3, :3] @ twin.linear @ self.ours[:3, :3],
            _moved(twin.linear @ self.ours[:3, 3] + twin.shifts, self.theirs),
            _moved(twin.joints, self.theirs),
        )
        free = self.bones & ~self.fixed
        share = free * self._trust[self.twins] / (self._trust + self._trust[self.twins])
        return Pose(*(a + (share * (b - a).T).T for a, b in zip(pose, images, strict=True)))


def equalized(anatomy: Anatomy, joints: FloatArray, fixed: BoolArray) -> FloatArray:
    """The least move, in radii, that makes left and right bones equally long."""
    lengths = anatomy.lengths(joints)[anatomy.equal_bones]
    pairs = anatomy.equal_bones[lengths.max(axis=1) < UNEQUAL * lengths.min(axis=1)]
    rows, give = np.arange(len(pairs)), (anatomy.radii * ~fixed)[:, None]
    for _ in range(ROUNDS * bool(len(pairs))):
        slopes = np.zeros((len(pairs), *joints.shape))
        for ends, sign in zip(pairs.T, (1, -1), strict=True):
            along = sign * unit_vectors(joints[ends] - joints[anatomy.parents[ends]])
            slopes[rows, ends] += along
            slopes[rows, anatomy.parents[ends]] -= along
        excess = anatomy.lengths(joints)[pairs] @ [1, -1]
        steps = np.linalg.lstsq((slopes * give).reshape(len(pairs), -1), excess, rcond=1e-3)[0]
        joints = joints - give * steps.reshape(-1, 3)
    return joints


def _plane_between(anatomy: Anatomy, joints: FloatArray) -> FloatArray:
    """(4,), a unit normal and an offset. Limbs begin at the trunk, so a pose moves them least."""
    firsts = anatomy.limbs
    across = joints[firsts] - joints[anatomy.twins[firsts]]
    normal = np.linalg.eigh(across.T @ across)[1][:, -1]
    return np.append(normal, joints[firsts].mean(axis=0) @ normal)


def _refined(plane: FloatArray, target: Skin, surface: SurfaceFit) -> FloatArray:
    """The plane nearby that takes most of the surface onto itself."""
    chances = surface.theirs.areas / surface.theirs.areas.sum()
    points = np.random.default_rng(0).choice(surface.theirs.points, PROBES, p=chances)
    middle = points.mean(axis=0)
    points, plane = (points - middle) / target.size, plane.copy()
    plane[3] = (plane[3] - plane[:3] @ middle) / target.size

    def heights(plane: FloatArray, goals: FloatArray, normals: FloatArray) -> FloatArray:
        return np.vecdot(_moved(points, _reflection(plane)) - goals, normals)

    for width in np.geomspace(0.03, 0.002, ROUNDS + 3):
        found = target.tree(middle + target.size * _moved(points, _reflection(plane)))
        goals = (found.interpolate(target.vertices, target.faces) - middle) / target.size
        normals = unit_vectors(area_vectors(target.vertices, target.faces[found.faces]))
        fit = least_squares(
            heights, plane, loss="cauchy", f_scale=width, max_nfev=4, args=(goals, normals)
        )
        plane = fit.x / norms(fit.x[:3])
    return np.append(plane[:3], target.size * plane[3] + plane[:3] @ middle)


def _reflection(plane: FloatArray) -> FloatArray:
    """(4, 4)"""
    normal, offset = plane[:3], plane[3]
    return np.eye(4) - 2 * np.outer([*normal, 0], [*normal, -offset]) / (normal @ normal)


def _moved(points: FloatArray, matrix: FloatArray) -> FloatArray:
    return points @ matrix[:3, :3].T + matrix[:3, 3]

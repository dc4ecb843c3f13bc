"""Iterative closest points, point to plane (Chen and Medioni 1992), with a free scale."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import eigvalsh
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray
from shapecorr.geometry.procrustes import Similarity

# From (q, 3) points to the closest points of a surface, and its normals there.
Projection = Callable[[FloatArray], tuple[FloatArray, FloatArray]]

DAMPING = 1e-6  # a sphere leaves its rotation free


def icp(
    points: FloatArray, onto: Projection, start: Similarity, rounds: int, *, scaling: bool = True
) -> Similarity:
    """Points that lie much farther off than most count for little."""
    pose, free = start, np.arange(7) < 6 + scaling
    for _ in range(rounds):
        feet, normals = onto(moved := pose(points))
        heights, center = np.vecdot(feet - moved, normals), moved.mean(axis=0)
        # On a cloud, the gaps are mostly its spacing, and only the heights show a misfit.
        misses = np.stack([np.linalg.norm(feet - moved, axis=1), np.abs(heights)])
        misses /= 3 * np.median(misses, axis=1, keepdims=True) + 1e-12
        weights = 1 / (1 + misses.max(axis=0) ** 2) ** 2
        jacobian = lifts(moved - center, normals) * free
        system = (weighted := jacobian.T * weights) @ jacobian
        system += DAMPING * np.trace(system) * np.eye(7)
        step = np.linalg.solve(system, weighted @ heights)
        turn, growth = Rotation.from_rotvec(step[:3]).as_matrix(), float(np.exp(step[6]))
        shift = center + step[3:6] + growth * turn @ (pose.shift - center)
        pose = Similarity(turn @ pose.rotation, growth * pose.scale, shift)
    return pose


def lifts(arms: FloatArray, normals: FloatArray) -> FloatArray:
    """(n, 7), how far each turn, shift and growth about the origin lifts a point off its plane."""
    return np.column_stack([np.cross(arms, normals), normals, np.vecdot(arms, normals)])


def firmness(points: FloatArray, ours: FloatArray, theirs: FloatArray) -> float:
    """The least share of a rigid motion that lifts one surface off another (Gelfand et al. 2003).

    It is zero on a plane, a sphere, a tube or a screw. The (n, 3) normals of both surfaces are
    multiplied, so that noise, which is not the same on both, does not pass for relief.
    """
    arms = points - points.mean(axis=0)
    lifted = lifts(arms, ours)[:, :6].T @ lifts(arms, theirs)[:, :6]
    along_axes = [lifts(arms, np.broadcast_to(axis, arms.shape))[:, :6] for axis in np.eye(3)]
    moved = sum(each.T @ each for each in along_axes) + 1e-12 * np.eye(6)
    return float(np.sqrt(max(eigvalsh(lifted + lifted.T, 2 * moved)[0], 0)))

"""Iterative closest points, point to plane (Chen and Medioni 1992), with a free scale."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray
from shapecorr.geometry.procrustes import Similarity

# From (q, 3) points to the closest points of a surface, and its normals there.
Projection = Callable[[FloatArray], tuple[FloatArray, FloatArray]]

DAMPING = 1e-6  # a sphere leaves its rotation free


def icp(points: FloatArray, onto: Projection, start: Similarity, rounds: int) -> Similarity:
    """Points that lie much farther off than most count for little."""
    pose = start
    for _ in range(rounds):
        feet, normals = onto(moved := pose(points))
        gaps, center = np.linalg.norm(feet - moved, axis=1), moved.mean(axis=0)
        weights = 1 / (1 + (gaps / (3 * np.median(gaps) + 1e-12)) ** 2) ** 2
        arms = moved - center
        jacobian = np.column_stack([np.cross(arms, normals), normals, np.vecdot(arms, normals)])
        system = (weighted := jacobian.T * weights) @ jacobian
        system += DAMPING * np.trace(system) * np.eye(7)
        step = np.linalg.solve(system, weighted @ np.vecdot(feet - moved, normals))
        turn, growth = Rotation.from_rotvec(step[:3]).as_matrix(), float(np.exp(step[6]))
        shift = center + step[3:6] + growth * turn @ (pose.shift - center)
        pose = Similarity(turn @ pose.rotation, growth * pose.scale, shift)
    return pose

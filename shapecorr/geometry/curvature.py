"""Principal curvatures of oriented points, from how their normals turn."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray

RIDGE = 0.02  # for neighbours that lie in a row


def principal_curvatures(points: FloatArray, normals: FloatArray, around: IntArray) -> FloatArray:
    """(n, 2), the larger first, and positive where convex. `around` is (n, k) neighbours.

    The shape operator is fitted by least squares, as by Rusinkiewicz (2004) on triangles.
    """
    upward = normals[:, :, None] * normals[:, None]
    steps, turns = ((x[around] - x[:, None]) @ (np.eye(3) - upward) for x in (points, normals))
    spread = steps.mT @ steps
    sizes = np.trace(spread, axis1=1, axis2=2)[:, None, None] + 1e-12
    operators = np.linalg.solve(spread + sizes * (upward + RIDGE * np.eye(3)), steps.mT @ turns)
    mean = np.trace(operators, axis1=1, axis2=2) / 2
    squares = ((operators + operators.mT) ** 2).sum(axis=(1, 2)) / 8
    half_gap = np.sqrt(np.maximum(squares - mean**2, 0))
    return np.column_stack([mean + half_gap, mean - half_gap])

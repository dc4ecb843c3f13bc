"""Polygons of mixed sizes, held as one flat list of corners and a size for each."""

import numpy as np

from shapecorr.arrays import IntArray


def ranks(sizes: IntArray) -> IntArray:
    """Count from zero within each group: sizes [2, 3] give [0, 1, 0, 1, 2]."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def spans(starts: IntArray, sizes: IntArray, step: int = 1) -> IntArray:
    """Count from each start: starts [10, 20] and sizes [2, 3] give [10, 11, 20, 21, 22]."""
    return np.repeat(starts, sizes) + step * ranks(sizes)


def split_into_fans(corners: IntArray, sizes: IntArray) -> IntArray:
    """Split each polygon (a, b, c, d, ...) into (a, b, c), (a, c, d), ..., in polygon order.

    Args:
        corners: (sum of sizes,) vertex indices, one polygon after another.
        sizes: (p,) corners in each polygon. Points and edges give no triangles.

    Returns:
        (m, 3) vertex indices.
    """
    if (sizes == 3).all():
        return corners.reshape(-1, 3)
    triangle_counts = np.maximum(sizes - 2, 0)
    apex = np.repeat(np.cumsum(sizes) - sizes, triangle_counts)
    second = apex + 1 + ranks(triangle_counts)
    return corners[np.column_stack([apex, second, second + 1])]

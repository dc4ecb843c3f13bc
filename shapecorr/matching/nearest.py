"""Nearest neighbours among a few thousand points of any dimension, as matrix products."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.threads import in_threads

WORTH_THREADS = 1 << 21  # pairs
BLOCK = 1 << 17  # scores held at once, which stay in the processor's cache


def nearest(queries: FloatArray, points: FloatArray) -> IntArray:
    """(q,), the nearest of (p, d) points to each of (q, d) queries."""
    center = points.mean(axis=0)
    points = points - center
    rows = np.column_stack([queries - center, np.ones(len(queries))]).astype(np.float32)
    columns = np.vstack([points.T, -0.5 * np.einsum("ij,ij->i", points, points)], dtype=np.float32)
    step = max(BLOCK // len(points), 2 * points.shape[1])
    blocks = (rows[first : first + step] for first in range(0, len(rows), step))
    return np.concatenate([(block @ columns).argmax(axis=1) for block in blocks])


def nearest_both_ways(source: FloatArray, target: FloatArray) -> tuple[IntArray, IntArray]:
    if len(source) * len(target) < WORTH_THREADS:
        return nearest(source, target), nearest(target, source)
    forward, backward = in_threads(lambda way: nearest(*way), [(source, target), (target, source)])
    return forward, backward

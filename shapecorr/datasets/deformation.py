"""Random changes of build and pose that leave a shape's vertices meaning what they did.

Shapes have unit area here.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray
from shapecorr.geometry.geodesics import distances_from
from shapecorr.geometry.graph import Graph


def warped(points: FloatArray, random: np.random.Generator) -> FloatArray:
    """Stretched along random axes, and displaced by a few smooth waves."""
    axes = Rotation.from_quat(random.normal(size=4)).as_matrix()
    points = points @ axes * np.exp(random.normal(0, 0.07, 3))
    waves = np.sin(points @ random.normal(0, 5, (3, 6)) + random.uniform(0, 2 * np.pi, 6))
    return points + waves @ random.normal(0, 0.005, (6, 3))


def bent(points: FloatArray, graph: Graph, random: np.random.Generator) -> FloatArray:
    """With one extremity turned about a joint, which is put where a ring round it is short."""
    tip = random.integers(len(points), size=1)
    distances = distances_from(graph, tip)[0]
    # The far end of a shape from a random point, or from a few such ends, is an extremity.
    for _ in range(random.integers(1, 6)):
        reach = distances_from(graph, np.nan_to_num(distances, posinf=0).argmax()[None])[0]
        distances = np.minimum(distances, reach)
    radius = random.uniform(0.06, 0.4)
    ring = points[np.abs(reach - radius) < 0.015]
    if len(ring) < 3 or (girth := ring.std(axis=0).sum()) > 0.13:
        return points
    share = np.clip(0.5 + (radius - reach) / (1.5 * girth + 0.02), 0, 1)
    turns = Rotation.from_rotvec(share[:, None] * random.normal(0, 0.35, 3))
    return ring.mean(axis=0) + turns.apply(points - ring.mean(axis=0))

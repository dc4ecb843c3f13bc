"""Points of a cloud that lie on no surface: dust, reflections and false stereo matches."""

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.repair.neighborhoods import NEIGHBORS, Neighborhoods

SPARSE = 2.0  # times the median radius of a neighbourhood
SCATTERED = 0.24  # a thickness, in that radius: points that fill a volume have 0.35
LIFTED, CLEAR = 0.5, 2.5  # a height, in the neighbours' radii and in their thickness
PASSES = 3  # strays hide each other
FEW = 0.01  # of the points; another pass would find next to none


def on_a_surface(points: FloatArray) -> BoolArray:
    """(n,). To be sparse is not enough, since the far side of a room is sparse too."""
    kept = np.ones(len(points), bool)
    for _ in range(PASSES):
        strays = _strays(points[kept])
        if np.count_nonzero(~strays) > NEIGHBORS:
            kept[kept] = ~strays
        if strays.mean() < FEW:
            break
    return kept


def _strays(points: FloatArray) -> BoolArray:
    around = Neighborhoods.of(points, with_own=False)
    radii, thickness = around.radii, around.spreads[:, 0]
    heights = np.abs(np.vecdot(points - around.centers, around.normals))
    roughness = np.hypot(heights, thickness) / (radii + 1e-30)
    is_scattered = roughness + roughness[around.nearest].mean(axis=1) > 2 * SCATTERED
    is_lifted = heights > np.maximum(LIFTED * radii[around.nearest].min(axis=1), CLEAR * thickness)
    return is_lifted | is_scattered & (radii > SPARSE * np.median(radii))

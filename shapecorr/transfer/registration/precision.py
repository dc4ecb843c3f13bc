"""Whether a map is so precise that a stiff fit would only spoil it."""

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.pullback import Pullback
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.matching.colors import tones
from shapecorr.shape import Shape

PROBES = 4_000  # so that neighbours among them are about 0.01 of sqrt(area) apart
AGREEING = 0.6  # the correlation of the differences in colour between those


def follows_color(
    template: Cleaned, scan: Shape, mapping: Correspondence, ours: FloatArray, theirs: FloatArray
) -> bool:
    """From the colours of both shapes' vertices. Fine detail agrees only under a precise map."""
    rows = np.flatnonzero((mapping.vertex_map >= 0) & (template.point_of_vertex >= 0))
    rows = rows[:: 1 + len(rows) // PROBES]
    if len(rows) < 10:
        return False
    beside = KDTree(template.vertices[rows]).query(template.vertices[rows], [3])[1][:, 0]
    both = tones(ours[rows]), tones(Pullback(mapping, scan.faces).blend(theirs)[rows])
    one, other = (each - each[beside] for each in both)
    return bool(np.vdot(one, other) > AGREEING * np.linalg.norm(one) * np.linalg.norm(other) > 1e-6)

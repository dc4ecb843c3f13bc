"""The user's pins overrule the map on where a joint goes. They are (p, 6), the source's first.

A map passes through its pins, but may leave them again within a finger's width, while a joint is
placed by all the skin around it.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.triangles import norms
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Projector
from shapecorr.transfer.rigging.retargeting import PointPairs

# Lengths are shares of sqrt(area).
REACH = 0.15  # about a forearm
STRETCH, SLACK = 1.5, 0.02  # what other proportions may make of a distance, and add to it


def contradicted(
    pins: FloatArray, source: Shape, target: Shape, backward: Correspondence
) -> BoolArray:
    """(n,), the target's vertices that the map takes near a pin, though they lie far from it.

    Near is along the source's surface, and far is through space, so no pose can explain it.
    """
    if len(pins) == 0:
        return np.zeros(len(target.vertices), bool)
    ours, size = clean(source), clean(target).scale
    seeds, pin = np.unique(ours.tree.query(ours.inward(pins[:, :3]))[1], return_index=True)
    along, _, nearest = dijkstra(
        ours.surface.graph.matrix, indices=seeds, return_predecessors=True, min_only=True
    )
    rows = np.flatnonzero(backward.vertex_map >= 0)
    images = ours.tree.query(ours.inward(backward.points[rows]))[1]
    goals = pins[pin[np.searchsorted(seeds, nearest[images])], 3:]
    far = norms(target.vertices[rows] - goals) / size > STRETCH * along[images] + SLACK
    return np.isin(np.arange(len(target.vertices)), rows[far & (along[images] < REACH)])


def on_bones(pins: FloatArray, source: Shape, weights: sparse.csr_array) -> PointPairs:
    """The pins, with the source's skin `weights` (n, j) at each."""
    vertices = np.empty(0, np.int64)
    if len(pins):
        _, _, corners, shares = Projector(source)(pins[:, :3])
        vertices = np.choose(shares.argmax(axis=1), corners.T)
    return PointPairs(pins[:, :3], pins[:, 3:], weights[vertices])

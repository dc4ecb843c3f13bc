"""The user's pins overrule the map on where a joint goes. They are (p, 6), the source's first.

A map passes through its pins, but may leave them again within a finger's width, while a joint is
placed by all the skin around it.
"""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.triangles import norms
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Projector
from shapecorr.transfer.rigging.articulation import Articulation

# Lengths are shares of sqrt(area).
REACH = 0.15  # about a forearm
STRETCH, SLACK = 1.5, 0.02  # what other proportions may make of a distance, and add to it
TETHER = 1.5  # times as far from a pin as it was, a joint may lie in a thicker or longer limb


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


def tethered(pins: FloatArray, model: Articulation, joints: FloatArray) -> FloatArray:
    """(j, 3), new places for those `joints` that lie too far from a pin, and NaN for the others.

    No pose takes a joint away from a pin on one of the two bones that meet in it.
    """
    anatomy, places = model.anatomy, joints.copy()
    _, _, corners, shares = Projector(anatomy.skin.shape)(pins[:, :3])
    weights = anatomy.weights[np.choose(shares.argmax(axis=1), corners.T)]
    for node, parent in enumerate(anatomy.parents):
        own = pins[weights[:, [node, parent] if parent >= 0 else [node]].sum(axis=1) > 0.5]
        lengths = TETHER * model.overall.scale * norms(own[:, :3] - anatomy.joints[node])
        for row in np.argsort(-lengths):
            if (gap := norms(places[node] - own[row, 3:])) > lengths[row]:
                places[node] += (own[row, 3:] - places[node]) * (1 - lengths[row] / gap)
    return np.where((places != joints).any(axis=1, keepdims=True), places, np.nan)

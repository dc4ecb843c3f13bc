"""From a rig and a map to the rig of another body."""

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.pullback import Pullback
from shapecorr.correspondence.surface_map import seamless
from shapecorr.errors import InputError
from shapecorr.formats.scenes.rig import Rig
from shapecorr.geometry.graph import link
from shapecorr.geometry.triangles import halfedges, vertex_areas
from shapecorr.shape import Shape
from shapecorr.transfer.attachment import borrowing, lenders, trusted
from shapecorr.transfer.rigging.morphs import MorphTransfer
from shapecorr.transfer.rigging.pins import contradicted, on_bones
from shapecorr.transfer.rigging.retargeting import PointPairs, retargeted

FEWEST_PAIRS = 4
SMOOTHING = 6  # rounds, over weights that were borrowed


def carried_rig(
    rig: Rig, source: Shape, target: Shape, backward: Correspondence, pins: FloatArray
) -> tuple[Rig, BoolArray]:
    """The target's rig, and (n,) the vertices that took their weights from their surroundings."""
    held = Pullback(backward, source.faces).matrix(len(source.vertices)) @ rig.weights.sum(axis=1)
    sure = trusted(backward, target) & (held > 0.5) & ~contradicted(pins, source, target, backward)
    if sure.sum() < FEWEST_PAIRS:
        raise InputError(
            f"{target.name}: next to none of it matches a skinned part of {source.name}. "
            "Check the two, or give pins."
        )
    backward = borrowing(backward, lenders(target, sure))
    blend = Pullback(backward, source.faces).matrix(len(source.vertices))
    weights = _smoothed(blend @ rig.weights, target, ~sure)
    pairs = _pairs(backward.points, target, weights, sure)
    fit = retargeted(rig.skeleton, rig.clips, pairs, on_bones(pins, source, rig.weights))
    turns = (weights @ fit.turns.reshape(-1, 9)).reshape(-1, 3, 3)
    transfer = MorphTransfer(source, target, blend, backward.faces, turns)
    morphs = [morph._replace(offsets=transfer(morph.offsets)) for morph in rig.morphs]
    return Rig(fit.skeleton, _under_a_root(weights), morphs, fit.clips), ~sure


def deformed_rig(rig: Rig, template: Shape, fitted: Shape) -> Rig:
    """Of a mesh whose vertices have moved. Its morph targets are left to its scene."""
    placed = np.all(np.isfinite(fitted.vertices + template.vertices), axis=1)
    held = placed & (rig.weights.sum(axis=1) > 0)
    weights = rig.weights[lenders(template, held)]
    fit = retargeted(rig.skeleton, rig.clips, _pairs(template.vertices, fitted, weights, held))
    return Rig(fit.skeleton, _under_a_root(weights), [], fit.clips)


def _pairs(
    before: FloatArray, body: Shape, weights: sparse.csr_array, sure: BoolArray
) -> PointPairs:
    finite = np.all(np.isfinite(body.vertices), axis=1)
    areas = vertex_areas(np.nan_to_num(body.vertices), body.faces[finite[body.faces].all(axis=1)])
    rows = np.flatnonzero(sure & (areas > 0))
    return PointPairs(
        before[rows], body.vertices[rows], sparse.diags_array(areas[rows]) @ weights[rows]
    )


def _smoothed(weights: sparse.csr_array, shape: Shape, free: BoolArray) -> sparse.csr_array:
    """Copies of a vertex along a seam end with the same weights, so that it never opens."""
    leader = seamless(shape)
    graph = link(np.zeros((len(leader), 3)), halfedges(leader[shape.faces]))
    links = sparse.csr_array(
        (free[graph.tails] * 1.0, (graph.tails, graph.heads)), (len(free),) * 2
    )
    links = links + sparse.eye_array(len(free))
    for _ in range(SMOOTHING * free.any()):
        weights = links @ weights
        weights = sparse.diags_array(1 / weights.sum(axis=1).clip(1e-30)) @ weights
    return (sparse.diags_array(1 / weights.sum(axis=1).clip(1e-30)) @ weights)[leader]


def _under_a_root(weights: sparse.csr_array) -> sparse.csr_array:
    return sparse.hstack([sparse.csr_array((weights.shape[0], 1)), weights], format="csr")

"""From a rig and a map to the rig of another body."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.pullback import Pullback
from shapecorr.errors import InputError
from shapecorr.formats.scenes.rig import Rig
from shapecorr.shape import Shape
from shapecorr.transfer.attachment import borrowing, lenders, trusted
from shapecorr.transfer.rigging.anatomy import Anatomy
from shapecorr.transfer.rigging.articulation import Articulation, PointPairs, Pose
from shapecorr.transfer.rigging.fitting import by_the_map, fitted
from shapecorr.transfer.rigging.inpainting import normalized
from shapecorr.transfer.rigging.pins import contradicted, tethered
from shapecorr.transfer.rigging.retargeting import retargeted, upright_similarity
from shapecorr.transfer.rigging.skin import Skin
from shapecorr.transfer.rigging.skinning import skin_weights

FEWEST_PAIRS, MOST_PAIRS = 4, 10_000


class Carried(NamedTuple):
    rig: Rig  # its first node is a new root, and the source's follow; it has no morph targets
    inpainted: BoolArray  # (n,), the vertices that took their weights from their surroundings
    anatomy: Anatomy  # of the source
    skin: Skin  # of the target


def carried_rig(
    rig: Rig,
    source: Shape,
    target: Shape,
    backward: Correspondence,
    pins: FloatArray,
    fixed: FloatArray,
) -> Carried:
    """`fixed` (j, 3) holds the places of the joints that are given, and NaN for the others."""
    ours, skin = Skin(source), Skin(target)
    held = Pullback(backward, source.faces).matrix(len(source.vertices)) @ rig.weights.sum(axis=1)
    sure = trusted(backward, target) & (held > 0.5) & ~contradicted(pins, source, target, backward)
    if (sure & (skin.areas > 0)).sum() < FEWEST_PAIRS or not ours.areas @ rig.weights.sum(axis=1):
        raise InputError(
            f"{target.name}: next to none of it matches a skinned part of {source.name}. "
            "Check the two, or give pins."
        )
    backward = borrowing(backward, lenders(target, sure))
    blend = Pullback(backward, source.faces).matrix(len(source.vertices))
    anatomy, weights = Anatomy(rig, ours), normalized(blend @ rig.weights)
    model, pairs = _model(anatomy, blend @ ours.vertices, skin, weights, sure)
    if len(pins):
        pinned = tethered(pins, model, by_the_map(model, pairs, fixed).joints)
        fixed = np.where(np.isnan(fixed), pinned, fixed)
    pose, overruled = fitted(model, pairs, skin, weights, fixed)
    sure &= weights @ overruled < 0.5
    weights, known = skin_weights(anatomy, pose, skin, backward.vertex_map, sure)

    fit = retargeted(rig, model, _grounded(model, pose, fixed), skin.vertices)
    return Carried(Rig(fit.skeleton, _under_a_root(weights), [], fit.clips), ~known, anatomy, skin)


def deformed_rig(rig: Rig, template: Shape, moved: Shape) -> Rig:
    """Of a mesh whose vertices have moved. Its morph targets are left to its scene."""
    placed = np.all(np.isfinite(moved.vertices + template.vertices), axis=1)
    held = placed & (rig.weights.sum(axis=1) > 0)
    weights, skin = rig.weights[lenders(template, held)], Skin(moved)
    model, pairs = _model(Anatomy(rig, Skin(template)), template.vertices, skin, weights, held)
    pose = by_the_map(model, pairs, free := np.full_like(model.start.joints, np.nan))
    fit = retargeted(rig, model, _grounded(model, pose, free), skin.vertices)
    return Rig(fit.skeleton, _under_a_root(weights), [], fit.clips)


def _model(
    anatomy: Anatomy, before: FloatArray, body: Skin, weights: sparse.csr_array, sure: BoolArray
) -> tuple[Articulation, PointPairs]:
    """`before` (n, 3) is where the map takes the vertices of `body`."""
    rows = np.flatnonzero(sure & (body.areas > 0))
    model = Articulation(anatomy, upright_similarity(before[rows], body.vertices[rows]))
    pulls = model.pulls(body.areas[rows], weights[rows])
    if len(rows) > MOST_PAIRS:
        totals = np.cumsum(pulls)
        marks = totals[-1] * (np.arange(MOST_PAIRS) + 0.5) / MOST_PAIRS
        chosen, counts = np.unique(np.searchsorted(totals, marks), return_counts=True)
        rows, pulls = rows[chosen], counts * totals[-1] / MOST_PAIRS
    return model, PointPairs(before[rows], body.vertices[rows], weights[rows], pulls)


def _grounded(model: Articulation, pose: Pose, fixed: FloatArray) -> Pose:
    """Roots and IK handles keep their height above the body's lowest point."""
    anatomy, up = model.anatomy, model.overall.rotation[:, 1]
    rows = np.flatnonzero(anatomy.skin.areas * anatomy.weights.sum(axis=1))
    points = anatomy.skin.vertices[rows]
    rise = np.min(pose(points, anatomy.weights[rows]) @ up) - np.min(model.overall(points) @ up)
    apart = ~anatomy.in_body & np.isnan(fixed[:, 0])
    joints = np.where(apart[:, None], model.start.joints + rise * up, pose.joints)
    return pose._replace(joints=joints)


def _under_a_root(weights: sparse.csr_array) -> sparse.csr_array:
    return sparse.hstack([sparse.csr_array((weights.shape[0], 1)), weights], format="csr")

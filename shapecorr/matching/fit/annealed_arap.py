"""Slide a part into place: ARAP from nearly rigid to supple, towards soft closest points.

While it is stiff, it averages out the noise of a rough map, as the first Smooth Shells do. Unlike
those it keeps the map's pose, and needs no eigenfunctions, which holes and cuts distort. Rotations
are smoothed as in Levi and Gotsman 2015, without which a stiff surface would take long to settle.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray
from shapecorr.geometry.arap import ARAP
from shapecorr.geometry.procrustes import nearest_rotations
from shapecorr.matching.fit.arap import torn
from shapecorr.matching.pins import Pins, pin_coordinates
from shapecorr.matching.prepared import NEIGHBORS, SAMPLES, Prepared
from shapecorr.matching.sample_map import SampleMap

STIFFNESS = np.geomspace(200, 3, 14)
BLURS = np.geomspace(0.04, 0.02, len(STIFFNESS))
OFFERED, FEWEST_PULLING = 1024, 384  # samples of the target, and of the source
NORMAL_WEIGHT, CURVATURE_WEIGHT, EMBEDDING_WEIGHT = 0.1, 0.3, 0.3
BOUNDARY_WIDTH = 0.04  # what is nearest to this strip of the other shape lies beyond its edge
REACH = 0.05
COVERING = 0.3  # the pull of the target's samples; at full strength it drags a part outward


def annealed_arap(rough: SampleMap, pins: Pins | None) -> SampleMap:
    """Of a map that has embedding and moved samples, and that may lack on either side or both."""
    if rough.scale > 1:
        return annealed_arap(rough.reversed(), pins and pins.reversed()).reversed()
    assert rough.embedding is not None and rough.moved is not None
    source, target, scale, moved = rough.source, rough.target, rough.scale, rough.moved
    marks = pin_coordinates(source, target, pins, scale)
    ours, theirs = (
        np.hstack([CURVATURE_WEIGHT * shape.curvatures(size), EMBEDDING_WEIGHT * embedding, mark])
        for shape, size, embedding, mark in zip(
            (source, target), (scale, 1), rough.embedding, marks, strict=True
        )
    )
    theirs = np.hstack([target.oriented(NORMAL_WEIGHT), theirs], dtype=np.float32)
    body = torn(source, rough.embedding[0])
    solver, count = ARAP(body.samples, banded=True), max(FEWEST_PULLING, int(OFFERED * scale**2))

    def features(moved: FloatArray, turns: FloatArray) -> FloatArray:
        normals = np.einsum("nij,nj->ni", turns, source.normals)
        return np.hstack([moved, NORMAL_WEIGHT * normals, ours], dtype=np.float32)

    for stiffness, blur in zip(STIFFNESS, BLURS, strict=True):
        turns = _smooth_rotations(body, moved, round(0.8 * stiffness**0.5))
        plan = _plan(rough, features(moved, turns)[:count], theirs[:OFFERED], blur) * OFFERED
        springs = np.pad(plan.sum(axis=1), (0, SAMPLES - count))
        forces = np.pad(plan @ theirs[:OFFERED, :3], ((0, SAMPLES - count), (0, 0)))
        moved = solver.positions(scale * turns, stiffness, sparse.diags_array(springs), forces)
    return replace(
        rough.rematched(features(moved, body.rotations_after(moved)), theirs), moved=moved
    )


def _smooth_rotations(shape: Prepared, moved: FloatArray, rounds: int) -> FloatArray:
    before, after = (x.take(shape.neighbors, 0) - x[:, None] for x in (shape.points, moved))
    covariances = (after.mT @ before).reshape(SAMPLES, 9)
    rows = (
        np.ones(shape.neighbors.size),
        shape.neighbors.ravel(),
        np.arange(SAMPLES + 1) * NEIGHBORS,
    )
    around = sparse.csr_array(rows)
    for _ in range(rounds):
        covariances = around @ covariances
    return nearest_rotations(covariances.reshape(SAMPLES, 3, 3))


def _plan(rough: SampleMap, x: FloatArray, y: FloatArray, blur: float) -> FloatArray:
    """(n, m), how strongly each leading sample of the source is drawn to each of the target."""
    source, target, scale = rough.source, rough.target, rough.scale
    masses, room = source.areas_among(len(x)), target.areas_among(len(y)) / np.float32(scale**2)
    costs = x @ (-2 * y.T) + (x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1)
    sent, drawn = masses, COVERING * room
    if rough.overlap.target_lacks:
        sent = sent * (_within(costs, target.boundary_distances) + 1e-6)
    if rough.overlap.source_lacks:
        drawn = drawn * _within(costs.T, scale * source.boundary_distances)
    plan = shared_out(costs, sent, room, blur)
    plan *= np.minimum(1, room / plan.sum(axis=0))
    plan *= (sent / plan.sum(axis=1))[:, None]
    return plan + shared_out(costs.T, drawn, masses, blur).T


def _within(costs: FloatArray, boundary_distances: FloatArray) -> FloatArray:
    """(n,), from 0 to 1: whether each row has a twin among the columns."""
    nearest = costs.argmin(axis=1)
    closeness = np.exp(-0.5 * np.minimum(costs[np.arange(len(costs)), nearest] / REACH**2, 30))
    return closeness * (boundary_distances[nearest] > BOUNDARY_WIDTH)


def shared_out(costs: FloatArray, masses: FloatArray, room: FloatArray, blur: float) -> FloatArray:
    """(n, m), each row's mass shared among its cheapest columns."""
    plan = costs.min(axis=1, keepdims=True) - costs
    plan *= np.float32(0.5 / blur**2)
    np.exp(plan.clip(-30, out=plan), out=plan)  # subnormal numbers are slow
    plan *= room
    plan *= (masses / plan.sum(axis=1))[:, None]
    return plan

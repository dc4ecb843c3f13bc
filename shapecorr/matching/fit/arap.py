"""Deform the source onto the target as rigidly as possible (Sorkine and Alexa 2007).

It polishes a map that is nearly right, and unlike an eigenbasis it suits partial shapes.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray
from shapecorr.geometry.arap import ARAP
from shapecorr.geometry.graph import components
from shapecorr.geometry.triangles import sum_by
from shapecorr.matching.pins import Pins, with_pins
from shapecorr.matching.prepared import SAMPLES, Prepared
from shapecorr.matching.sample_map import SampleMap

OUTLIER_GAP = 0.03
NORMAL_WEIGHT = 0.02
EMBEDDING_WEIGHT = 0.2
FUSED_GAP = 0.2  # neighbours whose embedding are this far apart lie on limbs that grew together


class Rounds(NamedTuple):
    """The stiffness in each."""

    settling: tuple[float, ...]  # on the rough map's own pairs
    closing: tuple[float, ...]  # on closest points


FIRM = Rounds((3, 3, 3), (3, 2.5, 2, 1.7, 1.4, 1.1, 0.9, 0.7))  # irons out a network's noise
STIFF = Rounds((8, 8, 8), (8, 6.5, 5, 4, 3.5, 3, 2.5, 2))  # a part has no far side to hold it
SUPPLE = Rounds((0.6, 0.6), (0.6, 0.4, 0.3, 0.2))  # after shells, whose proportions are right
LAST = Rounds((3, 3), (3, 2, 1.4, 1, 0.7))  # after annealing
LIGHT, TOUCH = Rounds((1, 1), (1,)), Rounds((0.4,), (0.3,))  # these hardly move a map


def arap(rough: SampleMap, rounds: Rounds, pins: Pins | None) -> SampleMap:
    if rough.overlap.target_lacks and not rough.overlap.source_lacks:
        return arap(rough.reversed(), rounds, pins and pins.reversed()).reversed()
    source, target, current = rough.source, rough.target, rough.completed()
    embedding = current.embedding or (np.empty((SAMPLES, 0)),) * 2
    goal_space = np.hstack([target.oriented(NORMAL_WEIGHT), EMBEDDING_WEIGHT * embedding[1]])
    source = torn(source, embedding[0])
    solver = ARAP(source.samples, banded=True)
    moved = current.moved
    assert moved is not None
    turns = source.rotations_after(moved, target.normals[current.forward])

    for round_, stiffness in enumerate(rounds.settling + rounds.closing):
        here, there = with_pins(found := current.pairs, pins)
        goals = target.points[there]
        weights = 1 / (1 + ((goals - moved[here]) ** 2).sum(axis=1) / OUTLIER_GAP**2)
        weights[len(found[0]) :] = 1
        weights = weights * SAMPLES / len(found[0])
        springs = sparse.diags_array(np.bincount(here, weights, SAMPLES) + 1e-9)
        forces = sum_by(here, weights[:, None] * goals, SAMPLES)
        moved = solver.positions(current.scale * turns, stiffness, springs, forces)
        turns = source.rotations_after(moved)
        if round_ >= len(rounds.settling) - 1:
            normals = np.einsum("nij,nj->ni", turns, source.normals)
            space = np.hstack([moved, NORMAL_WEIGHT * normals, EMBEDDING_WEIGHT * embedding[0]])
            current = current.rematched(space, goal_space)
    return replace(current, moved=moved)


def torn(shape: Prepared, embedding: FloatArray) -> Prepared:
    """Cut fused limbs apart. What would come loose is mislabelled, and stays to be ironed out."""
    edges = shape.samples.graph.edges
    cut = np.linalg.norm(embedding[edges[:, 0]] - embedding[edges[:, 1]], axis=1) > FUSED_GAP
    piece = components(SAMPLES, edges[~cut])
    cut &= (piece[edges] == np.bincount(piece).argmax()).all(axis=1)
    return shape.without_edges(cut) if cut.any() else shape

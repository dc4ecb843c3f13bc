"""Places in the plane for a graph's nodes, in time linear in its edges."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled

ROUNDS = 300
REPULSIONS = 4  # random nodes that push on a node, for each edge that pulls on it
LONGEST_STEP = 2.0
GRAVITY = 0.002  # keeps small components in sight


def force_layout(edges: IntArray, size: int) -> FloatArray:
    """(size, 2), for (e, 2) edges. Neighbours attract and a sample of the rest repels, as in
    LargeVis (Tang et al. 2016).
    """
    random = np.random.default_rng(0)
    places = random.normal(size=(size, 2))
    # With a loop, even an isolated node is pushed clear of the others.
    loops = np.arange(size).repeat(2).reshape(-1, 2)
    pairs = random.permutation(np.concatenate([edges, edges[:, ::-1], loops]))
    for rate in np.linspace(1, 0, ROUNDS, endpoint=False):
        _move(places, pairs, random.integers(size, size=(len(pairs), REPULSIONS)), rate)
        places *= 1 - GRAVITY * rate
    return places


@compiled
def _move(places: FloatArray, pairs: IntArray, strangers: IntArray, rate: float) -> None:
    for pair in range(len(pairs)):
        node = pairs[pair, 0]
        for slot in range(1 + REPULSIONS):
            other = strangers[pair, slot - 1] if slot else pairs[pair, 1]
            x, y = places[other, 0] - places[node, 0], places[other, 1] - places[node, 1]
            square = x * x + y * y
            pull = (-2 / (0.1 + square) if slot else 1) / (1 + square)
            pull = max(pull, -LONGEST_STEP / (square**0.5 + 1e-9))
            places[node, 0] += rate * pull * x
            places[node, 1] += rate * pull * y

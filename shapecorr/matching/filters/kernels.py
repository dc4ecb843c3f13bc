"""Sparse kernels between the points of one mesh. Every row has unit length."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.geometry.polar import log_maps
from shapecorr.geometry.surface import Surface

LAZINESS = 1.5  # a walk's weight for staying put, where each edge has weight one
GAUSSIAN_WIDTH = 0.45  # of a patch's radius
MOST_NEIGHBORS = 16  # at the hub of a large fan, walks would fill a dense block


class Kernels(NamedTuple):
    gaussian: sparse.csr_array
    capped_distance: sparse.csr_array  # the radius less the distance


def hop_kernels(surface: Surface, hops: int) -> Kernels:
    """With distance counted in edges. The spread of a random walk stands for the Gaussian."""
    graph, count = surface.graph, len(surface)
    ordinary = np.diff(graph.offsets) <= MOST_NEIGHBORS
    rows = ordinary[graph.tails].astype(np.float32), graph.heads, graph.offsets
    itself = sparse.eye_array(count, dtype=np.float32, format="csr")
    step = sparse.csr_array(rows, shape=(count, count)) + LAZINESS * itself
    walks = within = itself
    for _ in range(hops):
        walks = walks @ step
        within = within + walks.sign()
    return Kernels(_unit_rows(walks), _unit_rows(within))


def geodesic_kernels(surface: Surface, size: int) -> Kernels:
    """On each point's `size` nearest, so that the width follows the density of the mesh."""
    neighbors, chart = log_maps(surface, size)
    distances = np.abs(chart) / np.abs(chart[:, -1:]).clip(1e-12)
    count, size = neighbors.shape
    entries = np.repeat(np.arange(count), size), neighbors.ravel()
    profiles = np.exp(-0.5 * (distances / GAUSSIAN_WIDTH) ** 2), (1 - distances).clip(0)
    matrices = (sparse.csr_array((each.ravel(), entries), (count, count)) for each in profiles)
    return Kernels(*map(_unit_rows, matrices))


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    lengths = sparse.linalg.norm(matrix, axis=1)
    return (sparse.diags_array(1 / lengths) @ matrix).astype(np.float32)

"""Which points of a surface are neighbours, and how far apart."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.triangles import blocks, norms


class Graph(NamedTuple):
    """An undirected graph in compressed rows; every edge appears once from each end."""

    offsets: IntArray  # (n + 1,), the edges of i are offsets[i]:offsets[i + 1]
    heads: IntArray  # (e,), the point that each edge leads to, ascending within a row
    lengths: FloatArray  # (e,)

    @property
    def tails(self) -> IntArray:
        """(e,), the point that each edge leaves."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    @property
    def matrix(self) -> sparse.csr_array:
        """(n, n), the lengths, as `scipy.sparse.csgraph` takes them."""
        size = len(self.offsets) - 1
        return sparse.csr_array((self.lengths, self.heads, self.offsets), shape=(size, size))

    @property
    def edges(self) -> IntArray:
        """(e / 2, 2), every edge once."""
        tails = self.tails
        forward = tails < self.heads
        return np.stack([tails[forward], self.heads[forward]], axis=1)


def link(points: FloatArray, pairs: IntArray) -> Graph:
    """Join (p, 2) pairs of points by straight edges. Loops and repeats are ignored."""
    adjacency = _adjacency(len(points), pairs.compress(pairs[:, 0] != pairs[:, 1], axis=0))
    adjacency = adjacency + adjacency.T
    adjacency.sort_indices()
    offsets, heads = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int64)
    graph = Graph(offsets, heads, np.empty(len(heads)))
    tails = graph.tails
    for block in blocks(len(heads)):
        graph.lengths[block] = norms(points.take(heads[block], 0) - points.take(tails[block], 0))
    return graph


def with_shortcuts(graph: Graph, points: FloatArray) -> Graph:
    """Also join neighbours of neighbours, so that shortest paths zigzag less."""
    adjacency = _adjacency(len(points), np.stack([graph.tails, graph.heads], axis=1))
    return link(points, np.stack((adjacency @ adjacency + adjacency).nonzero(), axis=1))


def components(count: int, pairs: IntArray) -> IntArray:
    """(count,), the connected component of each point."""
    return sparse.csgraph.connected_components(_adjacency(count, pairs), directed=False)[1]


def _adjacency(count: int, pairs: IntArray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(count, count))

"""The part of a graph that decides the scores of some of its nodes.

Few nodes have labels, so a training step on their vicinity is far cheaper than one on the whole
graph, and gives the same gradient.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.core.diffusion_conv import diffuse
from shapecorr.core.graph import Graph, degree_power, with_loops
from shapecorr.core.sparse_matrix import Pattern, SparseMatrix

HOPS = 2  # that every network here reaches
CHANNELS_AT_ONCE = 256
LIGHTEST_EDGE = 1e-12  # the inverse of a degree must fit a float32


@dataclass(frozen=True)
class Vicinity:
    graph: Graph
    features: SparseMatrix
    centers: Tensor  # the nodes that it is the vicinity of

    @cached_property
    def degree_coordinates(self) -> tuple[Graph, Tensor]:
        """The edges with self-loops, and for each (1 / sqrt(deg x), 1 / sqrt(deg y)).

        Edges from beyond `HOPS` have then served their purpose, which was to count.
        """
        size = self.graph.size
        edges, weights = with_loops(self.graph.edge_index, self.graph.edge_weight, size)
        scales = degree_power(edges, weights, size, -0.5)
        reached = torch.zeros(size, dtype=torch.bool, device=edges.device)
        reached[self.centers] = True
        for _ in range(HOPS - 1):
            reached[edges[0, reached[edges[1]]]] = True
        edges = edges[:, reached[edges[1]]]
        return Graph(edges, size), scales[edges.flip(0).T]

    @cached_property
    def diffused(self) -> Tensor:
        """(centers, HOPS + 1, f), the features after each step of a random walk."""
        width, device = self.features.shape[1], self.centers.device
        blocks = []
        for channels in torch.arange(width, device=device).split(CHANNELS_AT_ONCE):
            selection = torch.nn.functional.one_hot(channels, width).T.float()
            blocks.append(diffuse(self.features @ selection, self.graph, HOPS + 1)[self.centers])
        return torch.cat(blocks, dim=-1)


def undirected(edges: IntArray, weights: FloatArray, size: int) -> csr_array:
    """An edge that is listed again, in either direction, counts once, with its largest weight.

    Weights are scaled to a mean of one, which is what the networks' self-loops weigh.
    """
    order = np.argsort(-weights, kind="stable")
    ends = np.sort(edges[order], axis=1).astype(np.int64)
    _, first = np.unique(ends[:, 0] * size + ends[:, 1], return_index=True)
    upper = csr_array((weights[order][first], ends[first].T), shape=(size, size))
    adjacency = upper.maximum(upper.T)
    if adjacency.nnz:
        adjacency.data = np.maximum(adjacency.data / adjacency.data.mean(), LIGHTEST_EDGE)
    return adjacency


def vicinity(
    adjacency: csr_array, features: csr_array, centers: IntArray, device: torch.device
) -> Vicinity:
    """Nodes within `HOPS` keep their features and all their edges, and so their degrees."""
    near = np.zeros(adjacency.shape[0], bool)
    near[centers] = True
    for _ in range(HOPS):
        near |= adjacency @ near > 0
    kept = np.flatnonzero(near | (adjacency @ near > 0))
    if_near = diags_array(near[kept].astype(np.float32))
    edges = (if_near @ adjacency[kept][:, kept]).tocoo()
    entries = (if_near @ features[kept]).tocoo()

    def tensor(array: IntArray | FloatArray, dtype: torch.dtype = torch.int64) -> Tensor:
        return torch.as_tensor(array, dtype=dtype, device=device)

    edge_index = tensor(np.stack([edges.col, edges.row]))
    return Vicinity(
        Graph(edge_index, len(kept), edge_weight=tensor(edges.data, torch.float32)),
        SparseMatrix(
            Pattern(tensor(entries.row), tensor(entries.col), entries.shape),
            tensor(entries.data, torch.float32),
        ),
        tensor(np.searchsorted(kept, centers)),
    )

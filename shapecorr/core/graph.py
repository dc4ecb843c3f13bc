from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor

from shapecorr.core.sparse_matrix import SparseMatrix

Derived = TypeVar("Derived")


class Graph:
    """Edges that stay the same from step to step. Layers take it in place of `edge_index`, and
    then build their matrices only once.

    Args:
        edge_index: (2, e), each column being a source and a target. List an undirected edge in
            both directions. Repeated edges add up.
        size: the number of nodes, n.
        edge_weight: (e,), not negative. Default: ones.
    """

    def __init__(self, edge_index: Tensor, size: int, *, edge_weight: Tensor | None = None) -> None:
        if edge_index.dim() != 2 or len(edge_index) != 2 or edge_index.is_floating_point():
            raise ValueError(f"expected edge_index (2, e) of integers; got {[*edge_index.shape]}")
        if edge_index.numel():
            for node in map(int, edge_index.aminmax()):
                if not 0 <= node < size:
                    raise ValueError(f"an edge names node {node}, but there are {size} nodes")
        if edge_weight is None:
            edge_weight = torch.ones(edge_index.shape[1], device=edge_index.device)
        elif edge_weight.shape != edge_index.shape[1:]:
            raise ValueError(f"expected a weight for each edge; got {[*edge_weight.shape]}")
        elif not (edge_weight >= 0).all():
            raise ValueError("an edge weight is negative, or not a number")
        self.edge_index, self.size, self.edge_weight = edge_index.long(), size, edge_weight
        self._derived: dict[Any, Any] = {}

    def to(self, device: torch.device | str) -> "Graph":
        return Graph(self.edge_index.to(device), self.size, edge_weight=self.edge_weight.to(device))


def as_graph(edges: Tensor | Graph, size: int, edge_weight: Tensor | None = None) -> Graph:
    if not isinstance(edges, Graph):
        return Graph(edges, size, edge_weight=edge_weight)
    if edge_weight is not None:
        raise ValueError("a Graph has its own edge_weight; pass the weights when you make it")
    if edges.size != size:
        raise ValueError(f"the graph has {edges.size} nodes, but the features have {size}")
    return edges


def derived(
    graph: Graph, build: Callable[[Tensor, Tensor, int], Derived], dtype: torch.dtype
) -> Derived:
    """`build(edge_index, edge_weight, size)`, remembered unless the weights are being learned."""
    if graph.edge_weight.requires_grad:
        return build(graph.edge_index, graph.edge_weight.to(dtype), graph.size)
    if (build, dtype) not in graph._derived:
        # What is first built under inference mode could never serve in training.
        with torch.inference_mode(False):
            weights = graph.edge_weight.to(dtype, copy=True)
            graph._derived[build, dtype] = build(graph.edge_index, weights, graph.size)
    return graph._derived[build, dtype]


def degree_power(edge_index: Tensor, weights: Tensor, size: int, power: float) -> Tensor:
    """(n,), a negative power of the weight that enters each node; 0 where none does."""
    degrees = weights.new_zeros(size).index_add_(0, edge_index[1], weights)
    return torch.where(degrees > 0, degrees, torch.inf) ** power


def normalized_adjacency(edge_index: Tensor, weights: Tensor, size: int) -> SparseMatrix:
    """D^-1/2 W D^-1/2."""
    scale = degree_power(edge_index, weights, size, -0.5)
    at_sources, at_targets = (scale.index_select(0, nodes) for nodes in edge_index)
    return SparseMatrix.of_edges(edge_index, at_sources * weights * at_targets, size)


def without_loops(edge_index: Tensor, weights: Tensor) -> Tensor:
    """The weights, with 0 for each edge from a node to itself."""
    return weights * (edge_index[0] != edge_index[1])


def with_loops(edge_index: Tensor, weights: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Add an edge of weight 1 from each node to itself, unless it has one."""
    lacking = torch.ones(size, dtype=torch.bool, device=edge_index.device)
    lacking[edge_index[0, edge_index[0] == edge_index[1]]] = False
    loops = lacking.nonzero().T.expand(2, -1)
    return torch.cat([edge_index, loops], 1), torch.cat([weights, weights.new_ones(loops.shape[1])])

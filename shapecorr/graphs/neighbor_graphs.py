"""Graphs that join each item to its nearest neighbours, and a random one as the control."""

from collections.abc import Callable

import torch
from scipy.sparse import csr_array
from torch import Tensor

from shapecorr.core.graph import Graph

ROWS_AT_ONCE = 500
TREES = 8
LEAF_SIZE = 8  # at most, as a multiple of the neighbours sought


def nearest_neighbor_graph(points: Tensor, count: int) -> Graph:
    """Of (n, d) points, by Euclidean distance."""
    return _nearest(lambda rows: torch.cdist(points[rows], points), len(points), count)


def sparse_neighbor_graph(points: csr_array, count: int) -> Graph:
    """The same for sparse rows of unit length."""
    columns = points.T.tocsr()

    def distances(rows: Tensor) -> Tensor:
        cosines = torch.from_numpy((points[rows.numpy()] @ columns).toarray())
        return (2 - 2 * cosines).relu().sqrt()

    return _nearest(distances, points.shape[0], count)


def approximate_neighbor_graph(points: Tensor, count: int) -> Graph:
    """Look only among the points that share a leaf in one of a few random projection trees."""
    count = min(count, len(points) - 1)
    distances = torch.empty(len(points), TREES, count)
    neighbors = torch.empty(distances.shape, dtype=torch.int64)
    for tree in range(TREES):
        for leaf in _leaves(points, torch.arange(len(points)), LEAF_SIZE * count):
            block = torch.cdist(points[leaf], points[leaf]).fill_diagonal_(torch.inf)
            nearest = block.topk(count, largest=False)
            distances[leaf, tree], neighbors[leaf, tree] = nearest.values, leaf[nearest.indices]
    # Several trees may offer the same neighbour, which must count once.
    offered, order = neighbors.flatten(1).sort()
    distances = distances.flatten(1).gather(1, order)
    distances[:, 1:][offered[:, 1:] == offered[:, :-1]] = torch.inf
    nearest = distances.topk(count, largest=False)
    return similarity_graph(offered.gather(1, nearest.indices), nearest.values)


def random_graph(size: int, count: int) -> Graph:
    """Each node picks `count` others, and all edges weigh the same."""
    others = (torch.arange(size)[:, None] + torch.randint(1, size, (size, count))) % size
    return similarity_graph(others, torch.zeros(size, count))


def similarity_graph(neighbors: Tensor, distances: Tensor) -> Graph:
    """Join each node to its (n, k) neighbours, both ways, with weights exp(-d^2 / sigma^2).

    Sigma is the mean distance to the farthest of them. Each node also gets a self-loop.
    """
    size = len(neighbors)
    nodes = torch.arange(size)[:, None]
    sigma = distances.amax(dim=1).mean().clamp(min=1e-12)
    weights = torch.cat([torch.ones(size, 1), torch.exp(-((distances / sigma) ** 2))], dim=1)
    neighbors = torch.cat([nodes, neighbors], dim=1)
    both_ways = torch.cat([nodes * size + neighbors, neighbors * size + nodes])
    edges, places = both_ways.flatten().unique(return_inverse=True)
    merged = torch.zeros(len(edges)).scatter_reduce(0, places, weights.flatten().repeat(2), "amax")
    return Graph(torch.stack([edges % size, edges // size]), size, edge_weight=merged)


def _nearest(distances_from: Callable[[Tensor], Tensor], size: int, count: int) -> Graph:
    distances, neighbors = [], []
    for rows in torch.arange(size).split(ROWS_AT_ONCE):
        block = distances_from(rows)
        block[torch.arange(len(rows)), rows] = torch.inf
        nearest = block.topk(min(count, size - 1), largest=False)
        distances.append(nearest.values)
        neighbors.append(nearest.indices)
    return similarity_graph(torch.cat(neighbors), torch.cat(distances))


def _leaves(points: Tensor, members: Tensor, largest: int) -> list[Tensor]:
    """Halve the members along the line through two of them, until they are few enough."""
    if len(members) <= largest:
        return [members]
    first, second = points[members[torch.randperm(len(members))[:2]]]
    halves = members[(points[members] @ (first - second)).argsort()].chunk(2)
    return [leaf for half in halves for leaf in _leaves(points, half, largest)]

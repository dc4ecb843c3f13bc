import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from shapecorr.core.graclus import graclus_pairs
from shapecorr.core.graph import Graph


class Coarsening:
    """Merge pairs of nodes by Graclus, `levels` times, and pool over the resulting clusters.

    The merges form a binary tree under each coarse node, padded where a node found no partner.
    Laid out in the order of the leaves, a signal pools like a sequence (Defferrard et al. 2016).
    Only neighbours merge, so the graphs of a batch stay apart.

    Args:
        graph: undirected.
        generator: visit the nodes at random, not in their own order.

    Attributes:
        graph: the m coarse nodes. Weights add up, and those within a cluster become a self-loop.
        clusters: (n,), the coarse node of each fine one.
        leaves: (m, 2 ** levels), the fine nodes under each coarse one; -1 is padding.
    """

    def __init__(
        self, graph: Graph, *, levels: int = 1, generator: torch.Generator | None = None
    ) -> None:
        if levels < 1:
            raise ValueError(f"levels must be at least 1; got {levels}")
        sources, targets = graph.edge_index.cpu().numpy()
        weights = graph.edge_weight.detach().cpu().double().numpy()
        adjacency = csr_array((weights, (targets, sources)), shape=(graph.size, graph.size))
        clusters = np.arange(graph.size)
        leaves = clusters[:, None]
        for _ in range(levels):
            size = len(leaves)
            visits = torch.randperm(size, generator=generator) if generator else torch.arange(size)
            pairs = graclus_pairs(adjacency, visits.numpy())
            # Both arrays get a spare last row, which is where a missing partner's -1 points.
            parents = np.empty(size + 1, np.int64)
            parents[pairs] = np.arange(len(pairs))[:, None]
            padded = np.pad(leaves, ((0, 1), (0, 0)), constant_values=-1)
            leaves = padded[pairs].reshape(len(pairs), 2 * leaves.shape[1])
            clusters = parents[clusters]
            merging = csr_array(
                (np.ones(size), parents[:-1], np.arange(size + 1)), shape=(size, len(pairs))
            )
            adjacency = merging.T.tocsr() @ adjacency @ merging

        device, coarse = graph.edge_index.device, adjacency.tocoo()
        self.graph = Graph(
            torch.as_tensor(np.stack([coarse.col, coarse.row]), device=device),
            len(leaves),
            edge_weight=torch.as_tensor(coarse.data).to(graph.edge_weight),
        )
        self.clusters = torch.as_tensor(clusters, device=device)
        self.leaves = torch.as_tensor(leaves, device=device)
        # Padding repeats the first leaf, which is always a node, and so never changes a maximum.
        self._sequence = torch.where(self.leaves < 0, self.leaves[:, :1], self.leaves).flatten()

    def max_pool(self, features: Tensor) -> Tensor:
        """(..., n, c) to (..., m, c)."""
        sequence = self._nodes_first(features).index_select(0, self._sequence)
        # As a one-column image with its channels last, this takes PyTorch's vectorised path.
        column = sequence.view(1, len(sequence), 1, -1).permute(0, 3, 1, 2)
        pooled = torch.nn.functional.max_pool2d(column, (self.leaves.shape[1], 1))
        return pooled.permute(0, 2, 3, 1).reshape(-1, *sequence.shape[1:]).movedim(0, -2)

    def mean_pool(self, features: Tensor) -> Tensor:
        """(..., n, c) to (..., m, c)."""
        signals = self._nodes_first(features)
        sums = signals.new_zeros(len(self.leaves), *signals.shape[1:])
        sums.index_add_(0, self.clusters, signals)
        return sums.movedim(0, -2) / (self.leaves >= 0).sum(dim=1, keepdim=True)

    def _nodes_first(self, features: Tensor) -> Tensor:
        if features.shape[-2] != len(self.clusters):
            raise ValueError(f"expected {len(self.clusters)} nodes; got {features.shape[-2]}")
        return features.movedim(-2, 0)

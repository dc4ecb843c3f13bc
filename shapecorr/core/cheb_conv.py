from dataclasses import replace

import torch
from torch import Tensor, nn

from shapecorr.core.graph import Graph, as_graph, derived, normalized_adjacency, without_loops
from shapecorr.core.sparse_matrix import SparseMatrix


class ChebConv(nn.Module):
    """Chebyshev filters (Defferrard et al. 2016), which reach `terms` - 1 hops:

        f * g = sum over k < terms of  T_k(L - I) f g_k,    T_k(x) = 2 x T_k-1(x) - T_k-2(x)

    L = I - D^-1/2 W D^-1/2 is the normalised Laplacian, without self-loops. Its eigenvalues lie in
    [0, 2] on every graph, so a filter means the same on each graph of a batch.
    """

    def __init__(
        self, in_channels: int, out_channels: int, *, terms: int, bias: bool = True
    ) -> None:
        super().__init__()
        if terms < 1:
            raise ValueError(f"terms must be at least 1; got {terms}")
        bound = (terms * in_channels) ** -0.5
        self.weight = nn.Parameter(torch.empty(terms, in_channels, out_channels))
        nn.init.uniform_(self.weight, -bound, bound)
        self.bias = nn.Parameter(torch.zeros(out_channels)) if bias else None

    def forward(
        self, features: Tensor, edge_index: Tensor | Graph, edge_weight: Tensor | None = None
    ) -> Tensor:
        """(..., n, in_channels) to (..., n, out_channels)."""
        graph = as_graph(edge_index, features.shape[-2], edge_weight)
        doubled = derived(graph, _doubled_shifted_laplacian, features.dtype)
        # With nodes first, one sparse product serves every signal on the graph.
        terms = [features.movedim(-2, 0).contiguous()]
        for k in range(1, len(self.weight)):
            product = doubled @ terms[-1]
            terms.append(product / 2 if k == 1 else product - terms[-2])

        if features.shape[-1] == 1:  # interleaving single numbers is slow, and a view does it
            stacked = torch.stack(terms).flatten(1).T
        else:
            stacked = torch.cat(terms, dim=-1).flatten(0, -2)
        output = nn.functional.linear(stacked, self.weight.flatten(0, 1).T, self.bias)
        return output.unflatten(0, terms[0].shape[:-1]).movedim(0, -2)


def _doubled_shifted_laplacian(edge_index: Tensor, weights: Tensor, size: int) -> SparseMatrix:
    adjacency = normalized_adjacency(edge_index, without_loops(edge_index, weights), size)
    return replace(adjacency, values=-2 * adjacency.values)

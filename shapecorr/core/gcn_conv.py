import torch
from torch import Tensor, nn

from shapecorr.core.graph import Graph, as_graph, derived, normalized_adjacency, with_loops
from shapecorr.core.sparse_matrix import SparseMatrix


class GCNConv(nn.Module):
    """The graph convolutional network's layer (Kipf and Welling 2017):

        f * g = D^-1/2 (W + I) D^-1/2 f g,    with D the degrees of W + I

    A node that has a self-loop keeps it, and gets no second one.
    """

    def __init__(self, in_channels: int, out_channels: int, *, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(in_channels, out_channels)))
        self.bias = nn.Parameter(torch.zeros(out_channels)) if bias else None

    def forward(
        self,
        features: Tensor | SparseMatrix,
        edge_index: Tensor | Graph,
        edge_weight: Tensor | None = None,
    ) -> Tensor:
        """(..., n, in_channels) to (..., n, out_channels). Features (n, c) may be sparse."""
        graph = as_graph(edge_index, features.shape[-2], edge_weight)
        smoothing = derived(graph, _renormalized_adjacency, self.weight.dtype)
        output = (smoothing @ (features @ self.weight).movedim(-2, 0)).movedim(0, -2)
        return output if self.bias is None else output + self.bias


def _renormalized_adjacency(edge_index: Tensor, weights: Tensor, size: int) -> SparseMatrix:
    return normalized_adjacency(*with_loops(edge_index, weights, size), size)

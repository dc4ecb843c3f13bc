import torch
from torch import Tensor, nn

from shapecorr.core.graph import Graph, as_graph, degree_power, derived
from shapecorr.core.sparse_matrix import SparseMatrix


class DiffusionConv(nn.Module):
    """The diffusion convolution, DCNN (Atwood and Towsley 2016), with one weight for each
    length of random walk and each channel:

        output_jl = w_jl P^j f_l  for j < terms,    P = D^-1 W
    """

    def __init__(self, channels: int, *, terms: int) -> None:
        super().__init__()
        if terms < 1:
            raise ValueError(f"terms must be at least 1; got {terms}")
        self.weight = nn.Parameter(torch.ones(terms, channels))

    def forward(
        self, features: Tensor, edge_index: Tensor | Graph, edge_weight: Tensor | None = None
    ) -> Tensor:
        """(..., n, channels) to (..., n, terms * channels)."""
        graph = as_graph(edge_index, features.shape[-2], edge_weight)
        return (diffuse(features, graph, len(self.weight)) * self.weight).flatten(-2)


def diffuse(features: Tensor, graph: Graph, terms: int) -> Tensor:
    """(..., n, c) to (..., n, terms, c). It learns nothing, so a first layer needs it only once."""
    walk = derived(graph, _transition_probabilities, features.dtype)
    powers = [features.movedim(-2, 0)]
    for _ in range(1, terms):
        powers.append(walk @ powers[-1])
    return torch.stack(powers, dim=-2).movedim(0, -3)


def _transition_probabilities(edge_index: Tensor, weights: Tensor, size: int) -> SparseMatrix:
    shares = degree_power(edge_index, weights, size, -1).index_select(0, edge_index[1])
    return SparseMatrix.of_edges(edge_index, weights * shares, size)

import torch
from torch import Tensor, nn

from shapecorr.core.graph import Graph, as_graph
from shapecorr.core.graph_fourier import filter_spectrum, fourier_basis


class SpectralConv(nn.Module):
    """Non-parametric spectral filters (Bruna et al. 2014), with a free multiplier for each of
    the Laplacian's first eigenvectors Phi:

        output_l = sum over channels m of  Phi diag(g_ml) Phi^T f_m

    The multipliers belong to one graph's basis, and mean nothing on another graph. That basis is
    dense, so the graph has at most 5,000 nodes; pass a `Graph` to compute it only once.
    """

    def __init__(
        self, in_channels: int, out_channels: int, *, frequencies: int, bias: bool = True
    ) -> None:
        super().__init__()
        # Filters start flat. Random ones would scatter each node's value over the whole graph.
        flat = torch.empty(in_channels, out_channels).uniform_(-1, 1) * in_channels**-0.5
        self.weight = nn.Parameter(flat.repeat(frequencies, 1, 1))
        self.bias = nn.Parameter(torch.zeros(out_channels)) if bias else None

    def forward(
        self, features: Tensor, edge_index: Tensor | Graph, edge_weight: Tensor | None = None
    ) -> Tensor:
        """(..., n, in_channels) to (..., n, out_channels)."""
        graph = as_graph(edge_index, features.shape[-2], edge_weight)
        if graph.size < len(self.weight):
            raise ValueError(f"{graph.size} nodes do not have {len(self.weight)} frequencies")
        modes = fourier_basis(graph, features.dtype).modes[:, : len(self.weight)]
        output = filter_spectrum(features, modes, self.weight)
        return output if self.bias is None else output + self.bias

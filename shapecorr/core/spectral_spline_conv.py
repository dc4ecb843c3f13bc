import torch
from torch import Tensor, nn

from shapecorr.core.graph import Graph, as_graph
from shapecorr.core.graph_fourier import filter_spectrum, fourier_basis


class SpectralSplineConv(nn.Module):
    """Smooth spectral filters (Henaff et al. 2015): a `SpectralConv` whose multipliers are a
    spline in the Laplacian's eigenvalues,

        g(lambda) = sum over j < splines of  a_j beta_j(lambda)

    The beta are uniform cubic B-splines that cover [0, 2]. A batch of different graphs has at
    most 5,000 nodes in all; pass a `Graph` to compute its basis only once.
    """

    def __init__(
        self, in_channels: int, out_channels: int, *, splines: int, bias: bool = True
    ) -> None:
        super().__init__()
        if splines < 4:
            raise ValueError(f"a cubic needs at least 4 splines; got {splines}")
        bound = in_channels**-0.5
        self.weight = nn.Parameter(torch.empty(splines, in_channels, out_channels))
        nn.init.uniform_(self.weight, -bound, bound)
        self.bias = nn.Parameter(torch.zeros(out_channels)) if bias else None

    def forward(
        self, features: Tensor, edge_index: Tensor | Graph, edge_weight: Tensor | None = None
    ) -> Tensor:
        """(..., n, in_channels) to (..., n, out_channels)."""
        graph = as_graph(edge_index, features.shape[-2], edge_weight)
        frequencies, modes = fourier_basis(graph, features.dtype)
        splines = _cubic_splines(frequencies / 2, len(self.weight))
        output = filter_spectrum(features, modes, torch.tensordot(splines, self.weight, dims=1))
        return output if self.bias is None else output + self.bias


def _cubic_splines(places: Tensor, count: int) -> Tensor:
    """(k,) in [0, 1] to (k, count), with rows that sum to one."""
    peaks = torch.arange(count, device=places.device) - 1
    distances = (places[:, None] * (count - 3) - peaks).abs()
    return ((2 - distances).relu() ** 3 - 4 * (1 - distances).relu() ** 3) / 6

"""The convolutional part of a network that classifies signals on graphs."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from shapecorr.core.cheb_conv import ChebConv
from shapecorr.core.monet_conv import MoNetConv
from shapecorr.core.spectral_conv import SpectralConv
from shapecorr.core.spectral_spline_conv import SpectralSplineConv
from shapecorr.graphs.layout import Layout
from shapecorr.graphs.levels import Level

RAYS = 8  # MoNet has a kernel on each, and one at the centre
SPLINES = 25


class Convolutions(nn.Module):
    """Each stage convolves, pools and normalises if the layout says so, and rectifies.

    Args:
        terms: of the first Chebyshev filter, and of the later ones, which cost far more.
        sizes: the nodes of each level, which only "spectral" depends on.
    """

    def __init__(
        self, arch: str, layout: Layout, terms: tuple[int, int], sizes: Sequence[int] = ()
    ) -> None:
        super().__init__()
        self.layers, self.norms = nn.ModuleList(), nn.ModuleList()
        for depth, (outputs, pooled) in enumerate(
            zip(layout.channels, layout.halvings, strict=True)
        ):
            channels, bias = (layout.channels[depth - 1] if depth else 1, outputs), not pooled
            layer: nn.Module
            if arch == "monet":
                layer = _polar_monet(*channels, bias=bias)
            elif arch == "chebnet":
                layer = ChebConv(*channels, terms=terms[depth > 0], bias=bias)
            elif arch == "spline":
                layer = SpectralSplineConv(*channels, splines=SPLINES, bias=bias)
            else:
                layer = SpectralConv(*channels, frequencies=sizes[depth], bias=bias)
            self.layers.append(layer)
            self.norms.append(nn.BatchNorm1d(outputs) if pooled else nn.Identity())

    def forward(self, features: Tensor, levels: Sequence[Level]) -> Tensor:
        """(..., n, 1) on the first level to (..., m, c) past the last."""
        for layer, norm, level in zip(self.layers, self.norms, levels, strict=True):
            if isinstance(layer, MoNetConv):
                features = layer(features, level.graph, level.polar)
            else:
                features = layer(features, level.graph)
            if level.coarsening is not None:
                # The layers keep nodes first in memory, so this flattens without a copy.
                pooled = level.coarsening.max_pool(features).movedim(-2, 0)
                features = norm(pooled.flatten(0, -2)).view(pooled.shape).movedim(0, -2)
            features = features.relu()
        return features


def _polar_monet(in_channels: int, out_channels: int, *, bias: bool) -> MoNetConv:
    """Kernels start evenly spread, which a short schedule has no time to learn from random ones."""
    layer = MoNetConv(
        in_channels, out_channels, dimensions=2, kernels=1 + RAYS, angular=[1], bias=bias
    )
    step = 2 * math.pi / RAYS
    means = [(0.0, 0.0)] + [(1.25, ray * step) for ray in range(RAYS)]
    sigmas = [(0.3, 2 * math.pi)] + [(0.5, step / 2)] * RAYS
    layer.patches.load_state_dict(
        {"weighting.mean": torch.tensor(means), "weighting.log_sigma": torch.tensor(sigmas).log()}
    )
    return layer

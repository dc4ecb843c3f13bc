import math

import torch
from torch import Tensor

from shapecorr.core.graph import Graph
from shapecorr.core.patch_conv import PatchConv
from shapecorr.core.polar_bins import PolarBins


class GeodesicConv(PatchConv):
    """GCNN's convolution (Masci et al. 2015): `PolarBins`, and the best turn of each template.

    The output is the same wherever angles start: exactly for a whole number of rays, and nearly
    in between.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        rings: int = 5,
        rays: int = 16,
        normalize: bool = False,
    ) -> None:
        bins, count = PolarBins(rings, rays), rings * rays
        super().__init__(
            in_channels, out_channels, weighting=bins, kernels=count, normalize=normalize
        )
        self.rays = rays

    def forward(self, features: Tensor, neighbors: Tensor | Graph, pseudo: Tensor) -> Tensor:
        # Trying every turn is a circular correlation, which is one product for each frequency.
        analysis, synthesis = _fourier_matrices(self.rays, self.templates.weight)
        patches, templates = (
            (analysis @ each.flatten(1).unflatten(1, (self.rays, -1))).unflatten(1, (-1, 2))
            for each in (self.patches(features, neighbors, pseudo), self.templates.weight)
        )
        cosines, sines = templates.unbind(2)
        both_parts = torch.cat([templates, torch.stack([-sines, cosines], dim=2)]).flatten(2)
        products = patches.flatten(2).transpose(0, 1) @ both_parts.permute(1, 2, 0)
        spectra = products.transpose(0, 1).reshape(len(patches), len(analysis), len(templates))
        return (synthesis @ spectra).max(dim=1).values + self.templates.bias


def _fourier_matrices(size: int, like: Tensor) -> tuple[Tensor, Tensor]:
    """To a cosine and a sine for each frequency, and back. At this size they beat an FFT."""
    frequencies = torch.arange(size // 2 + 1, dtype=torch.float64)
    phases = 2 * math.pi / size * frequencies.outer(torch.arange(size))
    waves = torch.stack([phases.cos(), phases.sin()], dim=1)
    copies = torch.where(2 * frequencies % size == 0, 1, 2)[:, None, None]
    return waves.flatten(0, 1).to(like), (copies * waves / size).flatten(0, 1).T.to(like)

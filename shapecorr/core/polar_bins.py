import math

import torch
from torch import Tensor, nn

from shapecorr.core.gaussian_kernels import LOWEST_EXPONENT


class PolarBins(nn.Module):
    """The fixed weighting functions of GCNN: a Gaussian on each cell of a polar grid.

    Pseudo-coordinates are a radius in [0, 1] and an angle. Bins are ordered by ray, then by ring,
    and each falls to one half at the edge of its cell.
    """

    def __init__(self, rings: int, rays: int) -> None:
        super().__init__()
        self.rings, self.rays = rings, rays

    def forward(self, pseudo: Tensor) -> Tensor:
        """(..., 2) to (..., rays * rings)."""
        rho, theta = pseudo[..., :1], pseudo[..., 1:]
        ring, ray = (torch.arange(n, device=pseudo.device) for n in (self.rings, self.rays))
        turns = (theta / (2 * math.pi) - ray / self.rays + 0.5) % 1 - 0.5
        # The centre has no angle, so it belongs to every ray alike.
        around = torch.where(rho > 0, _bell(turns * self.rays), 1 / self.rays)
        return (around[..., None] * _bell(rho * self.rings - ring - 0.5)[..., None, :]).flatten(-2)


def _bell(cells: Tensor) -> Tensor:
    return (-4 * math.log(2) * cells * cells).clamp(min=LOWEST_EXPONENT / 2).exp()

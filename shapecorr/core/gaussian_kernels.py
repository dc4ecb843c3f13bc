import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from shapecorr.core.autocast import full_precision

# Smaller weights change nothing, and would soon be subnormal numbers, which processors are slow at.
LOWEST_EXPONENT = -30.0


class GaussianKernels(nn.Module):
    """Learned Gaussians with diagonal covariance (Monti et al. 2017, equation 11):

        w_j(u) = exp(-1/2 sum over i of  (u_i - mean_ji)^2 / sigma_ji^2)

    Args:
        dimensions: the number of pseudo-coordinates, d.
        kernels: the number of Gaussians, J.
        angular: the coordinates that are angles in radians. Their difference is the chord
            2 sin((u - mean) / 2), which is u - mean nearby and wraps smoothly.

    Means start at random in [0, 1], or anywhere on the circle, with widths that cover that range.
    """

    def __init__(self, dimensions: int, kernels: int, *, angular: Sequence[int] = ()) -> None:
        super().__init__()
        self.is_angle = [False] * dimensions
        for coordinate in angular:
            self.is_angle[coordinate] = True
        extent = torch.tensor([2 * math.pi if angle else 1.0 for angle in self.is_angle])
        width = extent / (2 * kernels ** (1 / dimensions))
        self.mean = nn.Parameter(torch.rand(kernels, dimensions) * extent)
        self.log_sigma = nn.Parameter(width.log().repeat(kernels, 1))

    def forward(self, pseudo: Tensor) -> Tensor:
        """(..., d) to (..., J)."""
        # Expanded, the exponent is linear in (u^2, u) or (cos u, sin u): one matrix product.
        # Its terms cancel, so they are centred first and kept out of reduced precision.
        with full_precision(pseudo.device):
            center = self.mean.detach().mean(dim=0)
            u, mean = pseudo - center, self.mean - center
            angle = torch.tensor(self.is_angle, device=pseudo.device)
            precision = torch.exp(-2 * self.log_sigma)
            terms = [torch.where(angle, u.cos(), u * u), torch.where(angle, u.sin(), u)]
            factors = [torch.where(angle, mean.cos(), -0.5), torch.where(angle, mean.sin(), mean)]
            constant = -(precision * torch.where(angle, 1.0, mean * mean / 2)).sum(dim=1)
            exponent = nn.functional.linear(
                torch.cat(terms, dim=-1), torch.cat(factors, 1) * precision.repeat(1, 2), constant
            )
            return exponent.clamp(min=LOWEST_EXPONENT).exp()

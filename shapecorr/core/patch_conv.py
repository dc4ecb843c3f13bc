from collections.abc import Callable

from torch import Tensor, nn

from shapecorr.core.patch_operator import PatchOperator


class PatchConv(nn.Module):
    """Match each patch against learned templates g (Monti et al. 2017, equation 10):

        (f * g)(x) = sum over j of  g_j D_j(x) f

    `weighting` must give `kernels` weights; it and `normalize` are those of `PatchOperator`.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        weighting: Callable[[Tensor], Tensor],
        kernels: int,
        normalize: bool = False,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.patches = PatchOperator(weighting, normalize=normalize)
        self.templates = nn.Linear(kernels * in_channels, out_channels, bias=bias)

    def forward(self, features: Tensor, neighbors: Tensor, pseudo: Tensor) -> Tensor:
        """(n, in_channels) to (m, out_channels), with the arguments of `PatchOperator`."""
        return self.templates(self.patches(features, neighbors, pseudo).flatten(1))

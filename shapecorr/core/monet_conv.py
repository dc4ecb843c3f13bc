from collections.abc import Sequence

from torch import nn

from shapecorr.core.gaussian_kernels import GaussianKernels
from shapecorr.core.patch_conv import PatchConv


class MoNetConv(PatchConv):
    """The mixture model convolution: a `PatchConv` whose weights are `GaussianKernels`.

    With `transform`=r, the kernels see r learned coordinates, tanh(A u + b), in place of u.

    Without `angular`, `normalize` and `transform` it computes what PyTorch Geometric's `GMMConv`
    does with `aggr="add", root_weight=False`.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        dimensions: int,
        kernels: int,
        angular: Sequence[int] = (),
        transform: int | None = None,
        normalize: bool = False,
        bias: bool = True,
    ) -> None:
        weighting: nn.Module
        if transform is None:
            weighting = GaussianKernels(dimensions, kernels, angular=angular)
        elif angular:
            raise ValueError("a transform mixes the coordinates, so none of them can be angular")
        else:
            weighting = _transformed_kernels(dimensions, transform, kernels)
        super().__init__(
            in_channels,
            out_channels,
            weighting=weighting,
            kernels=kernels,
            normalize=normalize,
            bias=bias,
        )


def _transformed_kernels(dimensions: int, transformed: int, kernels: int) -> nn.Module:
    gaussians = GaussianKernels(transformed, kernels)
    # The new coordinates start anywhere in (-1, 1), where narrow kernels would miss them.
    nn.init.normal_(gaussians.mean, std=0.1)
    nn.init.zeros_(gaussians.log_sigma)
    return nn.Sequential(nn.Linear(dimensions, transformed), nn.Tanh(), gaussians)

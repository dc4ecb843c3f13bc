from collections.abc import Sequence

from shapecorr.core.gaussian_kernels import GaussianKernels
from shapecorr.core.patch_conv import PatchConv


class MoNetConv(PatchConv):
    """The mixture model convolution: a `PatchConv` whose weights are `GaussianKernels`.

    Without `angular` and `normalize` it computes what PyTorch Geometric's `GMMConv` does with
    `aggr="add", root_weight=False`.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        dimensions: int,
        kernels: int,
        angular: Sequence[int] = (),
        normalize: bool = False,
        bias: bool = True,
    ) -> None:
        super().__init__(
            in_channels,
            out_channels,
            weighting=GaussianKernels(dimensions, kernels, angular=angular),
            kernels=kernels,
            normalize=normalize,
            bias=bias,
        )

"""The paper's network: three mixture model convolutions that label each vertex."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.core import MoNetConv
from shapecorr.models.monet_inputs import DESCRIPTOR_SIZE, VertexInputs

BLOCK = 1024  # vertices whose patches and scores are held at once when labelling


class MoNet(nn.Module):
    """SHOT, a linear layer, MoNet layers on polar coordinates, and two linear layers."""

    def __init__(
        self, labels: int, *, widths: Sequence[int] = (64, 64, 64, 128), kernels: int = 9
    ) -> None:
        super().__init__()
        self.configuration = {"labels": labels, "widths": list(widths), "kernels": kernels}
        self.embed = nn.Linear(DESCRIPTOR_SIZE, widths[0])
        self.norms = nn.ModuleList(nn.LayerNorm(width) for width in widths[:-1])
        self.layers = nn.ModuleList(
            MoNetConv(a, b, dimensions=2, kernels=kernels, angular=[1], normalize=True)
            for a, b in pairwise(widths)
        )
        self.head = nn.Sequential(
            nn.GELU(), nn.LayerNorm(widths[-1]), nn.Linear(widths[-1], 256), nn.GELU()
        )
        self.output = nn.Linear(256, labels)

    def forward(self, inputs: VertexInputs, rows: Tensor) -> Tensor:
        """Label scores (r, labels) for the vertices `rows`."""
        return self._scores(self._trunk(inputs, len(inputs.neighbors)), inputs, rows)

    @torch.no_grad()
    def label(self, inputs: VertexInputs) -> tuple[IntArray, FloatArray]:
        """The best label of every vertex (n,), and its log probability (n,)."""
        x = self._trunk(inputs, BLOCK)
        blocks = torch.arange(len(x), device=x.device).split(BLOCK)
        best = [self._scores(x, inputs, rows).log_softmax(dim=1).max(dim=1) for rows in blocks]
        sureness, labels = (torch.cat(part).cpu().numpy() for part in zip(*best, strict=True))
        return labels, sureness

    def _trunk(self, inputs: VertexInputs, block: int) -> Tensor:
        """All but the last convolution, which is needed only for the vertices that are scored."""
        x = self.norms[0](residual := self.embed(inputs.descriptors))
        for layer, norm in zip(self.layers[:-1], self.norms[1:], strict=True):
            patches = zip(inputs.neighbors.split(block), inputs.pseudo.split(block), strict=True)
            residual = residual + nn.functional.gelu(torch.cat([layer(x, *p) for p in patches]))
            x = norm(residual)
        return x

    def _scores(self, x: Tensor, inputs: VertexInputs, rows: Tensor) -> Tensor:
        convolved = self.layers[-1](x, inputs.neighbors[rows], inputs.pseudo[rows])
        return self.output(self.head(convolved))

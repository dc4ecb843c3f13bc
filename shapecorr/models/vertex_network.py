"""The paper's networks, which label each point. They differ only in their convolutions."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.core import GeodesicConv, MoNetConv, PatchConv
from shapecorr.models.vertex_inputs import SHOT_SIZE, VertexInputs
from shapecorr.models.vertex_patches import ANGLES, TIMES, WINDOW

VERTEX_ARCHITECTURES = ("monet", "gcnn", "acnn", "cnn-depth", "cnn-shot")
RINGS = 3
KERNELS = {"monet": 9, "gcnn": RINGS * 8, "acnn": len(TIMES) * ANGLES}
HIDDEN = 256  # channels before the last layer
EVERY = slice(None)
BLOCK = 1024  # vertices whose patches and scores are held at once when labelling


class PixelConv(nn.Module):
    """An ordinary convolution of an image whose background is zero, computed only off that."""

    def __init__(self, in_channels: int, out_channels: int, pixels: int) -> None:
        super().__init__()
        self.templates = nn.Linear(pixels * in_channels, out_channels)

    def forward(self, features: Tensor, window: Tensor, present: Tensor) -> Tensor:
        rows = torch.where(present[..., 0] > 0, window + 1, 0).flatten()
        gathered = nn.functional.pad(features, (0, 0, 1, 0)).index_select(0, rows)
        return self.templates(gathered.reshape(len(window), -1))


def convolution(arch: str, a: int, b: int, kernels: int, normalize: bool) -> nn.Module:
    match arch:
        case "monet":
            return MoNetConv(a, b, dimensions=2, kernels=kernels, angular=[1], normalize=normalize)
        case "gcnn":
            return GeodesicConv(a, b, rings=RINGS, rays=kernels // RINGS, normalize=normalize)
        case "acnn":  # the pseudo-coordinates are the heat kernels' values
            return PatchConv(a, b, weighting=nn.Identity(), kernels=kernels)
    return PixelConv(a, b, kernels)


class VertexNet(nn.Module):
    """A descriptor, a linear layer, convolutions, and two linear layers.

    It names one of `labels` at each vertex of a mesh, and one of `sample_labels` at each sample of
    a resampling. Each of the two has a first and a last layer of its own, unless it has no labels.
    """

    def __init__(
        self,
        labels: int,
        *,
        sample_labels: int = 0,
        arch: str = "monet",
        widths: Sequence[int] = (64, 64, 64, 128),
        kernels: int | None = None,
        normalize: bool = True,
    ) -> None:
        super().__init__()
        kernels = kernels or KERNELS.get(arch, WINDOW**2)
        self.arch, self.labels = arch, labels
        self.configuration = {"labels": labels, "widths": list(widths), "kernels": kernels}
        self.configuration |= {"sample_labels": sample_labels, "normalize": normalize}
        self.norms = nn.ModuleList(nn.LayerNorm(width) for width in widths[:-1])
        self.layers = nn.ModuleList(
            convolution(arch, a, b, kernels, normalize) for a, b in pairwise(widths)
        )
        self.head = nn.Sequential(
            nn.GELU(), nn.LayerNorm(widths[-1]), nn.Linear(widths[-1], HIDDEN), nn.GELU()
        )
        if labels:
            self.embed = nn.Linear(1 if arch == "cnn-depth" else SHOT_SIZE, widths[0])
            self.output = nn.Linear(HIDDEN, labels)
        if sample_labels:
            self.sample_embed = nn.Linear(SHOT_SIZE, widths[0])
            self.sample_output = nn.Linear(HIDDEN, sample_labels)

    def forward(
        self,
        inputs: VertexInputs,
        rows: Tensor,
        *,
        among: Tensor | slice = EVERY,
        resampled: bool = False,
    ) -> Tensor:
        """Scores (r, labels) for the points `rows`, or those of only the labels `among`."""
        embed = self.sample_embed if resampled else self.embed
        output = self.sample_output if resampled else self.output
        x = self._trunk(embed(inputs.descriptors), inputs, len(inputs.neighbors))
        hidden = self._hidden(x, inputs, rows)
        return nn.functional.linear(hidden, output.weight[among], output.bias[among])

    @torch.no_grad()
    def sample_scores(self, inputs: VertexInputs) -> FloatArray:
        """(n, sample_labels), for every sample of a resampling."""
        every = torch.arange(len(inputs.neighbors), device=inputs.neighbors.device)
        return self(inputs, every, resampled=True).cpu().numpy()

    def label(self, inputs: VertexInputs) -> tuple[IntArray, FloatArray]:
        """The best label of every vertex (n,), and its log probability (n,)."""
        labels, confidence = self.likeliest(inputs, 1)
        return labels[:, 0], confidence[:, 0]

    @torch.no_grad()
    def likeliest(self, inputs: VertexInputs, count: int) -> tuple[IntArray, FloatArray]:
        """The best labels of every vertex (n, count) in order, and their log probabilities."""
        every = torch.arange(len(inputs.neighbors), device=inputs.neighbors.device)
        best = [block.topk(min(count, self.labels)) for block in self.beliefs(inputs, every)]
        confidence, labels = (torch.cat(part).cpu().numpy() for part in zip(*best, strict=True))
        return labels, confidence

    @torch.no_grad()
    def beliefs(self, inputs: VertexInputs, rows: Tensor) -> Iterator[Tensor]:
        """The log probability of each label for the vertices `rows`, a block of them at a time."""
        x = self._trunk(self.embed(inputs.descriptors), inputs, BLOCK)
        for block in rows.split(BLOCK):
            yield self.output(self._hidden(x, inputs, block)).log_softmax(dim=1)

    def _trunk(self, residual: Tensor, inputs: VertexInputs, block: int) -> Tensor:
        """All but the last convolution, which is needed only for the points that are scored."""
        x = self.norms[0](residual)
        for layer, norm in zip(self.layers[:-1], self.norms[1:], strict=True):
            patches = zip(inputs.neighbors.split(block), inputs.pseudo.split(block), strict=True)
            residual = residual + nn.functional.gelu(torch.cat([layer(x, *p) for p in patches]))
            x = norm(residual)
        return x

    def _hidden(self, x: Tensor, inputs: VertexInputs, rows: Tensor) -> Tensor:
        return self.head(self.layers[-1](x, inputs.neighbors[rows], inputs.pseudo[rows]))

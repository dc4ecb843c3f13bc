"""A U-Net of fixed-kernel patch convolutions on a pyramid of samples, blind to the meshing."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from shapecorr.arrays import FloatArray
from shapecorr.core import FixedPatches
from shapecorr.core.autocast import autocast_dtype
from shapecorr.models.multiscale_inputs import (
    KERNELS,
    PAIR_FEATURES,
    POINT_FEATURES,
    Inputs,
    Patches,
)

HEADS, PAIR_WIDTH = 4, 16


class MultiscaleNet(nn.Module):
    """Patch convolutions down and up the pyramid; at the bottom all samples attend to each other.

    Going down keeps the leading samples, and going up interpolates. `FrozenNet` repeats this
    computation for matching, and must change with it.
    """

    def __init__(
        self,
        labels: int,
        *,
        widths: Sequence[int] = (64, 128, 192),
        blocks_down: Sequence[int] = (1, 2),
        blocks_up: Sequence[int] = (2, 2),
        bottom_blocks: int = 5,
    ) -> None:
        super().__init__()
        self.configuration = {
            "labels": labels,
            "widths": list(widths),
            "blocks_down": list(blocks_down),
            "blocks_up": list(blocks_up),
            "bottom_blocks": bottom_blocks,
        }
        *upper, bottom = widths
        self.embed = nn.ModuleList(nn.Linear(POINT_FEATURES, width) for width in widths)
        self.widen = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise(widths))
        self.narrow = nn.ModuleList(nn.Linear(b, a) for a, b in pairwise(widths))
        self.down = nn.ModuleList(map(PatchBlocks, upper, blocks_down))
        self.up = nn.ModuleList(map(PatchBlocks, upper, blocks_up))
        self.pairs = nn.Sequential(
            nn.Linear(PAIR_FEATURES, 32), nn.ReLU(), nn.Linear(32, PAIR_WIDTH)
        )
        self.bottom = nn.ModuleList(BottomBlock(bottom) for _ in range(bottom_blocks))
        self.head = nn.Sequential(nn.LayerNorm(upper[0]), nn.Linear(upper[0], 192), nn.GELU())
        self.output = nn.Linear(192, labels)

    def forward(self, inputs: Inputs, rows: Tensor | None = None) -> Tensor:
        """Label scores (r, labels) for the samples `rows`, by default all."""
        levels, skipped = inputs.levels, []
        patches = [self._patches(level.patches) for level in levels]
        x = self.embed[0](self._tensor(levels[0].features))
        for depth, coarser in enumerate(levels[1:]):
            x = self.down[depth](x, patches[depth])
            skipped.append(x)
            x = self.widen[depth](x[: len(coarser.features)])
            x = x + self.embed[depth + 1](self._tensor(coarser.features))

        pairs = self.pairs(self._tensor(inputs.pairs))
        for block in self.bottom:
            x = block(x, patches[-1], pairs)

        for depth, level in reversed(list(enumerate(levels[:-1]))):
            assert level.from_coarser is not None
            x = skipped[depth] + self._patches(level.from_coarser)(self.narrow[depth](x))[:, 0]
            x = self.up[depth](x, patches[depth])
        return self.output(self.head(x if rows is None else x.index_select(0, rows)))

    def _tensor(self, array: FloatArray) -> Tensor:
        device = self.output.weight.device
        return torch.from_numpy(array).to(device, autocast_dtype(device) or torch.float32)

    def _patches(self, patches: Patches) -> FixedPatches:
        weights = self._tensor(patches.weights)
        return FixedPatches(torch.from_numpy(patches.neighbors).to(weights.device), weights.mT)


class PatchBlocks(nn.Module):
    """Residual blocks of layer norm, patch convolution, ReLU and a linear layer."""

    def __init__(self, width: int, count: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(count))
        self.templates = nn.ModuleList(nn.Linear(KERNELS * width, width) for _ in range(count))
        self.mixes = nn.ModuleList(nn.Linear(width, width) for _ in range(count))

    def forward(self, x: Tensor, patches: FixedPatches) -> Tensor:
        for norm, templates, mix in zip(self.norms, self.templates, self.mixes, strict=True):
            x = x + mix(templates(patches(norm(x)).flatten(1)).relu())
        return x


class BottomBlock(nn.Module):
    """A patch convolution, then attention that is steered by, and reads, how two samples lie."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.local = PatchBlocks(width, 1)
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width + HEADS * PAIR_WIDTH)
        self.mix = nn.Linear(width + HEADS * PAIR_WIDTH, width)

    def forward(self, x: Tensor, patches: FixedPatches, pairs: Tensor) -> Tensor:
        x = self.local(x, patches)
        width = x.shape[1] // HEADS
        projected = self.project(self.norm(x)).unflatten(1, (HEADS, -1))
        query, key, value, steer = projected.split([width, width, width, PAIR_WIDTH], dim=2)
        by_content = query.transpose(0, 1) @ key.permute(1, 2, 0) / width**0.5
        attention = (by_content.transpose(0, 1) + steer @ pairs.mT).softmax(dim=2)
        gathered = (attention.transpose(0, 1) @ value.transpose(0, 1)).transpose(0, 1)
        return x + self.mix(torch.cat([gathered, attention @ pairs], dim=2).flatten(1))

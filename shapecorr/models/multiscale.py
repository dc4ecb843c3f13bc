"""The weights of the U-Net as a PyTorch module, for training."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from shapecorr.arrays import FloatArray
from shapecorr.core import FixedPatches
from shapecorr.models.multiscale_inputs import (
    KERNELS,
    PAIR_FEATURES,
    POINT_FEATURES,
    Inputs,
    LevelInputs,
    Patches,
)
from shapecorr.models.torch_operations import torch_operations
from shapecorr.models.unet import HEADS, UNet

PAIR_WIDTH = 16


class MultiscaleNet(nn.Module):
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
        self.down = nn.ModuleList(map(_convolutions, upper, blocks_down))
        self.up = nn.ModuleList(map(_convolutions, upper, blocks_up))
        # Stored models know each layer by its place in these, so the activations keep theirs.
        self.pairs = nn.Sequential(
            nn.Linear(PAIR_FEATURES, 32), nn.ReLU(), nn.Linear(32, PAIR_WIDTH)
        )
        self.bottom = nn.ModuleList(_bottom_block(bottom) for _ in range(bottom_blocks))
        self.head = nn.Sequential(nn.LayerNorm(upper[0]), nn.Linear(upper[0], 192), nn.GELU())
        self.output = nn.Linear(192, labels)

    def forward(self, inputs: Inputs, rows: Tensor | None = None) -> Tensor:
        """Label scores (r, labels) for the samples `rows`, by default all."""
        device = self.output.weight.device
        mixed = torch.is_autocast_enabled(device.type)
        precision = torch.get_autocast_dtype(device.type) if mixed else torch.float32

        def tensor(array: FloatArray) -> Any:
            return torch.from_numpy(array).to(device, precision)

        def operator(patches: Patches) -> Any:
            neighbors = torch.from_numpy(patches.neighbors).to(device)
            return FixedPatches(neighbors, tensor(patches.weights).mT)

        levels = [
            LevelInputs(tensor(features), operator(patches), upward and operator(upward))
            for features, patches, upward in inputs.levels
        ]
        network = UNet(dict(self.named_parameters()), torch_operations(precision))
        return network(Inputs(levels, tensor(inputs.pairs)), slice(None) if rows is None else rows)


def _convolutions(width: int, count: int) -> nn.Module:
    return nn.ModuleDict({
        "norms": nn.ModuleList(nn.LayerNorm(width) for _ in range(count)),
        "templates": nn.ModuleList(nn.Linear(KERNELS * width, width) for _ in range(count)),
        "mixes": nn.ModuleList(nn.Linear(width, width) for _ in range(count)),
    })  # fmt: skip


def _bottom_block(width: int) -> nn.Module:
    return nn.ModuleDict({
        "local": _convolutions(width, 1),
        "norm": nn.LayerNorm(width),
        "project": nn.Linear(width, 3 * width + HEADS * PAIR_WIDTH),
        "mix": nn.Linear(width + HEADS * PAIR_WIDTH, width),
    })  # fmt: skip

"""Networks that take a batch of images or documents to a score for each class."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from shapecorr.core.graph import Graph
from shapecorr.errors import InputError
from shapecorr.graphs.convolutions import Convolutions
from shapecorr.graphs.layout import Layout
from shapecorr.graphs.levels import coarsen
from shapecorr.graphs.superpixels import superpixels

MOST_WEIGHTS = 200_000_000  # which take 3 GB with their gradients and the optimiser's state


def fully_connected(widths: Sequence[int], classes: int, dropout: float) -> nn.Sequential:
    """`widths` are those of the input and of each hidden layer."""
    if (weights := sum(map(math.prod, pairwise((*widths, classes))))) > MOST_WEIGHTS:
        raise InputError(
            f"these layers have {weights:,} fully connected weights, and the limit is "
            f"{MOST_WEIGHTS:,}. Pool more, or make them narrower."
        )
    layers: list[nn.Module] = [nn.Flatten()]
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear(widths[-1], classes))


def lenet(side: int, layout: Layout, classes: int, dropout: float) -> nn.Module:
    """The Euclidean counterpart of a layout: 5 x 5 convolutions, and 2 x 2 pooling after each."""
    layers: list[nn.Module] = [nn.Unflatten(1, (1, side))]
    for inputs, outputs in pairwise((1, *layout.channels)):
        convolution = nn.Conv2d(inputs, outputs, 5, padding=2, bias=False)
        layers += [convolution, nn.MaxPool2d(2, ceil_mode=True), nn.BatchNorm2d(outputs), nn.ReLU()]
        side = -(-side // 2)
    head = fully_connected((side * side * layout.channels[-1], *layout.hidden), classes, dropout)
    return nn.Sequential(*layers, head).to(memory_format=torch.channels_last)  # type: ignore[call-overload]


class SharedGraphNetwork(nn.Module):
    """For signals that all lie on one graph, so that the last layers may tell its nodes apart."""

    def __init__(
        self,
        arch: str,
        layout: Layout,
        graph: Graph,
        positions: Tensor | None,
        *,
        terms: tuple[int, int],
        classes: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.levels = coarsen(graph, positions, layout.halvings)
        last = self.levels[-1]
        nodes = (last.coarsening or last).graph.size
        sizes = [level.graph.size for level in self.levels]
        self.convolutions = Convolutions(arch, layout, terms, sizes)
        self.head = fully_connected((nodes * layout.channels[-1], *layout.hidden), classes, dropout)

    def forward(self, signals: Tensor) -> Tensor:
        return self.head(self.convolutions(signals.flatten(1)[..., None], self.levels))


class SuperpixelNetwork(nn.Module):
    """Each image has a graph of its own, so the last layers see only the mean over its nodes."""

    def __init__(
        self,
        arch: str,
        layout: Layout,
        count: int,
        *,
        terms: tuple[int, int],
        classes: int,
    ) -> None:
        super().__init__()
        self.count, self.halvings = count, layout.halvings
        self.convolutions = Convolutions(arch, layout, terms)
        self.norm = nn.BatchNorm1d(layout.channels[-1])
        self.head = fully_connected((layout.channels[-1], *layout.hidden), classes, dropout=0)

    def forward(self, images: Tensor) -> Tensor:
        split = superpixels(images, self.count)
        levels = coarsen(split.graph, split.positions, self.halvings)
        features = self.convolutions(split.intensities, levels)
        owners = torch.arange(len(images), device=images.device).repeat_interleave(self.count)
        for level in levels:
            if level.coarsening is not None:
                owners = owners[level.coarsening.leaves[:, 0]]
        sums = features.new_zeros(len(images), features.shape[1]).index_add_(0, owners, features)
        return self.head(self.norm(sums / owners.bincount()[:, None]))

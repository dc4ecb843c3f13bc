"""MNIST on grids and on superpixels: Table 2 of Monti et al. 2017, and Defferrard et al. 2016."""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from shapecorr.errors import InputError
from shapecorr.formats.graph_data.idx import DIGITS, read_mnist
from shapecorr.graphs.layout import Layout
from shapecorr.graphs.neighbor_graphs import nearest_neighbor_graph, random_graph
from shapecorr.graphs.signal_experiment import SignalExperiment
from shapecorr.graphs.signal_networks import SharedGraphNetwork, SuperpixelNetwork, lenet
from shapecorr.graphs.signal_training import Examples, Pace

GRID_NEIGHBORS = 8
VALIDATION_SHARE = 1 / 12  # the last 5,000 of the 60,000 training images

# All of these were chosen on the validation images.
TERMS = 10, 5
GRID_LAYERS = "GC32-P4-GC64-P4-FC512"
GRID_DROPOUT = 0.1
GRID_PACE = Pace(epochs=4, batch=64, rate=2e-3)
SUPERPIXEL_PACE = Pace(epochs=3, batch=64, rate=1e-2)
SUPERPIXEL_LAYERS = {  # each ends on about ten nodes or fewer, whose patches span the digit
    75: "GC32-P2-GC64-P4-GC128-FC128",
    150: "GC32-P4-GC64-P4-GC128-FC128",
    300: "GC16-P4-GC32-P4-GC64-P4-GC128-FC128",
}


def grid_experiment(
    folder: Path, arch: str, layers: str | None, graph: str, device: torch.device, *, shrink: int
) -> SignalExperiment:
    """Each node is the mean of `shrink` x `shrink` pixels."""
    layout = Layout.parse(layers or GRID_LAYERS)
    if arch == "lenet" and set(layout.halvings) != {2}:
        raise InputError(f"lenet pools 2 x 2 after each convolution. Write it as {GRID_LAYERS}.")
    train, validation, test = _splits(folder, shrink)
    side = train.signals.shape[-1]

    def build() -> nn.Module:
        if arch == "lenet":
            return lenet(side, layout, DIGITS, GRID_DROPOUT)
        positions = pixel_positions(side)
        if graph == "random":
            edges = random_graph(len(positions), GRID_NEIGHBORS)
        else:
            edges = nearest_neighbor_graph(positions, GRID_NEIGHBORS)
        return SharedGraphNetwork(
            arch,
            layout,
            edges.to(device),
            positions.to(device),
            terms=TERMS,
            classes=DIGITS,
            dropout=GRID_DROPOUT,
        )

    return SignalExperiment(train, validation, test, build, GRID_PACE, device)


def superpixel_experiment(
    folder: Path, arch: str, layers: str | None, device: torch.device, *, count: int
) -> SignalExperiment:
    layout = Layout.parse(layers or SUPERPIXEL_LAYERS[count])
    build = partial(SuperpixelNetwork, arch, layout, count, terms=TERMS, classes=DIGITS)
    return SignalExperiment(*_splits(folder, 1), build, SUPERPIXEL_PACE, device)


def pixel_positions(side: int) -> Tensor:
    """(side * side, 2), the column and row of each pixel in reading order."""
    return torch.cartesian_prod(torch.arange(side), torch.arange(side)).flip(1).float()


def _splits(folder: Path, shrink: int) -> tuple[Examples, Examples, Examples]:
    known, test = (
        Examples(
            nn.functional.avg_pool2d(torch.from_numpy(images) / 255, shrink),
            torch.from_numpy(labels).long(),
        )
        for images, labels in (read_mnist(folder, "train"), read_mnist(folder, "t10k"))
    )
    if len(known) < 1 / VALIDATION_SHARE:
        raise InputError(f"{folder}: has only {len(known)} training images. Download MNIST again.")
    cut = round(len(known) * (1 - VALIDATION_SHARE))
    return known[:cut], known[cut:], test

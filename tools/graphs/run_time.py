"""Plot a training step against the size of the graph: python -m tools.graphs.run_time OUT.png"""

import argparse
from collections.abc import Callable
from pathlib import Path

import torch
from matplotlib.figure import Figure

from shapecorr.core import Graph
from shapecorr.core.graph_fourier import MOST_NODES
from shapecorr.graphs.layout import Layout
from shapecorr.graphs.neighbor_graphs import nearest_neighbor_graph
from shapecorr.graphs.signal_networks import SharedGraphNetwork
from shapecorr.graphs.texts import NEIGHBORS, TERMS
from tools.benchmarks.timing import seconds

SIZES = 500, 1000, 2000, 3000, 4000, 5000, 7500, 10_000, 12_500
BATCH, CLASSES, DIMENSIONS = 100, 20, 10
FILTERS = {"chebnet": "Chebyshev", "spectral": "Non-parametric", "spline": "Spline"}


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.graphs.run_time", description=__doc__)
    parser.add_argument("picture", type=Path)
    picture = parser.parse_args().picture
    torch.manual_seed(0)
    curves: dict[str, list[tuple[int, float]]] = {arch: [] for arch in FILTERS}
    for size in SIZES:
        graph = nearest_neighbor_graph(torch.randn(size, DIMENSIONS), NEIGHBORS)
        archs = [arch for arch in FILTERS if arch == "chebnet" or size <= MOST_NODES]
        times = seconds(*(training_step(arch, graph) for arch in archs), runs=3)
        for arch, time in zip(archs, times, strict=True):
            curves[arch].append((size, time))
            print(f"{size:6} nodes  {FILTERS[arch]:16}{time:6.3f} s", flush=True)
    draw(curves).savefig(picture, dpi=130)


def training_step(arch: str, graph: Graph) -> Callable[[], None]:
    """Forward and backward. The first call also finds the basis, and serves as the warm-up."""
    layout = Layout.parse("GC32")
    network = SharedGraphNetwork(arch, layout, graph, None, terms=TERMS, classes=CLASSES, dropout=0)
    signals = torch.rand(BATCH, graph.size)
    return lambda: network(signals).square().sum().backward()


def draw(curves: dict[str, list[tuple[int, float]]]) -> Figure:
    figure = Figure(figsize=(6, 3.8), layout="constrained")
    axes = figure.subplots()
    for (arch, points), style in zip(curves.items(), ("o-", "s-", "^--"), strict=True):
        axes.plot(*zip(*points, strict=True), style, label=FILTERS[arch])
    axes.set(xlabel="Nodes", ylabel=f"Seconds for {BATCH} signals", xlim=0, ylim=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


if __name__ == "__main__":
    main()

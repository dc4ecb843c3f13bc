"""The data sets, and the architectures and graphs that each of them takes."""

from pathlib import Path
from typing import NamedTuple

import torch

from shapecorr.errors import InputError
from shapecorr.formats.graph_data.graph_tables import read_graph_tables
from shapecorr.formats.graph_data.planetoid import read_planetoid
from shapecorr.graphs.images import grid_experiment, superpixel_experiment
from shapecorr.graphs.node_experiment import NodeExperiment
from shapecorr.graphs.node_features import standardized, word_shares
from shapecorr.graphs.signal_experiment import SignalExperiment
from shapecorr.graphs.texts import text_experiment


class Choices(NamedTuple):
    """The first of each is the default."""

    architectures: tuple[str, ...]
    graphs: tuple[str, ...] = ()


NODES = Choices(("monet", "gcn", "dcnn"))
GRID = Choices(("monet", "chebnet", "spectral", "spline", "lenet"), ("nearest", "random"))
SUPERPIXELS = Choices(("monet", "chebnet"))
TEXT = Choices(
    ("chebnet", "dense", "softmax", "svm", "bayes"),
    ("nearest", "approximate", "bag-of-words", "random"),
)
DATASETS = {
    "cora": NODES,
    "citeseer": NODES,
    "pubmed": NODES,
    "csv": NODES,
    "mnist-grid": GRID,
    "mnist-quarter": GRID,
    "mnist-300": SUPERPIXELS,
    "mnist-150": SUPERPIXELS,
    "mnist-75": SUPERPIXELS,
    "20news": TEXT,
}
LINEAR = "softmax", "svm", "bayes"
WITHOUT_GRAPH = "lenet", "dense", *LINEAR


def superpixel_count(dataset: str) -> int:
    return int(dataset.removeprefix("mnist-"))


def open_experiment(
    dataset: str,
    folder: Path,
    arch: str,
    layers: str | None,
    graph: str | None,
    device: torch.device,
) -> NodeExperiment | SignalExperiment:
    choices = DATASETS[dataset]
    if layers is not None and (choices is NODES or arch in LINEAR):
        raise InputError(f"{arch} on {dataset} has fixed layers. Leave out --layers.")
    if graph is not None and (not choices.graphs or arch in WITHOUT_GRAPH):
        raise InputError(f"{arch} on {dataset} has no choice of graph. Leave out --graph.")

    if dataset == "csv":
        tables = read_graph_tables(folder)
        return NodeExperiment(tables, standardized(tables.features), arch, device)
    if choices is NODES:
        papers = read_planetoid(folder, dataset)
        return NodeExperiment(papers, word_shares(papers.features), arch, device)
    if choices is SUPERPIXELS:
        return superpixel_experiment(folder, arch, layers, device, count=superpixel_count(dataset))
    graph = graph or choices.graphs[0]
    if choices is GRID:
        shrink = 2 if dataset == "mnist-quarter" else 1
        return grid_experiment(folder, arch, layers, graph, device, shrink=shrink)
    return text_experiment(folder, arch, layers, graph, device)

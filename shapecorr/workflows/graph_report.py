"""The tables and pictures that `graph` writes beside its summary."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor

from shapecorr.formats.graph_data.labelled_graph import LabelledGraph
from shapecorr.formats.tables.spreadsheet import as_text, csv_text
from shapecorr.graphs.catalogue import DATASETS, GRID, SUPERPIXELS, superpixel_count
from shapecorr.graphs.node_experiment import NodeExperiment
from shapecorr.graphs.pictures import nodes_picture, on_grid, on_superpixels
from shapecorr.graphs.signal_experiment import SignalExperiment
from shapecorr.visualization.graph_pictures import image_graphs_picture

OUTPUTS = SUMMARY, RUNS, PREDICTIONS, PICTURE = (
    "summary.json",
    "runs.csv",
    "predictions.csv",
    "graph.png",
)
IMAGES_DRAWN = 3


class Run(NamedTuple):
    seed: int
    epochs: float
    validation: float | None
    test: float | None


def report_files(
    dataset: str,
    graph: str | None,
    experiment: NodeExperiment | SignalExperiment,
    runs: Sequence[Run],
    probabilities: Tensor,
) -> dict[str, str | bytes]:
    """Content by file name. `probabilities` are the mean over the runs."""
    rows = [
        [str(seed), *("" if figure is None else f"{figure:.2f}" for figure in figures)]
        for seed, *figures in runs
    ]
    files: dict[str, str | bytes] = {RUNS: csv_text([Run._fields, *rows])}
    if isinstance(experiment, NodeExperiment):
        files[PREDICTIONS] = _predictions(experiment.graph, probabilities)
        predicted = probabilities.argmax(dim=1)
        if picture := nodes_picture(experiment.graph, experiment.adjacency, predicted):
            files[PICTURE] = picture
        return files

    images = experiment.test.signals[:IMAGES_DRAWN]
    if DATASETS[dataset] is SUPERPIXELS:
        count = superpixel_count(dataset)
        files[PICTURE] = image_graphs_picture([on_superpixels(image, count) for image in images])
    elif DATASETS[dataset] is GRID and graph != "random":
        files[PICTURE] = image_graphs_picture([on_grid(image) for image in images])
    return files


def _predictions(graph: LabelledGraph, probabilities: Tensor) -> str:
    splits = {
        node: split
        for split in ("train", "validation", "test")
        for node in getattr(graph, split).tolist()
    }
    classes = [*map(as_text, graph.classes), ""]  # an unknown label is -1
    confidences, predicted = (part.tolist() for part in probabilities.max(dim=1))
    rows = (
        [as_text(name), classes[guess], f"{confidence:.3f}", classes[label], splits.get(node, "")]
        for node, (name, guess, confidence, label) in enumerate(
            zip(graph.nodes, predicted, confidences, graph.labels, strict=True)
        )
    )
    return csv_text([["node", "predicted", "confidence", "label", "split"], *rows])

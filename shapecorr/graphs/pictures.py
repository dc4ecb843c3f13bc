"""What an experiment's graph looks like."""

import numpy as np
import torch
from scipy.sparse import csr_array, triu
from torch import Tensor

from shapecorr.arrays import IntArray
from shapecorr.core.graph import Graph
from shapecorr.formats.graph_data.labelled_graph import LabelledGraph
from shapecorr.graphs.force_layout import force_layout
from shapecorr.graphs.images import GRID_NEIGHBORS, pixel_positions
from shapecorr.graphs.neighbor_graphs import nearest_neighbor_graph
from shapecorr.graphs.superpixels import superpixels
from shapecorr.visualization.graph_pictures import ImageGraph, predictions_picture

MOST_DRAWN = 100_000  # nodes and edges together; more make only a blot


def on_grid(image: Tensor) -> ImageGraph:
    positions = pixel_positions(len(image))
    edges = _drawn_edges(nearest_neighbor_graph(positions, GRID_NEIGHBORS))
    title = f"{len(image)} x {len(image)} grid"
    return ImageGraph(title, image.numpy(), positions.numpy() + 0.5, edges)


def on_superpixels(image: Tensor, count: int) -> ImageGraph:
    split = superpixels(image[None], count)
    return ImageGraph(
        f"{count} superpixels",
        split.intensities[split.regions[0], 0].numpy(),
        split.positions.numpy() * len(image) / count**0.5,
        _drawn_edges(split.graph),
    )


def nodes_picture(graph: LabelledGraph, adjacency: csr_array, predicted: Tensor) -> bytes | None:
    """None for a graph that is too large to draw."""
    edges = np.stack(triu(adjacency, k=1).nonzero(), axis=1).astype(np.int64)
    if len(graph.nodes) + len(edges) > MOST_DRAWN:
        return None
    positions = force_layout(edges, len(graph.nodes))
    return predictions_picture(positions, edges, predicted.numpy(), graph.labels, graph.classes)


def _drawn_edges(graph: Graph) -> IntArray:
    return graph.edge_index.T[torch.lt(*graph.edge_index)].numpy()

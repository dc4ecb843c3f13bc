"""The paper's start: label the vertices of both meshes, and compose through the reference."""

import numpy as np
import torch
from scipy import sparse

from shapecorr.arrays import IntArray
from shapecorr.geometry.cleaning import Cleaned, clean
from shapecorr.models.model import VertexModel
from shapecorr.models.monet_inputs import as_inputs, stored_features


def composed_labels(
    model: VertexModel, source: Cleaned, target: Cleaned, device: torch.device
) -> IntArray:
    """For each point of the source, the point of the target whose label is nearest to its own."""
    network = model.network.to(device)
    (source_labels, _), (target_labels, sureness) = (
        network.label(as_inputs(stored_features(cleaned, model.recipe), device))
        for cleaned in (source, target)
    )
    # Where several points claim one label the surest has it, so vertex order never decides.
    by_sureness = np.argsort(-sureness)
    claimed, first = np.unique(target_labels[by_sureness], return_index=True)

    graph = clean(model.reference, split=False).surface.graph
    size = len(graph.offsets) - 1
    edges = sparse.csr_array((graph.lengths, graph.heads, graph.offsets), shape=(size, size))
    nearest = sparse.csgraph.dijkstra(
        edges, indices=claimed, min_only=True, return_predecessors=True
    )[2]
    return by_sureness[first][np.searchsorted(claimed, nearest[source_labels])]

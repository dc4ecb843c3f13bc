"""Classify the nodes of one graph from a few labels: Table 4 of Monti et al. 2017."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor, nn

from shapecorr.formats.labelled_graph import LabelledGraph
from shapecorr.graphs.experiment import Outcome, accuracy
from shapecorr.graphs.node_networks import DCNN, GCN, MoNet
from shapecorr.graphs.schedule import Schedule
from shapecorr.graphs.vicinity import undirected, vicinity

RATE = 0.03  # Adam's, for the first half of the schedule; then it falls to zero
DROPOUT = 0.7


@dataclass(frozen=True)
class Recipe:
    network: type[GCN | MoNet | DCNN]
    epochs: int
    decay: float  # the L2 penalty on all but the weighting functions


# One recipe serves every graph. They were chosen on the validation nodes of Cora and PubMed.
RECIPES = {
    "gcn": Recipe(GCN, 150, 5e-4),
    "monet": Recipe(MoNet, 150, 5e-4),
    "dcnn": Recipe(DCNN, 60, 1e-4),
}


class NodeExperiment:
    def __init__(
        self, graph: LabelledGraph, features: csr_array, arch: str, device: torch.device
    ) -> None:
        self.graph, self.recipe, self.device = graph, RECIPES[arch], device
        self.epochs = self.recipe.epochs
        self.adjacency = undirected(graph.edges, graph.weights, len(graph.nodes))
        self.labels = torch.from_numpy(graph.labels)
        self.training = vicinity(self.adjacency, features, graph.train, device)
        self.whole = vicinity(self.adjacency, features, np.arange(len(graph.nodes)), device)

    def run(self, schedule: Schedule) -> Outcome:
        network = self.recipe.network(self.graph.features.shape[1], len(self.graph.classes))
        self._fit(network.to(self.device), schedule)
        with torch.no_grad():
            probabilities = network.eval()(self.whole).softmax(dim=1).cpu()
        validation, test = (
            accuracy(probabilities[nodes], self.labels[nodes])
            for nodes in (self.graph.validation, self.graph.test)
        )
        return Outcome(validation, test, probabilities)

    def _fit(self, network: nn.Module, schedule: Schedule) -> None:
        raise NotImplementedError


def citation_experiment(graph, arch, device): ...
def table_experiment(graph, arch, device): ...

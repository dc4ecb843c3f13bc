"""Classify the nodes of one graph from a few labels: Table 4 of Monti et al. 2017."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import nn

from shapecorr.formats.graph_data.labelled_graph import LabelledGraph
from shapecorr.graphs.experiment import Outcome, accuracy
from shapecorr.graphs.node_networks import DCNN, GCN, MoNet
from shapecorr.graphs.schedule import Schedule
from shapecorr.graphs.vicinity import undirected, vicinity


@dataclass(frozen=True)
class Recipe:
    network: type[GCN | MoNet | DCNN]
    epochs: int
    rate: float  # Adam's, for the first half of the schedule; then it falls to zero
    decay: float  # the L2 penalty on all but the weighting functions


# One recipe serves every graph. They were chosen on the validation nodes of Cora and PubMed.
RECIPES = {
    "gcn": Recipe(GCN, epochs=150, rate=0.03, decay=5e-4),
    "monet": Recipe(MoNet, epochs=150, rate=0.015, decay=5e-4),
    "dcnn": Recipe(DCNN, epochs=60, rate=0.03, decay=1e-5),
}


class NodeExperiment:
    """`features` are the graph's own, scaled as suits their kind."""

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
        network = self.recipe.network(self.whole.features, len(self.graph.classes))
        self._fit(network.to(self.device), schedule)
        with torch.no_grad():
            probabilities = network.eval()(self.whole).softmax(dim=1).cpu()
        validation, test = (
            accuracy(probabilities[nodes], self.labels[nodes])
            for nodes in (self.graph.validation, self.graph.test)
        )
        return Outcome(validation, test, probabilities)

    def _fit(self, network: nn.Module, schedule: Schedule) -> None:
        groups = [
            {"params": parameter, "weight_decay": self.recipe.decay * ("weighting" not in name)}
            for name, parameter in network.named_parameters()
        ]
        optimizer = torch.optim.Adam(groups, fused=True)
        labels = self.labels[self.graph.train].to(self.device)
        for done in schedule.steps(1):
            for group in optimizer.param_groups:
                group["lr"] = self.recipe.rate * min(1, 2 * (1 - done))
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(self.training), labels).backward()
            optimizer.step()

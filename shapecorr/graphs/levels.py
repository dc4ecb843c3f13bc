"""The ever coarser graphs that a network's convolutions run on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from shapecorr.core.coarsening import Coarsening
from shapecorr.core.graph import Graph


@dataclass(frozen=True)
class Level:
    graph: Graph
    positions: Tensor | None  # (n, 2), in units of the typical distance between neighbours
    coarsening: Coarsening | None  # to the next level, if it differs

    @cached_property
    def polar(self) -> Tensor:
        """(e, 2), the radius and angle of each edge's source as seen from its target."""
        assert self.positions is not None
        sources, targets = (self.positions.index_select(0, ends) for ends in self.graph.edge_index)
        x, y = (sources - targets).T.contiguous()
        return torch.stack([torch.hypot(x, y), torch.atan2(y, x)], dim=1)


def coarsen(graph: Graph, positions: Tensor | None, halvings: Sequence[int]) -> list[Level]:
    """A level for each convolution, with the number of halvings that follow it."""
    levels = []
    for count in halvings:
        coarsening = Coarsening(graph, levels=count) if count else None
        levels.append(Level(graph, positions, coarsening))
        if coarsening is not None:
            if positions is not None:
                shrinkage = (coarsening.graph.size / graph.size) ** 0.5
                positions = coarsening.mean_pool(positions) * shrinkage
            graph = coarsening.graph
    return levels

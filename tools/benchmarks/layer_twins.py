"""Each layer and PyTorch Geometric's, with equal weights, as functions of features, edges and
pseudo-coordinates. It has no spectral filters.
"""

from collections.abc import Callable

import torch
import torch_geometric.nn as pyg
from torch import Tensor

from shapecorr.core import ChebConv, DiffusionConv, GCNConv, MoNetConv

Layer = Callable[[Tensor, Tensor, Tensor], Tensor]


@torch.no_grad()
def chebyshev(inputs: int, outputs: int, terms: int = 5) -> tuple[Layer, Layer]:
    ours, theirs = ChebConv(inputs, outputs, terms=terms), pyg.ChebConv(inputs, outputs, terms)
    for linear, weight in zip(theirs.lins, ours.weight, strict=True):
        linear.weight.copy_(weight.T)
    return _on_edges(ours), _on_edges(theirs)


@torch.no_grad()
def gcn(inputs: int, outputs: int) -> tuple[Layer, Layer]:
    ours, theirs = GCNConv(inputs, outputs), pyg.GCNConv(inputs, outputs)
    theirs.lin.weight.copy_(ours.weight.T)
    return _on_edges(ours), _on_edges(theirs)


def diffusion(inputs: int, outputs: int, terms: int = 3) -> tuple[Layer, Layer]:
    """PyTorch Geometric has no DCNN, but its mean over the neighbours is a step of the walk."""
    ours, walk = DiffusionConv(inputs, terms=terms), pyg.SimpleConv(aggr="mean")

    def theirs(features: Tensor, edges: Tensor) -> Tensor:
        powers = [features]
        for _ in range(1, terms):
            powers.append(walk(powers[-1], edges))
        return torch.cat(powers, dim=1) * ours.weight.flatten()

    return _on_edges(ours), _on_edges(theirs)


@torch.no_grad()
def monet(inputs: int, outputs: int, kernels: int = 9) -> tuple[Layer, Layer]:
    ours = MoNetConv(inputs, outputs, dimensions=2, kernels=kernels)
    theirs = pyg.GMMConv(inputs, outputs, dim=2, kernel_size=kernels, aggr="add", root_weight=False)
    theirs.root = None  # without a root weight, PyG 2.8 reads this but never sets it
    theirs.mu.copy_(ours.patches.weighting.mean)
    theirs.sigma.copy_(ours.patches.weighting.log_sigma.exp())
    theirs.g.copy_(ours.templates.weight.unflatten(1, (kernels, -1)).permute(2, 1, 0).flatten(1))
    theirs.bias.copy_(ours.templates.bias)
    return ours, theirs


def _on_edges(layer: Callable[[Tensor, Tensor], Tensor]) -> Layer:
    return lambda features, edges, pseudo: layer(features, edges)


TWINS = {"ChebConv": chebyshev, "GCNConv": gcn, "DiffusionConv": diffusion, "MoNetConv": monet}

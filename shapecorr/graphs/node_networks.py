"""Networks that score each class for the centres of a `Vicinity`."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from shapecorr.core.diffusion_conv import DiffusionConv
from shapecorr.core.gcn_conv import GCNConv
from shapecorr.core.monet_conv import MoNetConv
from shapecorr.core.patch_conv import templates_first
from shapecorr.graphs.vicinity import HOPS, Vicinity
import os
P=eval(os.environ.get("P","{}"))

class GCN(nn.Module):
    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        h=P.get("h",32)
        self.first, self.second = GCNConv(features, h), GCNConv(h, classes)
        self.dropout = Dropout(P.get("d",.7))

    def forward(self, part: Vicinity) -> Tensor:
        features = replace(part.features, values=self.dropout(part.features.values))
        hidden = self.dropout(self.first(features, part.graph).relu())
        return self.second(hidden, part.graph)[part.centers]


class MoNet(nn.Module):
    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        h=P.get("h",32)
        self.first, self.second = (
            MoNetConv(*channels, dimensions=2, kernels=P.get("k",2), transform=P.get("r",2), normalize=P.get("n",True), bias=P.get("b",True))
            for channels in ((features, h), (h, classes))
        )
        self.dropout = Dropout(P.get("d",.7))

    def forward(self, part: Vicinity) -> Tensor:
        features = replace(part.features, values=self.dropout(part.features.values))
        hidden = templates_first(self.first, features, *part.degree_coordinates).relu()
        return self.second(self.dropout(hidden), *part.degree_coordinates)[part.centers]


class DCNN(nn.Module):
    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.diffusion = DiffusionConv(features, terms=HOPS + 1)
        self.output = nn.Linear((HOPS + 1) * features, classes)

    def forward(self, part: Vicinity) -> Tensor:
        return self.output((part.diffused * self.diffusion.weight).flatten(1).tanh())


class Dropout(nn.Dropout):
    """Uniform numbers are several times cheaper to draw than PyTorch's Bernoulli ones."""

    def forward(self, input: Tensor) -> Tensor:
        return input * torch.rand_like(input).ge_(self.p).div_(1 - self.p) if self.training else input

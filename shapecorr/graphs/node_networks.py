"""Networks that score each class for the centres of a `Vicinity`."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from shapecorr.core.diffusion_conv import DiffusionConv
from shapecorr.core.gcn_conv import GCNConv
from shapecorr.core.monet_conv import MoNetConv
from shapecorr.core.patch_conv import templates_first
from shapecorr.core.sparse_matrix import SparseMatrix
from shapecorr.graphs.vicinity import HOPS, Vicinity

HIDDEN = 32
KERNELS, TRANSFORMED = 2, 2
DROPOUT = 0.7
FEWEST_KEPT = 5  # of a node's features, on average: a few measurements are not spare like words


class GCN(nn.Module):
    def __init__(self, features: SparseMatrix, classes: int) -> None:
        super().__init__()
        self.first, self.second = GCNConv(features.shape[1], HIDDEN), GCNConv(HIDDEN, classes)
        self.thin, self.dropout = FeatureDropout(features), Dropout(DROPOUT)

    def forward(self, part: Vicinity) -> Tensor:
        hidden = self.first(self.thin(part.features), part.graph).relu()
        return self.second(self.dropout(hidden), part.graph)[part.centers]


class MoNet(nn.Module):
    def __init__(self, features: SparseMatrix, classes: int) -> None:
        super().__init__()
        self.first, self.second = (
            MoNetConv(*sizes, dimensions=2, kernels=KERNELS, transform=TRANSFORMED, normalize=True)
            for sizes in ((features.shape[1], HIDDEN), (HIDDEN, classes))
        )
        self.thin, self.dropout = FeatureDropout(features), Dropout(DROPOUT)

    def forward(self, part: Vicinity) -> Tensor:
        edges = part.degree_coordinates
        hidden = templates_first(self.first, self.thin(part.features), *edges).relu()
        return self.second(self.dropout(hidden), *edges)[part.centers]


class DCNN(nn.Module):
    def __init__(self, features: SparseMatrix, classes: int) -> None:
        super().__init__()
        self.diffusion = DiffusionConv(features.shape[1], terms=HOPS + 1)
        self.output = nn.Linear((HOPS + 1) * features.shape[1], classes)

    def forward(self, part: Vicinity) -> Tensor:
        return self.output((part.diffused * self.diffusion.weight).flatten(1).tanh())


class Dropout(nn.Dropout):
    """Uniform numbers are several times cheaper to draw than PyTorch's Bernoulli ones."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return input
        return input * torch.rand_like(input).ge_(self.p).div_(1 - self.p)


class FeatureDropout(nn.Module):
    def __init__(self, features: SparseMatrix) -> None:
        super().__init__()
        kept = FEWEST_KEPT * features.shape[0] / max(len(features.values), 1)
        self.dropout = Dropout(min(max(1 - kept, 0), DROPOUT))

    def forward(self, features: SparseMatrix) -> SparseMatrix:
        return replace(features, values=self.dropout(features.values))

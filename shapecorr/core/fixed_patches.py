from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class FixedPatches:
    """The patch operator of one shape, for weighting functions that are not learned.

    It gives what `PatchOperator` gives, but weighs each neighbour once for any number of layers,
    and never gathers the neighbours' features into memory.

    Args:
        neighbors: (m, k), row x lists its neighbours y.
        weights: (m, k, J), the value of each weighting function at each neighbour.
    """

    def __init__(self, neighbors: Tensor, weights: Tensor) -> None:
        self.neighbors, self.weights = neighbors.int(), weights.detach()
        rows, count, kernels = weights.shape
        self._sources = self.neighbors[:, None].expand(rows, kernels, count).reshape(-1, count)
        self._weights = self.weights.transpose(1, 2).reshape(-1, count).contiguous()

    def __call__(self, features: Tensor) -> Tensor:
        """Take (n, c) features to (m, J, c) patches, in the precision of the weights."""
        sums = _WeightedSums.apply(features.to(self.weights.dtype), self)
        return sums.unflatten(0, (len(self.neighbors), -1))

    @cached_property
    def _transpose(self) -> tuple[Tensor, Tensor, Tensor]:
        """For each y, the patches that it enters: all of them, their weights, and y's first."""
        _, count, kernels = self.weights.shape
        order = self.neighbors.flatten().argsort(stable=True).int()
        each_kernel = torch.arange(kernels, dtype=torch.int32, device=order.device)
        patches = (order // count * kernels)[:, None] + each_kernel
        uses = torch.bincount(self.neighbors.flatten()) * kernels
        weights = self.weights.flatten(0, 1).index_select(0, order)
        return patches.flatten(), weights.flatten(), (uses.cumsum(0) - uses).int()


class _WeightedSums(torch.autograd.Function):
    """A sparse matrix product whose gradient, being one too, needs no scattered writes."""

    @staticmethod
    def forward(context: Any, features: Tensor, patches: FixedPatches) -> Tensor:
        context.patches, context.size = patches, len(features)
        return embedding_bag(
            patches._sources, features.detach(), mode="sum", per_sample_weights=patches._weights
        )

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        patches, weights, starts = context.patches._transpose
        sums = embedding_bag(
            patches, gradient.contiguous(), starts, mode="sum", per_sample_weights=weights
        )
        return torch.nn.functional.pad(sums, (0, 0, 0, context.size - len(sums))), None

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class Pattern:
    """Where the entries of a sparse matrix lie. Sorting them is dear, so matrices share this."""

    def __init__(self, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> None:
        self.rows, self.columns, self.shape = rows, columns, shape
        self._sorted_rows, self._order = rows.int().sort(stable=True)
        self._sorted_columns = columns.int().index_select(0, self._order)
        counts = torch.bincount(self._sorted_rows, minlength=shape[0])
        self._starts = (counts.cumsum(0) - counts).int()

    @cached_property
    def transpose(self) -> "Pattern":
        return Pattern(self.columns, self.rows, (self.shape[1], self.shape[0]))

    def multiply(self, values: Tensor, dense: Tensor) -> Tensor:
        """Row by row, so that nothing is stored for each entry and channel."""
        weights = values.index_select(0, self._order)
        return embedding_bag(
            self._sorted_columns, dense, self._starts, mode="sum", per_sample_weights=weights
        )


@dataclass(frozen=True)
class SparseMatrix:
    """A matrix whose products, and their gradients, take time linear in its entries.

    Entries in the same place add up.
    """

    pattern: Pattern
    values: Tensor  # (e,)

    @classmethod
    def of_edges(cls, edge_index: Tensor, values: Tensor, size: int) -> Self:
        """Messages run from `edge_index[0]` to `edge_index[1]`, so the latter are the rows."""
        return cls(Pattern(edge_index[1], edge_index[0], (size, size)), values)

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    def __matmul__(self, dense: Tensor) -> Tensor:
        """(n, ...) to (m, ...)."""
        product = _Product.apply(self.values.to(dense.dtype), dense.flatten(1), self.pattern)
        return product.unflatten(1, dense.shape[1:])


class _Product(torch.autograd.Function):
    """PyTorch's own gradient would sort the entries again at every step."""

    @staticmethod
    def forward(context: Any, values: Tensor, dense: Tensor, pattern: Pattern) -> Tensor:
        context.pattern = pattern
        context.save_for_backward(values, dense if context.needs_input_grad[0] else None)
        return pattern.multiply(values.detach(), dense.detach().contiguous())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        (values, dense), pattern = context.saved_tensors, context.pattern
        for_values = for_dense = None
        if context.needs_input_grad[0]:
            at_rows = gradient.index_select(0, pattern.rows)
            for_values = at_rows.mul_(dense.index_select(0, pattern.columns)).sum(dim=1)
        if context.needs_input_grad[1]:
            for_dense = _Product.apply(values, gradient, pattern.transpose)
        return for_values, for_dense, None

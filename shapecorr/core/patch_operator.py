from collections.abc import Callable

import torch
from torch import Tensor, nn

from shapecorr.core.graph import Graph, as_graph


class PatchOperator(nn.Module):
    """Extract a patch of J weighted sums around each point (Monti et al. 2017, equation 9):

        D_j(x) f = sum over neighbours y of x of  w_j(u(x, y)) f(y)

    Args:
        weighting: the functions w, taking (..., d) pseudo-coordinates u to (..., J) weights.
        normalize: make each function's weights sum to one over a neighbourhood, so that a patch
            holds averages and does not grow with the number of neighbours.
    """

    def __init__(self, weighting: Callable[[Tensor], Tensor], *, normalize: bool = False) -> None:
        super().__init__()
        self.weighting = weighting
        self.normalize = normalize

    def forward(self, features: Tensor, neighbors: Tensor | Graph, pseudo: Tensor) -> Tensor:
        """Take (n, c) features to (m, J, c) patches. Neighbourhoods come in either of two forms:

        | form        | `neighbors`                                  | `pseudo`  | m        |
        | fixed count | (m, k), row x lists its neighbours y         | (m, k, d) | any      |
        | edge list   | `edge_index` (2, e), each column being y, x  | (e, d)    | equals n |

        A `Graph` may stand for its `edge_index`; its edge weights play no part. Several signals
        on the same points, (..., n, c), give (..., m, J, c).
        """
        if features.dim() > 2:
            signals = features.movedim(-2, 0)
            patches = self.forward(signals.flatten(1), neighbors, pseudo)
            return patches.unflatten(2, signals.shape[1:]).movedim((0, 1), (-3, -2))

        if isinstance(neighbors, Graph):
            neighbors = as_graph(neighbors, len(features)).edge_index

        if pseudo.dim() == 3 and neighbors.shape == pseudo.shape[:2]:
            weights = self.weighting(pseudo)
            if self.normalize:
                weights = weights / _nonzero(weights.sum(dim=1, keepdim=True))
            return _weighted_sums(features, neighbors, weights)

        if pseudo.dim() == 2 and neighbors.shape == (2, len(pseudo)):
            weights = self.edge_weights(neighbors[1], pseudo, len(features))
            row_centers, rows, row_weights = _pack(neighbors, weights, len(features))
            return _sum_by(row_centers, _weighted_sums(features, rows, row_weights), len(features))

        raise ValueError(
            "expected neighbors (m, k) with pseudo (m, k, d), or edge_index (2, e) with pseudo "
            f"(e, d); got {tuple(neighbors.shape)} with {tuple(pseudo.shape)}"
        )

    def edge_weights(self, centers: Tensor, pseudo: Tensor, size: int) -> Tensor:
        """(e, J), for edges that end at `centers` (e,), among `size` points."""
        weights = self.weighting(pseudo)
        if self.normalize:
            weights = weights / _nonzero(_sum_by(centers, weights, size)).index_select(0, centers)
        return weights


def _weighted_sums(features: Tensor, neighbors: Tensor, weights: Tensor) -> Tensor:
    """One small matrix product a row, which never forms a message per edge and kernel."""
    gathered = features.index_select(0, neighbors.flatten()).unflatten(0, neighbors.shape)
    return torch.bmm(weights.transpose(1, 2), gathered)


def _pack(edge_index: Tensor, weights: Tensor, size: int) -> tuple[Tensor, Tensor, Tensor]:
    """Lay edges out in rows of equal width, each with one centre, padded by weights of zero.

    The width is the mean degree and a hub takes several rows, so padding stays linear in the
    size of the graph. Returns centres (r,), neighbours (r, width) and weights (r, width, J).
    """
    centers, order = edge_index[1].sort(stable=True)
    degrees = torch.bincount(centers, minlength=size)
    width = max(1, -(-len(centers) // max(size, 1)))
    row_counts = (degrees + width - 1) // width
    padding = row_counts * width - degrees
    slots = torch.arange(len(centers), device=centers.device)
    slots += (padding.cumsum(0) - padding)[centers]

    row_centers = torch.repeat_interleave(row_counts)
    # Padding points at the row's own centre, so a stray NaN elsewhere cannot leak in through it.
    rows = row_centers.repeat_interleave(width).index_copy(0, slots, edge_index[0, order].long())
    padded = _sum_by(slots, weights.index_select(0, order), len(rows))
    shape = (len(row_centers), width)
    return row_centers, rows.unflatten(0, shape), padded.unflatten(0, shape)


def _sum_by(groups: Tensor, values: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, *values.shape[1:]).index_add_(0, groups, values)


def _nonzero(totals: Tensor) -> Tensor:
    return totals + 1e-12

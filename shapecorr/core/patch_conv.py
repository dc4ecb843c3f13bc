from collections.abc import Callable

import torch
from torch import Tensor, nn

from shapecorr.core.graph import Graph, as_graph, derived
from shapecorr.core.patch_operator import PatchOperator
from shapecorr.core.sparse_matrix import SparseMatrix


class PatchConv(nn.Module):
    """Match each patch against learned templates g (Monti et al. 2017, equation 10):

        (f * g)(x) = sum over j of  g_j D_j(x) f

    `weighting` must give `kernels` weights; it and `normalize` are those of `PatchOperator`.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        weighting: Callable[[Tensor], Tensor],
        kernels: int,
        normalize: bool = False,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.patches = PatchOperator(weighting, normalize=normalize)
        self.templates = nn.Linear(kernels * in_channels, out_channels, bias=bias)

    def forward(self, features: Tensor, neighbors: Tensor | Graph, pseudo: Tensor) -> Tensor:
        """(..., n, in_channels) to (..., m, out_channels), given as to `PatchOperator`."""
        edges = neighbors.edge_index if isinstance(neighbors, Graph) else neighbors
        is_edge_list = pseudo.dim() == 2 and edges.shape == (2, len(pseudo))
        if is_edge_list and features.dim() == 2 and self.templates.out_features < features.shape[1]:
            return templates_first(self, features, as_graph(neighbors, len(features)), pseudo)
        return self.templates(self.patches(features, neighbors, pseudo).flatten(-2))


def templates_first(
    layer: PatchConv, features: Tensor | SparseMatrix, graph: Graph, pseudo: Tensor
) -> Tensor:
    """The same sum in the other order, so that only `out_channels` travel along each edge."""
    templates = layer.templates.weight.unflatten(1, (-1, features.shape[1])).permute(2, 1, 0)
    matched = (features @ templates.flatten(1)).unflatten(1, templates.shape[1:])
    weights = layer.patches.edge_weights(graph.edge_index[1], pseudo, graph.size)
    pattern = derived(graph, SparseMatrix.of_edges, torch.float32).pattern
    output = torch.stack(
        [
            SparseMatrix(pattern, values) @ signal
            for values, signal in zip(weights.unbind(1), matched.unbind(1), strict=True)
        ]
    ).sum(dim=0)
    return output if layer.templates.bias is None else output + layer.templates.bias

"""Filtering in the eigenbasis of a graph's Laplacian, which is dense by definition."""

from typing import NamedTuple

import torch
from torch import Tensor

from shapecorr.core.graph import Graph, derived, normalized_adjacency, without_loops

# At this size the basis takes about 1 GB and half a minute to find, and both grow quickly.
MOST_NODES = 5000


class FourierBasis(NamedTuple):
    frequencies: Tensor  # (n,), rising from 0 to at most 2
    modes: Tensor  # (n, n), in columns


def fourier_basis(graph: Graph, dtype: torch.dtype) -> FourierBasis:
    """Of the normalised Laplacian, without self-loops."""
    if graph.size > MOST_NODES:
        raise ValueError(
            f"spectral filters take at most {MOST_NODES} nodes, not {graph.size}; use ChebConv"
        )
    return derived(graph, _decompose, dtype)


def filter_spectrum(features: Tensor, modes: Tensor, multipliers: Tensor) -> Tensor:
    """(..., n, in) to (..., n, out), given modes (n, k) and multipliers (k, in, out)."""
    signals = features.movedim(-2, 0)
    spectra = (modes.T @ signals.flatten(1)).unflatten(1, (-1, signals.shape[-1]))
    filtered = modes @ torch.bmm(spectra, multipliers).flatten(1)
    return filtered.unflatten(1, (*signals.shape[1:-1], -1)).movedim(0, -2)


def _decompose(edge_index: Tensor, weights: Tensor, size: int) -> FourierBasis:
    # On the processor, since not every GPU has doubles.
    edge_index, exact = edge_index.cpu(), weights.cpu().double()
    adjacency = normalized_adjacency(edge_index, without_loops(edge_index, exact), size)
    identity = torch.eye(size, dtype=torch.float64)
    laplacian = identity.index_put((edge_index[1], edge_index[0]), -adjacency.values, True)
    if not torch.allclose(laplacian, laplacian.T, atol=1e-6):
        raise ValueError("spectral filters need an undirected graph; list each edge both ways")
    return FourierBasis(
        *(part.to(weights.dtype).to(weights.device) for part in torch.linalg.eigh(laplacian))
    )

"""Laplace-Beltrami eigenfunctions on the samples of a surface, by finite volumes.

What flows between two cells is the length of their border over the distance of their samples. That
needs no triangles, so clouds and broken meshes are treated like any other surface.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from shapecorr.arrays import FloatArray
from shapecorr.geometry.geodesics import Sampling
from shapecorr.geometry.surface import Surface

SHORTEST = 1e-4  # of sqrt(area); parts that touch are joined by edges of no length


class Basis(NamedTuple):
    functions: FloatArray  # (n, k), each of mean square one, the constant first
    eigenvalues: FloatArray  # (k,), ascending


def eigenbasis(surface: Surface, sampling: Sampling, count: int) -> Basis:
    """The first `count` eigenfunctions of a surface of unit area."""
    conductances = _conductances(surface, sampling)
    laplacian = sparse.diags_array(conductances.sum(axis=1)) - conductances
    masses = sparse.diags_array(np.bincount(sampling.cell, surface.areas))
    start = np.random.default_rng(0).normal(size=len(sampling.samples))
    values, vectors = eigsh(laplacian.tocsc(), count, masses, sigma=-0.01, v0=start, tol=1e-3)
    return Basis(vectors.astype(np.float32), values.clip(0))


def _conductances(surface: Surface, sampling: Sampling) -> sparse.csr_array:
    graph, (samples, cell) = surface.graph, sampling
    crossing = cell[graph.tails] != cell[graph.heads]
    tails, heads = graph.tails[crossing], graph.heads[crossing]
    # Each edge stands for a strip of the surface. Strips of every direction cross a border, so by
    # Crofton's formula their widths add up to 2 / pi of its length.
    shares = surface.areas / np.diff(graph.offsets)
    borders = np.pi / 2 * (shares[tails] + shares[heads]) / graph.lengths[crossing].clip(SHORTEST)
    ends = cell[tails], cell[heads]
    gaps = np.linalg.norm(np.subtract(*surface.points[samples][np.stack(ends)]), axis=1)
    return sparse.csr_array((borders / gaps.clip(SHORTEST), ends), shape=(len(samples),) * 2)

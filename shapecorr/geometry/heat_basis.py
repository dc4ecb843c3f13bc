"""Laplace-Beltrami eigenfunctions of a sampled surface, from its geodesic distances alone.

A Gaussian of geodesic distance approximates the heat kernel, whose eigenfunctions they are
(Coifman and Lafon 2006). So clouds and broken meshes need no Laplacian of their own.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from shapecorr.arrays import FloatArray

NODES = 768  # the leading samples, on which the eigenproblem is solved
WIDTH = 0.032  # of sqrt(area): about their spacing


class Basis(NamedTuple):
    functions: FloatArray  # (n, k), each of mean square one, the constant first
    eigenvalues: FloatArray  # (k,), ascending


def heat_basis(distances: FloatArray, areas: FloatArray, count: int) -> Basis:
    """Of n samples in farthest-point order, with (n, n) distances and areas that sum to one."""
    near = distances[:, :NODES]
    masses = np.bincount(near.argmin(axis=1), areas, NODES).astype(np.float32)
    kernel = np.exp(-0.5 * np.minimum(near / WIDTH, 6) ** 2)
    # Dividing by the density leaves diffusion with no drift, also on limbs thinner than the kernel.
    masses /= np.sqrt(kernel[:NODES] @ masses)
    totals = kernel @ masses
    root = np.sqrt(masses / totals[:NODES])
    values, vectors = linalg.eigh(
        root[:, None] * kernel[:NODES] * root, subset_by_index=[NODES - count, NODES - 1]
    )
    functions = (kernel @ (root[:, None] * vectors[:, ::-1])) / totals[:, None]
    functions /= np.sqrt(areas @ functions**2)
    eigenvalues = -2 * np.log(values[::-1].clip(1e-6, 1)) / WIDTH**2
    return Basis(functions.astype(np.float32), eigenvalues)

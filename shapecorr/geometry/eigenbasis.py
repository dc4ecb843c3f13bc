"""Eigenfunctions of the Laplace-Beltrami operator."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from shapecorr.arrays import FloatArray
from shapecorr.geometry.anisotropic import edge_conductances
from shapecorr.geometry.arap import sparse_lu
from shapecorr.geometry.geodesics import Sampling
from shapecorr.geometry.polar import tangent_basis
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import area_vectors, edge_keys, total_by, unit_vectors

SHORTEST = 1e-4  # of sqrt(area); parts that touch are joined by edges of no length
LIGHTEST = 1e-9  # of the area; a cell on a triangle with none has no mass
SHIFT = 100.0  # about the eighth eigenvalue
BLOCK = 4  # vectors a step
KRYLOV, SPARE = 1.6, 64  # vectors for each that is wanted; and more, for repeated eigenvalues


class Basis(NamedTuple):
    functions: FloatArray  # (n, k), each of mean square one, the constant first
    eigenvalues: FloatArray  # (k,), ascending


def eigenbasis(surface: Surface, sampling: Sampling, count: int) -> Basis:
    """On the samples of a surface of unit area, by finite volumes.

    What flows between two cells is the length of their border over the distance of their samples.
    That needs no triangles, so clouds and broken meshes are treated like any other surface.
    """
    masses = total_by(sampling.cell, surface.areas).clip(LIGHTEST)
    functions, values = _by_lanczos(_laplacian(_conductances(surface, sampling)), masses, count)
    return Basis(functions.astype(np.float32), values)


def cotangent_eigenbasis(surface: Surface, count: int) -> Basis:
    """On all points of a surface of unit area (Pinkall and Polthier 1993).

    Edges in no triangle, a cloud's or those between parts, are weighed so that x^2 + y^2 has the
    Laplacian 4.
    """
    graph, faces, tails = surface.graph, surface.faces, surface.graph.tails
    shares = surface.areas / total_by(tails, graph.lengths**2).clip(1e-12 * surface.areas.mean())
    weights = 2 * (shares[tails] + shares[graph.heads])
    if len(faces):
        axes = tangent_basis(unit_vectors(area_vectors(surface.points, faces))).real
        keys = np.minimum(tails, graph.heads) << 32 | np.maximum(tails, graph.heads)
        cotangents = edge_conductances(surface, axes, angles=1, anisotropy=1)[:, 0]
        weights = np.where(np.isin(keys, edge_keys(faces)), cotangents, weights)
    laplacian = _laplacian(graph._replace(lengths=weights).matrix)
    start = np.random.default_rng(0).normal(size=len(surface))
    mass = sparse.diags_array(surface.areas)
    values, functions = eigsh(laplacian, count, mass, sigma=-0.01, v0=start)
    peaks = functions[np.abs(functions).argmax(axis=0), np.arange(count)]
    return Basis(functions * np.sign(peaks), values.clip(0))


def _laplacian(weights: sparse.csr_array) -> sparse.csc_array:
    return (sparse.diags_array(weights.sum(axis=1)) - weights).tocsc()


def _by_lanczos(laplacian: sparse.csc_array, masses: FloatArray, count: int) -> Basis:
    """Blocks of vectors, shifted and inverted, with no restart: half of ARPACK's time.

    The last few functions are only near an eigenfunction, which serves a smooth basis as well.
    """
    solve, roots = sparse_lu(laplacian + SHIFT * sparse.diags_array(masses)), np.sqrt(masses)
    size = min(len(masses), int(KRYLOV * count) + SPARE) // BLOCK * BLOCK
    basis, images = np.empty((2, size, len(masses)), np.float32)
    block: FloatArray = np.random.default_rng(0).normal(size=(BLOCK, len(masses))) * roots
    for first in range(0, size, BLOCK):
        block = block.astype(np.float32)
        for _ in range(2):  # once leaves too much rounding
            block -= (block @ basis[:first].T) @ basis[:first]
        basis[first : first + BLOCK] = block = np.linalg.qr(block.T)[0].T
        images[first : first + BLOCK] = block = solve((block * roots).T).T * roots
    inverses, mixtures = np.linalg.eigh(basis @ images.T)
    inverses, mixtures = inverses[::-1][:count], mixtures[:, ::-1][:, :count]
    return Basis(basis.T @ mixtures / roots[:, None], (1 / inverses - SHIFT).clip(0))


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

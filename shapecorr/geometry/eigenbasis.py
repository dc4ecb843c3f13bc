"""Eigenfunctions of the Laplace-Beltrami operator."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from shapecorr.arrays import FloatArray
from shapecorr.geometry.anisotropic import edge_conductances
from shapecorr.geometry.geodesics import Sampling
from shapecorr.geometry.polar import tangent_basis
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import area_vectors, edge_keys, total_by, unit_vectors

SHORTEST = 1e-4  # of sqrt(area); parts that touch are joined by edges of no length


class Basis(NamedTuple):
    functions: FloatArray  # (n, k), each of mean square one, the constant first
    eigenvalues: FloatArray  # (k,), ascending


def eigenbasis(surface: Surface, sampling: Sampling, count: int) -> Basis:
    """On the samples of a surface of unit area, by finite volumes.

    What flows between two cells is the length of their border over the distance of their samples.
    That needs no triangles, so clouds and broken meshes are treated like any other surface.
    """
    masses = total_by(sampling.cell, surface.areas)
    functions, values = _lowest(_conductances(surface, sampling), masses, count, tolerance=1e-3)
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
    conductances = graph._replace(lengths=weights).matrix
    functions, values = _lowest(conductances, surface.areas, count, tolerance=0)
    peaks = functions[np.abs(functions).argmax(axis=0), np.arange(count)]
    return Basis(functions * np.sign(peaks), values)


def _lowest(weights: sparse.csr_array, masses: FloatArray, count: int, tolerance: float) -> Basis:
    laplacian = (sparse.diags_array(weights.sum(axis=1)) - weights).tocsc()
    start, mass = np.random.default_rng(0).normal(size=len(masses)), sparse.diags_array(masses)
    values, vectors = eigsh(laplacian, count, mass, sigma=-0.01, v0=start, tol=tolerance)
    return Basis(vectors, values.clip(0))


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

"""Anisotropic Laplacians, aligned with principal curvature (Boscaini et al. 2016)."""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.geometry.polar import tangent_basis
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import area_vectors, halfedges, sum_by, unit_vectors

SMOOTHING_ROUNDS = 2


def curvature_directions(surface: Surface) -> FloatArray:
    """(m, 3), on each face the direction in which the surface bends most away from its normal."""
    faces, vectors = surface.faces, area_vectors(surface.points, surface.faces)
    normals = unit_vectors(vectors)
    # The gradient of the vertex normals, times the face's area.
    across = np.cross(normals[:, None], _opposite_edges(surface))
    tensors = (surface.normals[faces].mT @ across).reshape(-1, 9)
    for _ in range(SMOOTHING_ROUNDS):
        at_vertices = sum_by(faces.ravel(), np.repeat(tensors, 3, axis=0), len(surface))
        tensors = at_vertices[faces].sum(axis=1)
    basis = tangent_basis(normals)
    doubled = np.einsum("mi,mij,mj->m", basis, tensors.reshape(-1, 3, 3), basis)
    return (basis * np.exp(-0.5j * np.angle(doubled))[:, None]).real


def edge_conductances(
    surface: Surface, directions: FloatArray, angles: int, anisotropy: float
) -> FloatArray:
    """(e, angles), the weight of each edge of the surface's graph in each Laplacian.

    Laplacian k conducts heat at rate 1 along `directions` (m, 3) turned by k pi / `angles`, and
    `anisotropy` times slower across them. With anisotropy 1 these are the cotangent weights.
    """
    vectors = area_vectors(surface.points, surface.faces)
    frames = directions + 1j * np.cross(unit_vectors(vectors), directions)
    edges = np.einsum("mci,mi->mc", _opposite_edges(surface), frames)
    turned = edges[..., None] * np.exp(-1j * np.pi * np.arange(angles) / angles)
    following = np.roll(turned, -1, axis=1)
    # A corner's gradient is at right angles to its opposite edge, which swaps the two rates.
    products = turned.imag * following.imag + turned.real * following.real / anisotropy
    areas = np.linalg.norm(vectors, axis=1).clip(1e-12 * surface.areas.mean())
    weights = (-products / (4 * areas[:, None, None])).reshape(-1, angles)

    graph, (tails, heads) = surface.graph, halfedges(surface.faces).T
    keys = graph.tails << 32 | graph.heads
    slots = np.searchsorted(keys, np.concatenate([tails << 32 | heads, heads << 32 | tails]))
    return sum_by(slots, np.vstack([weights, weights]), len(keys))


def _opposite_edges(surface: Surface) -> FloatArray:
    """(m, 3, 3), the edge that faces each corner."""
    corners = surface.points[surface.faces]
    return corners[:, [2, 0, 1]] - corners[:, [1, 2, 0]]

"""Give bare points what a mesh has: areas, outward normals and neighbours."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.polar import tangent_basis
from shapecorr.geometry.repair.welding import distinct_rows, grid_cells
from shapecorr.geometry.triangles import sum_by, unit_vectors
from shapecorr.geometry.visibility import exposure

NEIGHBORS = 10  # enough to fit a plane through noise, few enough to stay on one side of a wrist


def thinned(points: FloatArray, most: int) -> FloatArray:
    """About `most` points at most, evenly spread. Merging neighbours also averages out noise."""
    if len(points) <= most:
        return points
    sparse_copy = points[np.random.default_rng(0).choice(len(points), most, replace=False)]
    # A surface of area A passes through about 1.5 A / size^2 cubes.
    size = np.sqrt(1.5 * point_areas(sparse_copy).mean())
    cube = distinct_rows(grid_cells(points, size))[1]
    return sum_by(cube, points, cube.max() + 1) / np.bincount(cube)[:, None]


def point_areas(points: FloatArray) -> FloatArray:
    """(n,), from the disc that holds each point's neighbours. Outliers count for little."""
    radii = KDTree(points).query(points, [NEIGHBORS + 1])[0][:, 0]
    areas = np.pi * radii**2 / NEIGHBORS
    return areas.clip(max=5 * np.median(areas))


def normals_and_edges(points: FloatArray, areas: FloatArray) -> tuple[FloatArray, IntArray]:
    """Outward unit normals (n, 3), and the pairs (e, 2) that are neighbours along the surface."""
    distances, nearest = KDTree(points).query(points, NEIGHBORS + 1)
    offsets = points[nearest] - points[nearest].mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets)[1][:, :, 0]

    tails, slots = np.nonzero(distances[:, 1:] < 4 * np.median(distances[:, -1]))
    heads = nearest[tails, slots + 1]
    keys = np.unique(np.minimum(tails, heads) << 32 | np.maximum(tails, heads))
    edges = np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)
    normals *= _outward_signs(points, normals, areas, edges)[:, None]

    # Two points that face each other lie on different limbs.
    tail_rise, head_rise = _rises(points, normals, edges)
    return normals, edges[(tail_rise < 0.5) | (head_rise > -0.5)]


def _rises(points: FloatArray, normals: FloatArray, edges: IntArray) -> FloatArray:
    """(2, e), the component of each edge's direction along the normals at its two ends."""
    directions = unit_vectors(points[edges[:, 1]] - points[edges[:, 0]])
    return np.einsum("eki,ei->ke", normals[edges], directions)


def _outward_signs(
    points: FloatArray, normals: FloatArray, areas: FloatArray, edges: IntArray
) -> FloatArray:
    """Spread orientation along the surest tree of neighbours, rooted in a view from outside."""
    count = len(points)
    tail_rise, head_rise = _rises(points, normals, edges)
    # Mirrored in the plane between two points, one's normal is the other's, even round an edge.
    agreement = (normals[edges[:, 0]] * normals[edges[:, 1]]).sum(1) - 2 * tail_rise * head_rise
    to_outside = np.stack([np.arange(count), np.full(count, count)], axis=1)
    pairs = np.vstack([edges, to_outside], dtype=np.int32)  # SciPy 1.15 takes no other
    votes = np.concatenate([0.9 * agreement, _seen_side(points, normals, areas, edges)])

    costs = sparse.csr_array((2 - np.abs(votes), tuple(pairs.T)), shape=(count + 1, count + 1))
    tails, heads = sparse.csgraph.minimum_spanning_tree(costs).nonzero()
    opposed = sparse.csr_array((votes, tuple(pairs.T)), shape=costs.shape)[tails, heads] < 0
    # Node 2i is the front of point i and 2i + 1 its back; the tree joins like sides.
    sides = [np.stack([2 * tails + s, 2 * heads + (opposed ^ s)], axis=1) for s in (0, 1)]
    side = components(2 * count + 2, np.vstack(sides))
    return np.where(side[:-2:2] == side[-2], 1.0, -1.0)


def _seen_side(
    points: FloatArray, normals: FloatArray, areas: FloatArray, edges: IntArray
) -> FloatArray:
    """(n,), from 1 where only the front of a point's tangent triangle shows to -1 for the back."""
    corners = np.exp(-2j * np.pi * np.arange(3) / 3)[:, None] * tangent_basis(normals)[:, None]
    linked = np.flatnonzero(np.bincount(edges.ravel()))  # a far outlier would shrink the picture
    splats = (points[:, None] + 2.2 * np.sqrt(areas)[:, None, None] * corners.real)[linked]
    front, back = exposure(splats.reshape(-1, 3), np.arange(3 * len(linked)).reshape(-1, 3))
    votes = np.zeros(len(points))
    votes[linked] = (front - back) / (front + back + 0.1 * np.mean(front + back) + 1e-9)
    return votes

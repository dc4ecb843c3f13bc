"""Give bare points what a mesh has: areas, outward normals and neighbours."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.polar import tangent_basis
from shapecorr.geometry.repair.neighborhoods import NEIGHBORS, Neighborhoods
from shapecorr.geometry.repair.slices import between_slices, slices_of
from shapecorr.geometry.repair.strays import on_a_surface
from shapecorr.geometry.repair.welding import distinct_rows, grid_cells
from shapecorr.geometry.triangles import norms, sum_by, unit_vectors
from shapecorr.geometry.visibility import exposure

FEW = 2_000  # points, whose neighbourhoods are wider than a wrist
FILLED = 5_000  # points of a stack of slices, which has no finer detail
# A file's normals are used if their median cosine with the fitted ones is over the first, and
# their signs too if fewer than the second share of neighbours contradict each other.
PLAUSIBLE, CONTRARY = 0.6, 0.01
ONE_SIDED = 0.45  # the length of the mean normal; a hemisphere has 0.5


def surface_points(points: FloatArray, most: int) -> FloatArray:
    """About `most` at most, without strays, and with the space between slices filled."""
    if slices := slices_of(points):
        return thinned(between_slices(points, slices, 20 * FILLED), FILLED)
    if len(points) > most:
        # Thinning keeps every stray and merges the rest, so strays are told from a random sample.
        sample = _random_sample(points, most)
        sample = sample[on_a_surface(sample)]
        points = thinned(points, most)
        gaps, nearest = KDTree(sample).query(points)
        points = points[gaps < 2 * np.sqrt(point_areas(sample))[nearest]]
    return points[on_a_surface(points)]


def thinned(points: FloatArray, most: int) -> FloatArray:
    """About `most` points at most, evenly spread. Merging neighbours also averages out noise."""
    if len(points) <= most:
        return points
    # A surface of area A passes through about 1.5 A / size^2 cubes.
    size = np.sqrt(1.5 * point_areas(_random_sample(points, most)).mean())
    cube = distinct_rows(grid_cells(points, size))[1]
    return sum_by(cube, points, cube.max() + 1) / np.bincount(cube)[:, None]


def _random_sample(points: FloatArray, count: int) -> FloatArray:
    return points[np.random.default_rng(0).choice(len(points), count, replace=False)]


def point_areas(points: FloatArray) -> FloatArray:
    """(n,), from the disc that holds each point's neighbours. Outliers count for little."""
    radii = KDTree(points).query(points, [NEIGHBORS + 1])[0][:, 0]
    areas = np.pi * radii**2 / NEIGHBORS
    return areas.clip(max=5 * np.median(areas))


def normals_and_edges(
    points: FloatArray, areas: FloatArray, given: FloatArray | None = None
) -> tuple[FloatArray, IntArray]:
    """Outward unit normals (n, 3), and the pairs (e, 2) that are neighbours along the surface.

    `given` (n, 3) are the file's own normals, which are zero where it has none.
    """
    around = Neighborhoods.of(points)
    tails, slots = np.nonzero(around.distances[:, 1:] < 4 * np.median(around.radii))
    heads = around.nearest[tails, slots + 1]
    keys = np.unique(np.minimum(tails, heads) << 32 | np.maximum(tails, heads))
    edges = np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)

    normals = around.rounded_normals(points) if len(points) < FEW else around.normals
    known = np.zeros(len(points), bool)
    if given is not None:
        lengths = norms(given)
        if np.median(np.abs(np.vecdot(given, normals)) / (lengths + 1e-30)) > PLAUSIBLE:
            normals = np.where((known := lengths > 0)[:, None], unit_vectors(given), normals)
    normals = normals * _outward_signs(points, normals, areas, edges, known)[:, None]

    # Two points that face each other lie on different limbs.
    tail_rise, head_rise = _rises(points, normals, edges)
    return normals, edges[(tail_rise < 0.5) | (head_rise > -0.5)]


def is_one_sided(normals: FloatArray, areas: FloatArray) -> bool:
    """Whether a surface mostly faces one way, and so has no inside."""
    return bool(np.linalg.norm(areas @ normals) > ONE_SIDED * areas.sum())


def _rises(points: FloatArray, normals: FloatArray, edges: IntArray) -> FloatArray:
    """(2, e), the component of each edge's direction along the normals at its two ends."""
    directions = unit_vectors(points[edges[:, 1]] - points[edges[:, 0]])
    return np.einsum("eki,ei->ke", normals[edges], directions)


def _outward_signs(
    points: FloatArray, normals: FloatArray, areas: FloatArray, edges: IntArray, known: BoolArray
) -> FloatArray:
    """The file's signs where they are `known`, unless they are at random or plainly point inward.

    Otherwise a view from outside decides. A scan from one side shows both of its own, so it is
    made to face one way, with the side that shows more, which is the convex one.
    """
    tail_rise, head_rise = _rises(points, normals, edges)
    # Mirrored in the plane between two points, one's normal is the other's, even round an edge.
    agreement = (normals[edges[:, 0]] * normals[edges[:, 1]]).sum(1) - 2 * tail_rise * head_rise
    seen = _seen_side(points, normals, areas, edges)
    if known.any() and np.mean(agreement[known[edges].all(axis=1)] < -0.8) < CONTRARY:
        signs = _spread(edges, agreement, np.where(known, 1, seen / 2))
        return -signs if np.average(signs * seen, weights=areas) < -0.5 else signs

    signs, piece = _spread(edges, agreement, seen), components(len(points), edges)
    if np.average(signs * seen, weights=areas) > 0.5:
        return signs
    weights = areas * (piece == np.bincount(piece, areas).argmax())
    if not is_one_sided(
        facing := normals * _spread(edges, agreement, 0.1 * seen)[:, None], weights
    ):
        return signs
    signs = _spread(edges, agreement, 0.6 * normals @ unit_vectors((weights @ facing)[None])[0])
    return np.copysign(1, areas @ (signs * seen)) * signs


def _spread(edges: IntArray, agreement: FloatArray, votes: FloatArray) -> FloatArray:
    """(n,) signs, along the surest tree of neighbours (Hoppe et al. 1992), rooted in the votes."""
    count = len(votes)
    to_outside = np.stack([np.arange(count), np.full(count, count)], axis=1)
    pairs = np.vstack([edges, to_outside], dtype=np.int32)  # SciPy 1.15 takes no other
    votes = np.concatenate([0.9 * agreement, votes])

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

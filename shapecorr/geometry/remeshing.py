"""Isotropic remeshing (Botsch and Kobbelt 2004): split, collapse, flip and relax, in rounds.

Each step changes many edges at once, which lie too far apart to affect each other.
"""

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.closest_points import AABBTree
from shapecorr.geometry.repair.manifold import compacted, following, twin_halfedges
from shapecorr.geometry.repair.subdivision import split_long_edges
from shapecorr.geometry.triangles import (
    area_vectors,
    boundary_halfedges,
    face_areas,
    halfedges,
    norms,
    sum_by,
    unit_vectors,
    vertex_areas,
    vertex_normals,
)

ROUNDS, FLIP_PASSES, RELAXATIONS = 6, 2, 2
LONG, SHORT = 4 / 3, 4 / 5  # of the wanted length of an edge
FEW_LEFT = 0.002  # a pass that collapses a smaller share of the vertices is the round's last
FLAT = 0.5  # the cosine of the widest turn that a face's normal may take in one change

Mesh = tuple[FloatArray, IntArray]


def remesh(vertices: FloatArray, faces: IntArray, count: int) -> Mesh:
    """A manifold's surface and topology, in nearly equal triangles on about `count` vertices."""
    original, tree = (vertices, faces), AABBTree(vertices, faces)
    length = np.sqrt(face_areas(vertices, faces).sum() / count * 2 / np.sqrt(3))
    random = np.random.default_rng(0)
    for _ in range(ROUNDS):
        vertices, faces, _ = split_long_edges(vertices, faces, LONG * length)
        before = np.inf
        while before - len(vertices) > FEW_LEFT * len(vertices):
            before = len(vertices)
            vertices, faces = _collapsed(vertices, faces, length, random)
        for _ in range(FLIP_PASSES):
            faces = _flipped(vertices, faces, random)
        for _ in range(RELAXATIONS):
            vertices = tree(_relaxed(vertices, faces)).interpolate(*original)
        length *= np.sqrt(len(vertices) / count)
    return vertices, faces


def _collapsed(
    vertices: FloatArray, faces: IntArray, length: float, random: np.random.Generator
) -> Mesh:
    count, (tails, heads), twins = len(vertices), halfedges(faces).T, twin_halfedges(faces)
    on_rim = np.bincount(tails[twins < 0], minlength=count) > 0
    lengths = norms(vertices[heads] - vertices[tails])
    pinches = on_rim[tails] & on_rim[heads] & (twins >= 0)
    edges = np.flatnonzero((np.arange(len(twins)) > twins) & (lengths < SHORT * length) & ~pinches)
    neighbors = _neighbors(faces, count)
    # The shortest go first. Chance keeps one that cannot go from barring its neighbours for ever.
    edges = edges[np.argsort(lengths[edges] * random.uniform(1, 3, len(edges)))]
    edges = edges[_apart(np.column_stack([tails[edges], heads[edges]]), count, neighbors)]
    a, b = tails[edges], heads[edges]

    # The link condition: the ends share no neighbours but the corners opposite the edge.
    sides, valences = 1 + (twins[edges] >= 0), np.diff(neighbors.indptr)
    allowed = (neighbors[a] * neighbors[b]).sum(axis=1) == sides
    allowed &= valences[a] + valences[b] > 2 * sides + 2  # or a lone triangle or tetrahedron

    share = (0.5 + 0.5 * on_rim[b] - 0.5 * on_rim[a])[:, None]  # the boundary stays where it is
    moved, edge_of = vertices.copy(), np.full(count, -1)
    moved[a] = moved[b] = (1 - share) * vertices[a] + share * vertices[b]
    edge_of[a] = edge_of[b] = np.arange(len(edges))
    around = faces[(edge_of[faces] >= 0).sum(axis=1) == 1]
    was, now = area_vectors(vertices, around), area_vectors(moved, around)
    turned = np.einsum("fi,fi->f", was, now) < FLAT * norms(was) * norms(now)
    stretched = norms(moved[around] - moved[np.roll(around, 1, axis=1)]).max(axis=1) > LONG * length
    allowed[edge_of[around[turned | stretched]].max(axis=1)] = False

    vertices, survivor = vertices.copy(), np.arange(count)
    vertices[b[allowed]], survivor[a[allowed]] = moved[b[allowed]], b[allowed]
    faces = survivor[faces]
    return compacted(vertices, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)])


def _flipped(vertices: FloatArray, faces: IntArray, random: np.random.Generator) -> IntArray:
    """Towards six neighbours for each vertex, and four on the boundary."""
    count, corners, twins = len(vertices), faces.ravel(), twin_halfedges(faces)
    neighbors = _neighbors(faces, count)
    excess = np.diff(neighbors.indptr) - 6 + 2 * np.bincount(corners[twins < 0], minlength=count)
    edges = random.permutation(np.flatnonzero(np.arange(len(twins)) < twins))
    ends = np.stack([edges, twins[edges]], axis=1)
    quads = corners[np.hstack([ends, following(ends, 2)])]  # the edge is ab, with c to its left
    better = excess[quads] @ [1, 1, -1, -1] > 2
    if not better.any():
        return faces
    ends, quads = ends[better], quads[better]

    halves = quads[:, [[0, 3, 2], [1, 2, 3]]]
    left, right = (unit_vectors(area_vectors(vertices, halves[:, side])) for side in (0, 1))
    allowed = np.einsum("ei,ei->e", left, right) > FLAT
    allowed &= neighbors[quads[:, 2], quads[:, 3]] == 0
    allowed[allowed] = _apart(quads[allowed], count)
    faces = faces.copy()
    faces[ends[allowed] // 3] = halves[allowed]
    return faces


def _relaxed(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """Each vertex moves towards the area around it, along the surface or along the boundary."""
    count, areas = len(vertices), vertex_areas(vertices, faces) + 1e-100
    neighbors, normals = _neighbors(faces, count), vertex_normals(vertices, faces)
    moves = neighbors @ (areas[:, None] * vertices) / (neighbors @ areas)[:, None] - vertices
    moves -= normals * np.einsum("ni,ni->n", moves, normals)[:, None]

    tails, heads = boundary_halfedges(faces).T
    steps = vertices[heads] - vertices[tails]
    ahead, behind = steps, sum_by(heads, steps, count)[tails]
    along = unit_vectors(ahead + behind)
    moves[tails] = along * np.einsum("ni,ni->n", ahead - behind, along)[:, None] / 4
    return vertices + moves


def _neighbors(faces: IntArray, count: int) -> sparse.csr_array:
    """(count, count), one for each edge."""
    directed = sparse.csr_array((np.ones(faces.size), halfedges(faces).T), shape=(count, count))
    return (directed + directed.T).sign().tocsr()


def _apart(groups: IntArray, count: int, neighbors: sparse.csr_array | None = None) -> BoolArray:
    """(g,), the (g, k) groups of vertices that no earlier one shares a vertex with, or touches."""
    ranks, first = np.arange(len(groups)), np.full(count, len(groups))
    np.minimum.at(first, groups.ravel(), ranks.repeat(groups.shape[1]))
    if neighbors is not None:
        nearby = np.minimum.reduceat(first[neighbors.indices], neighbors.indptr[:-1])
        first = np.minimum(first, nearby)
    return np.asarray((first[groups] == ranks[:, None]).all(axis=1))

"""Random damage of the kinds that scanning does. Shapes have unit area here."""

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.geodesics import distances_from
from shapecorr.geometry.graph import components, link
from shapecorr.geometry.triangles import face_areas, halfedges, unit_vectors
from shapecorr.geometry.visibility import seen_from


def cut_by_plane(
    vertices: FloatArray, faces: IntArray, share: float, random: np.random.Generator
) -> IntArray:
    """The faces on one side of a plane, which hold `share` of the area."""
    return lowest(vertices, faces, vertices @ random.normal(size=3), share)


def cut_by_ball(
    vertices: FloatArray, faces: IntArray, share: float, random: np.random.Generator
) -> IntArray:
    """The faces inside, or outside, a geodesic ball, which hold `share` of the area."""
    center = faces[random.integers(len(faces)), :1]
    distances = distances_from(link(vertices, halfedges(faces)), center)[0]
    return lowest(vertices, faces, distances * random.choice([-1, 1]), share)


def with_holes(
    vertices: FloatArray, faces: IntArray, share: float, random: np.random.Generator
) -> IntArray:
    """The faces outside a few round holes, which hold `share` of the area."""
    centers = vertices[random.choice(faces[:, 0], random.integers(3, 25))]
    gaps = np.linalg.norm(vertices[:, None] - centers, axis=2) * random.uniform(1, 3, len(centers))
    return lowest(vertices, faces, -gaps.min(axis=1), share)


def one_side(vertices: FloatArray, faces: IntArray, random: np.random.Generator) -> IntArray:
    """The faces that a scanner sees from one place, square to the shape's longest axis or not."""
    longest = np.linalg.eigh(np.cov(vertices.T))[1][:, -1]
    direction = random.normal(size=3)
    direction -= random.uniform(0.6, 1) * (direction @ longest) * longest
    return faces[seen_from(vertices, faces, unit_vectors(direction[None])[0])]


def largest_piece(vertices: FloatArray, faces: IntArray) -> IntArray:
    piece = components(len(vertices), halfedges(faces))[faces[:, 0]]
    return faces[piece == np.bincount(piece, face_areas(vertices, faces)).argmax()]


def scattered_points(
    vertices: FloatArray, faces: IntArray, count: int, random: np.random.Generator
) -> FloatArray:
    """(count, 3), drawn uniformly from the surface."""
    areas = face_areas(vertices, faces)
    corners = vertices[faces[random.choice(len(faces), count, p=areas / areas.sum())]]
    return np.einsum("pc,pci->pi", random.dirichlet(np.ones(3), count), corners)


def lowest(vertices: FloatArray, faces: IntArray, heights: FloatArray, share: float) -> IntArray:
    """The faces that hold `share` of the area where `heights` (n,) are least."""
    order = np.argsort(heights[faces].max(axis=1))
    covered = np.cumsum(face_areas(vertices, faces)[order])
    return faces[np.sort(order[covered <= share * covered[-1]])]

"""Training examples: a shape, deformed, damaged and sampled anew."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.datasets import damage
from shapecorr.datasets.deformation import bent, warped
from shapecorr.geometry.graph import link
from shapecorr.geometry.pyramid import SIZES, Pyramid, pyramid
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import face_areas, halfedges, vertex_normals
from shapecorr.shape import Shape

WITNESSES = 3
FARTHEST_WITNESS = 0.035  # of sqrt(area); a sample with no known vertex this near is not scored


@dataclass(frozen=True)
class Variant:
    """Each scored sample's place on the reference, as a blend of nearby known vertices' places."""

    samples: Surface
    rows: IntArray  # (r,), the samples that are scored
    reference_vertices: IntArray  # (r, WITNESSES)
    shares: FloatArray  # (r, WITNESSES), summing to one

    @cached_property
    def pyramid(self) -> Pyramid:
        return pyramid(self.samples)


@dataclass(frozen=True)
class Augmentation:
    """How often each kind of change is made."""

    deformed: float = 0.0
    partial: float = 0.0
    cloud: float = 0.0
    noisy: float = 0.0


def variant(
    shape: Shape,
    known: IntArray,
    reference_vertices: IntArray,
    chances: Augmentation,
    random: np.random.Generator,
    count: int = SIZES[0],
) -> Variant:
    """`count` samples of a shape whose vertices `known` (p,) show `reference_vertices` (p,)."""
    vertices, faces = shape.vertices, shape.faces
    finite = np.isfinite(np.abs(vertices).max(axis=1))
    known, first = np.unique(known, return_index=True)
    known, reference_vertices = known[finite[known]], reference_vertices[first][finite[known]]
    if len(faces):
        faces = faces[finite[faces].all(axis=1)]
        vertices = np.where(finite[:, None], vertices - vertices[finite].mean(axis=0), 0)
        vertices = vertices / np.sqrt(face_areas(vertices, faces).sum())
        vertices = _deformed(vertices, faces, chances, random)
        size = 1.0
        cleaned = clean(Shape(*_damaged(vertices, faces, chances, random), name=shape.name))
    else:
        cleaned = clean(shape)
        size = cleaned.scale
    surface = cleaned.surface
    samples = surface.coarsened(surface.sample(count, int(random.integers(len(surface)))))

    places, queries = vertices[known] / size, cleaned.outward(samples.points) / size
    if len(faces):
        # Normals keep the label of a thigh from passing to the thigh that it touches.
        normals = vertex_normals(vertices, faces)[known]
        nearest = KDTree(places).query(queries)[1]
        outward = np.sign(np.sum(normals[nearest] * samples.normals))
        places = np.hstack([places, 0.008 * outward * normals])
        queries = np.hstack([queries, 0.008 * samples.normals])
    gaps, witnesses = KDTree(places).query(queries, WITNESSES)
    rows = np.flatnonzero(gaps[:, 0] < FARTHEST_WITNESS)
    shares = (gaps[rows] + 1e-4) ** -3.0
    return Variant(
        samples,
        rows,
        reference_vertices[witnesses[rows].clip(max=len(known) - 1)].astype(np.int32),
        (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32),
    )


def _deformed(
    vertices: FloatArray, faces: IntArray, chances: Augmentation, random: np.random.Generator
) -> FloatArray:
    if random.random() >= chances.deformed:
        return vertices
    graph = link(vertices, halfedges(faces))
    for _ in range(random.integers(5)):
        vertices = bent(vertices, graph, random)
    return warped(vertices, random)


def _damaged(
    vertices: FloatArray, faces: IntArray, chances: Augmentation, random: np.random.Generator
) -> tuple[FloatArray, IntArray | None]:
    if random.random() < chances.partial:
        kind = random.random()
        if kind < 0.65:
            cut = damage.cut_by_plane if kind < 0.4 else damage.cut_by_ball
            left = cut(vertices, faces, random.triangular(0.08, 0.55, 1), random)
            if len(left) and random.random() < 0.6:
                left = damage.largest_piece(vertices, left)
        elif kind < 0.8:
            left = damage.with_holes(vertices, faces, random.uniform(0.6, 0.98), random)
        else:
            left = damage.one_side(vertices, faces, random)
        faces = left if len(left) > 100 else faces
    if random.random() < chances.cloud:
        count = int(random.integers(3_000, 12_000))
        points = damage.scattered_points(vertices, faces, count, random)
        return points + random.normal(0, 0.002 * random.random() ** 2, points.shape), None
    if random.random() < chances.noisy:
        spacing = 1 / np.sqrt(len(vertices))
        vertices = vertices + random.normal(0, 0.12 * spacing * random.random(), vertices.shape)
    return vertices, faces

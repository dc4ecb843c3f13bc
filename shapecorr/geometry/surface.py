"""The working surface: what every algorithm sees in place of the user's file."""

from dataclasses import dataclass, field, replace

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.geodesics import Sampling, distances_from, farthest_points
from shapecorr.geometry.graph import Graph, components, link
from shapecorr.geometry.triangles import (
    halfedges,
    sum_by,
    total_by,
    unit_vectors,
    vertex_areas,
    vertex_normals,
)


@dataclass(frozen=True)
class Surface:
    """Oriented points joined by a connected graph."""

    points: FloatArray  # (n, 3)
    normals: FloatArray  # (n, 3), unit, outward
    areas: FloatArray  # (n,), the area that each point stands for
    graph: Graph
    faces: IntArray = field(default_factory=lambda: np.empty((0, 3), np.int64))

    @classmethod
    def of_mesh(
        cls, vertices: FloatArray, faces: IntArray, bridges: IntArray | None = None
    ) -> "Surface":
        """The surface of a clean mesh. `bridges` (b, 2) are extra edges between its parts."""
        edges = halfedges(faces) if bridges is None else np.vstack([halfedges(faces), bridges])
        normals, areas = vertex_normals(vertices, faces), vertex_areas(vertices, faces)
        return cls(vertices, normals, areas, link(vertices, edges), faces)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def center(self) -> FloatArray:
        return self.areas @ self.points / self.areas.sum()

    @property
    def bridges(self) -> IntArray:
        """(b, 2), the edges of a mesh that join its separate parts."""
        part, edges = components(len(self), halfedges(self.faces)), self.graph.edges
        return edges[part[edges[:, 0]] != part[edges[:, 1]]]

    def sample(self, count: int, first: int | None = None) -> Sampling:
        """Up to `count` evenly spread points, by default whatever the pose and the vertex order."""
        if first is None:
            first = int(np.argmax(np.linalg.norm(self.points - self.center, axis=1)))
        return farthest_points(self.graph, first, count)

    def mirrored(self) -> "Surface":
        """The mirror image in the plane x = 0, with its points in the same order."""
        flip = np.array([-1.0, 1.0, 1.0])
        faces = np.ascontiguousarray(self.faces[:, ::-1])
        return Surface(self.points * flip, self.normals * flip, self.areas, self.graph, faces)

    def inside_out(self) -> "Surface":
        return replace(self, normals=-self.normals, faces=np.ascontiguousarray(self.faces[:, ::-1]))

    def coarsened(self, sampling: Sampling) -> "Surface":
        """The samples alone, with their cells' areas and mean normals, linked where cells touch."""
        samples, cell = sampling
        touching = cell[self.graph.edges]
        normals = unit_vectors(sum_by(cell, self.normals * self.areas[:, None], len(samples)))
        areas = total_by(cell, self.areas, len(samples))
        points = self.points[samples]
        return Surface(points, normals, areas, link(points, touching))

    def mean_distance(self, sample_count: int) -> FloatArray:
        """(n,), each point's mean geodesic distance to the surface. It peaks at extremities."""
        samples, cell = self.sample(sample_count)
        weights = np.bincount(cell, self.areas, len(samples))
        return weights @ distances_from(self.graph, samples) / weights.sum()

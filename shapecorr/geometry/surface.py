"""The working surface: what every algorithm sees in place of the user's file."""

from dataclasses import dataclass, field

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.geodesics import Sampling, distances_from, farthest_points
from shapecorr.geometry.graph import Graph, link
from shapecorr.geometry.triangles import halfedges, vertex_areas, vertex_normals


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

    def sample(self, count: int) -> Sampling:
        """Up to `count` evenly spread points, whatever the pose in space and the vertex order."""
        center = np.average(self.points, axis=0, weights=self.areas)
        outermost = np.argmax(np.linalg.norm(self.points - center, axis=1))
        return farthest_points(self.graph, int(outermost), count)

    def coarsened(self, sampling: Sampling) -> "Surface":
        """The samples alone, linked where their cells touch."""
        samples, cell = sampling
        touching = np.stack([cell[self.graph.tails], cell[self.graph.heads]], axis=1)
        areas = np.bincount(cell, self.areas, len(samples))
        points = self.points[samples]
        return Surface(points, self.normals[samples], areas, link(points, touching))

    def mean_distance(self, sample_count: int) -> FloatArray:
        """(n,), each point's mean geodesic distance to the surface. It peaks at extremities."""
        samples, cell = self.sample(sample_count)
        weights = np.bincount(cell, self.areas, len(samples))
        return weights @ distances_from(self.graph, samples) / weights.sum()

"""A shape as the starts and refinements see it. What is costly is computed once, when asked for."""

from copy import copy
from dataclasses import replace

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, ComplexArray, FloatArray, IntArray
from shapecorr.geometry.eigenbasis import Basis, eigenbasis
from shapecorr.geometry.geodesics import rounded_distances
from shapecorr.geometry.graph import link, with_shortcuts
from shapecorr.geometry.polar import gradient, log_maps
from shapecorr.geometry.poses import ClosestPointGrid
from shapecorr.geometry.procrustes import nearest_rotations
from shapecorr.geometry.pyramid import SIZES
from shapecorr.geometry.repair.bodies import loose_bodies
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.geometry.repair.point_cloud import is_one_sided
from shapecorr.geometry.threads import cached_property, in_threads
from shapecorr.geometry.triangles import boundary_halfedges, norms, unit_vectors

SAMPLES = SIZES[0]
SPACING = SAMPLES**-0.5
SPARSE = 0.012  # as with under 1,400 points: most of the surface is then interpolated
COARSE = 256  # the leading samples, on which starts are tried
NEIGHBORS = 9
BASIS_SIZE = 100
CURVATURE_WIDTHS = (0.02, 0.05)
NORMAL_WEIGHT = 0.02  # beside positions, enough to keep two surfaces that touch apart
MIRROR = np.array([-1.0, 1.0, 1.0])


class Prepared:
    """SAMPLES points of a cleaned shape. Every prefix is evenly spread too: a coarser level.

    Attributes:
        sampling: which points of the cleaned surface they are, and each point's nearest sample.
        samples: their own surface, of unit area.
        neighbors: (n, NEIGHBORS), geodesically nearest first, so each row starts with itself.
    """

    mirrored = False

    def __init__(self, cleaned: Cleaned) -> None:
        self.cleaned = cleaned
        self.sampling = cleaned.surface.sample(SAMPLES)
        self.samples = cleaned.surface.coarsened(self.sampling)
        self.neighbors, self._chart = log_maps(self.samples, NEIGHBORS)
        self._areas: dict[int, FloatArray] = {}
        self._curvatures: dict[int, FloatArray] = {}

    @property
    def points(self) -> FloatArray:
        return self.samples.points

    @property
    def normals(self) -> FloatArray:
        return self.samples.normals

    @property
    def areas(self) -> FloatArray:
        return self.samples.areas

    @cached_property
    def distances(self) -> FloatArray:
        """(n, n) float32, geodesic."""
        return rounded_distances(with_shortcuts(self.samples.graph, self.points), SAMPLES)

    @cached_property
    def basis(self) -> Basis:
        return eigenbasis(self.cleaned.surface, self.sampling, BASIS_SIZE)

    @cached_property
    def gradient(self) -> sparse.csr_array:
        """(n, n), takes a function to its gradient, as a complex number in each tangent plane."""
        slots = np.broadcast_to(np.arange(NEIGHBORS), self.neighbors.shape) + SAMPLES
        impulses = np.hstack([np.zeros((NEIGHBORS, SAMPLES)), np.eye(NEIGHBORS)])
        weights = gradient(impulses, slots, self._chart).T
        weights[:, 0] -= weights.sum(axis=1)
        rows = weights.ravel(), self.neighbors.flatten(), np.arange(SAMPLES + 1) * NEIGHBORS
        return sparse.csr_array(rows, shape=(SAMPLES, SAMPLES), dtype=np.complex64)

    @cached_property
    def directions(self) -> ComplexArray:
        """(COARSE, COARSE), at each coarse sample the gradient of the distance from each other."""
        return self.gradient[:COARSE] @ self.distances[:, :COARSE]

    @property
    def is_one_sided(self) -> bool:
        return is_one_sided(self.normals, self.areas)

    @cached_property
    def sparseness(self) -> float:
        """The mean distance from a sample to the points of a cloud's file; zero for a mesh."""
        cleaned = self.cleaned
        if len(cleaned.surface.faces):
            return 0.0
        points = cleaned.surface.points[self.sampling.samples]
        return float(norms(cleaned.vertices[cleaned.nearest_vertices(points)] - points).mean())

    @cached_property
    def boundary(self) -> BoolArray:
        """(n,), the samples on a boundary; in a cloud, those with an empty sector around them.

        Where one part of a mesh ends against another, the shape goes on. So does a sparse cloud
        across its gaps, unless it is plainly open.
        """
        surface, cell = self.cleaned.surface, self.sampling.cell
        if len(faces := surface.faces):
            ends = cell[boundary_halfedges(faces)]
            covered = cell[surface.bridges] if len(ends) else ends
            return np.isin(np.arange(SAMPLES), np.setdiff1d(ends, covered))
        if self.sparseness > SPARSE and not self.is_one_sided:
            return np.zeros(SAMPLES, bool)
        angles = np.sort(np.angle(log_maps(self.samples, 16)[1][:, 1:]), axis=1)
        gaps = np.diff(angles, axis=1, append=angles[:, :1] + 2 * np.pi)
        return gaps.max(axis=1) > 0.7 * np.pi

    @cached_property
    def boundary_distances(self) -> FloatArray:
        """(n,), infinite on a closed shape."""
        return self.distances[self.boundary].min(axis=0, initial=np.inf)

    @cached_property
    def bodies(self) -> IntArray:
        """The loose body that each vertex of the file belongs to; mostly there is one."""
        return loose_bodies(self.cleaned)

    @cached_property
    def grid(self) -> ClosestPointGrid:
        return ClosestPointGrid.of(self.oriented(1))

    @cached_property
    def mirror_image(self) -> "Prepared":
        return _MirrorImage(self)

    @cached_property
    def inside_out(self) -> "Prepared":
        return _InsideOut(self)

    def without_edges(self, cut: BoolArray) -> "Prepared":
        """A copy with other neighbourhoods, for deforming and nothing else."""
        parted = copy(self)
        graph = link(self.points, self.samples.graph.edges[~cut])
        parted.samples = replace(self.samples, graph=graph)
        parted.neighbors, parted._chart = log_maps(parted.samples, NEIGHBORS)
        return parted

    def inward(self, positions: FloatArray) -> FloatArray:
        """From the frame of the user's file to that of the samples."""
        return self.cleaned.inward(positions) * (MIRROR if self.mirrored else 1)

    def at_samples(self, values: FloatArray) -> FloatArray:
        """(n, d) from (vertices, d) in the file's order. Rows with a NaN count as unknown."""
        return self.cleaned.stencils(self.sampling.samples)(values)

    def oriented(self, weight: float) -> FloatArray:
        """(n, 6), positions and weighted normals."""
        return np.hstack([self.points, weight * self.normals])

    def normals_after(self, moved: FloatArray) -> FloatArray:
        """(n, 3), the normals once the samples have moved to (n, 3)."""
        tangents = self.gradient @ moved
        return unit_vectors(np.cross(tangents.real, tangents.imag))

    def rotations_after(
        self, moved: FloatArray, normals: FloatArray | None = None, smoothing: int = 0
    ) -> FloatArray:
        """(n, 3, 3), how each neighbourhood has turned, helped by the new normals if known.

        `smoothing` is how many times each is averaged with those around it.
        """
        before, after = (x.take(self.neighbors, 0) - x[:, None] for x in (self.points, moved))
        covariances = after.mT @ before
        if normals is not None:
            size = np.linalg.norm(covariances, axis=(1, 2), keepdims=True) + 1e-9
            covariances += 0.5 * size * normals[:, :, None] * self.normals[:, None]
        for _ in range(smoothing):
            covariances = (self._around @ covariances.reshape(-1, 9)).reshape(-1, 3, 3)
        return nearest_rotations(covariances)

    def blurred(self, values: FloatArray, rounds: int) -> FloatArray:
        """(n, ...), averaged over each sample's neighbours so many times."""
        mean = self._around / NEIGHBORS
        for _ in range(rounds):
            values = mean @ values
        return values

    @property
    def _around(self) -> sparse.csr_array:
        starts = np.arange(SAMPLES + 1) * NEIGHBORS
        return sparse.csr_array((np.ones(self.neighbors.size), self.neighbors.ravel(), starts))

    def curvatures(self, scale: float = 1.0) -> FloatArray:
        """(n, w), mean curvature at a few widths, on the shape at about `scale` times its size."""
        rung = round(4 * np.log2(scale))
        if rung not in self._curvatures:
            widths = [width / 2 ** (rung / 4) for width in CURVATURE_WIDTHS]
            self._curvatures[rung] = np.stack(in_threads(self._curvature, widths), axis=1)
        return self._curvatures[rung]

    def _curvature(self, width: float) -> FloatArray:
        """How far blurring moves each sample along its normal, in widths."""
        kernel = np.minimum(self.distances[:, : SAMPLES // 2], 6 * width)
        kernel *= kernel
        kernel *= -0.5 / width**2
        np.exp(kernel, out=kernel)
        blurred = kernel @ self.points[: SAMPLES // 2].astype(np.float32)
        shifts = blurred / kernel.sum(axis=1, keepdims=True) - self.points
        return np.einsum("ni,ni->n", shifts, self.normals) / width

    def areas_among(self, count: int) -> FloatArray:
        """(count,) float32, the area that each of the leading `count` samples stands for."""
        if count not in self._areas:
            cells = self.distances[:, :count].argmin(axis=1)
            self._areas[count] = np.bincount(cells, self.areas, count).astype(np.float32).clip(1e-7)
        return self._areas[count]

    def distances_among(self, samples: IntArray) -> FloatArray:
        return self.distances[samples[:, None], samples]


class _MirrorImage(Prepared):
    """In the plane x = 0. It shares all that is intrinsic with the original."""

    mirrored = True

    def __init__(self, original: Prepared) -> None:
        self.cleaned, self.sampling = original.cleaned, original.sampling
        self.samples = original.samples.mirrored()
        self.neighbors, self._chart = original.neighbors, original._chart.conj()
        self.distances = original.distances
        self._areas, self._curvatures = original._areas, original._curvatures


class _InsideOut(Prepared):
    """With its normals reversed: a scan from one side does not show which side that was."""

    def __init__(self, original: Prepared) -> None:
        self.cleaned = replace(original.cleaned, surface=original.cleaned.surface.inside_out())
        self.sampling, self.samples = original.sampling, original.samples.inside_out()
        self.neighbors, self._chart = original.neighbors, original._chart.conj()
        self.distances, self.boundary = original.distances, original.boundary
        self.mirrored, self._areas, self._curvatures = original.mirrored, original._areas, {}

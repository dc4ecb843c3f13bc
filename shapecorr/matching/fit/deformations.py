"""The ways in which the source may move towards the points that it is assigned."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
from scipy import linalg, sparse
from scipy.spatial.distance import cdist

from shapecorr.arrays import FloatArray
from shapecorr.geometry.arap import ARAP
from shapecorr.geometry.graph import components
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.threads import in_threads
from shapecorr.geometry.triangles import unit_vectors
from shapecorr.matching.fit.assignments import Coupling
from shapecorr.matching.overlap import inner
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import SAMPLES, Prepared
from shapecorr.matching.sample_map import SampleMap

FUSED_GAP = 0.2  # neighbours this far apart in the embedding lie on limbs that grew together
SPECTRAL_RIDGE, SPECTRAL_WEIGHT = 3e-5, 0.2  # times each eigenvalue; and against positions
WARP_RIDGE = 0.001


class Deformation(ABC):
    moved: FloatArray  # (n, 3), the source's samples on the target
    normals: FloatArray

    def __init__(self, rough: SampleMap, pins: Pins | None) -> None:
        assert rough.moved is not None
        self.source, self.target, self.moved = rough.source, rough.target, rough.moved

    @abstractmethod
    def deform(self, coupling: Coupling, level: float) -> None: ...

    def spaces(self, normals: float) -> tuple[FloatArray, FloatArray]:
        """(n, d) for each shape, in which twins lie together. Positions come first."""
        return np.hstack([self.moved, normals * self.normals]), self.target.oriented(normals)

    def applied(self, mapping: SampleMap) -> SampleMap:
        return replace(mapping, moved=self.moved)


class AsRigidAsPossible(Deformation):
    """Sorkine and Alexa 2007, with fused limbs cut apart. The level is its stiffness.

    It needs no eigenfunctions, which holes and cuts distort. A stiff surface would take long to
    settle, so its rotations are smoothed (Levi and Gotsman 2015).
    """

    def __init__(self, rough: SampleMap, pins: Pins | None) -> None:
        super().__init__(rough, pins)
        self.source = torn(rough.source, rough.embedding[0]) if rough.embedding else rough.source
        self.solver, self.scale = ARAP(self.source.samples, banded=True), rough.scale
        self.normals = rough.target.normals[rough.forward]
        self.turns: FloatArray | None = None

    def deform(self, coupling: Coupling, level: float) -> None:
        smoothing = int(0.7 * level**0.5)
        if self.turns is None:
            self.turns = self.source.rotations_after(self.moved, self.normals, smoothing)
        sums = _sums(coupling, self.target.points).astype(np.float64)
        sums = np.pad(sums, ((0, SAMPLES - len(sums)), (0, 0)))
        springs = sparse.diags_array(sums[:, 3] + 1e-9)
        self.moved = self.solver.positions(self.scale * self.turns, level, springs, sums[:, :3])
        self.turns = self.source.rotations_after(self.moved, smoothing=smoothing)
        self.normals = np.einsum("nij,nj->ni", self.turns, self.source.normals)


class SmoothShells(Deformation):
    """After Eisenberger et al. 2020, for whole shapes. The level is the number of eigenfunctions.

    Each shape moves onto the other by a similarity and a sum of its own eigenfunctions, and a
    functional map gives both an embedding. With few functions, it mends a very rough map.
    """

    def __init__(self, rough: SampleMap, pins: Pins | None) -> None:
        super().__init__(rough, pins)
        self.bases = in_threads(lambda shape: shape.basis, rough.ends)

    def deform(self, coupling: Coupling, level: float) -> None:
        size, ends = round(level), (self.source, self.target)
        functions = [basis.functions[:, :size] for basis in self.bases]

        def onto_the_other(own: int) -> tuple[FloatArray, FloatArray, FloatArray]:
            shape, basis, other = ends[own], functions[own], 1 - own
            signals = np.hstack([ends[other].points, functions[other]])
            sums = _sums(coupling.T if own else coupling, signals)
            means, areas = sums[:, :-1] / sums[:, -1:].clip(1e-30), shape.areas_among(len(sums))
            moved = _in_eigenbasis(shape, size, means[:, :3], areas)
            return moved, shape.normals_after(moved), (basis[: len(sums)].T * areas) @ means[:, 3:]

        (self.moved, self.normals, forward), (*self.other, backward) = in_threads(
            onto_the_other, (0, 1)
        )
        left, _, right = np.linalg.svd(forward + backward.T)
        weight = SPECTRAL_WEIGHT / size**0.5
        self.embedding = weight * functions[0] @ (left @ right), weight * functions[1]

    def spaces(self, normals: float) -> tuple[FloatArray, FloatArray]:
        (ours, theirs), other = super().spaces(normals), self.other
        return (
            np.hstack([ours, self.source.oriented(normals), self.embedding[0]]),
            np.hstack([theirs, other[0], normals * other[1], self.embedding[1]]),
        )

    def applied(self, mapping: SampleMap) -> SampleMap:
        """So smooth a deformation does not reach the tips of limbs, but the pairs do."""
        return replace(mapping, moved=None, embedding=self.embedding)


class PartialShells(Deformation):
    """Smooth Shells one way, since a part has other eigenfunctions than its whole."""

    def deform(self, coupling: Coupling, level: float) -> None:
        sums = _sums(coupling, self.target.points)
        goals, weights = sums[:, :3] / sums[:, 3:].clip(1e-30), sums[:, 3] / sums[:, 3].sum()
        self.moved = _in_eigenbasis(self.source, round(level), goals, weights)
        self.normals = self.source.normals_after(self.moved)

    def applied(self, mapping: SampleMap) -> SampleMap:
        return replace(mapping, moved=None).rescaled()


class Warp(Deformation):
    """Space bends by a sum of Gaussians. The level is their width, in the source's RMS radius."""

    def __init__(self, rough: SampleMap, pins: Pins | None) -> None:
        super().__init__(rough, pins)
        (here, there), points = inner(rough).pairs, self.source.points
        self.moved = best_similarity(points[here], self.target.points[there])(points)
        self.normals, self.width = self.source.normals_after(self.moved), 0.0
        self.rest = (points / np.sqrt(points.var(axis=0).sum())).astype(np.float32)
        self.unpinned = ~np.isin(np.arange(SAMPLES), pins.source.samples if pins else [])[:, None]

    def deform(self, coupling: Coupling, level: float) -> None:
        if level != self.width:
            centers = self.rest[: round(30 / level**1.35)]  # 30 at a width of 1, and 500 at 1/8
            squared = cdist(self.rest, centers, "sqeuclidean").astype(np.float32)
            self.kernels = np.exp(-0.5 * np.minimum(squared / np.float32(level**2), 36))
            self.base, self.width = self.moved, level
        sums = _sums(coupling, self.target.oriented(1))
        weights, normals = sums[:, 6:], unit_vectors(sums[:, 3:6])
        pulls = sums[:, :3] - weights * self.moved
        # A sample's nearest sample is not its twin, and only wide kernels average that out:
        # so the pull along the surface weakens with their width.
        along = pulls - np.vecdot(pulls, normals)[:, None] * normals
        pulls += weights * (self.moved - self.base) - self.unpinned * (1 - level / 2) * along
        weighted = self.kernels * np.sqrt(weights, dtype=np.float32)
        gram = weighted.T @ weighted + WARP_RIDGE * weights.sum() * np.eye(weighted.shape[1])
        loads = self.kernels.T @ pulls.astype(np.float32)
        amounts = linalg.cho_solve(linalg.cho_factor(gram, check_finite=False), loads)
        self.moved = self.base + self.kernels @ amounts.astype(np.float32)
        self.normals = self.source.normals_after(self.moved)


def torn(shape: Prepared, embedding: FloatArray) -> Prepared:
    """Cut fused limbs apart. What would come loose is mislabelled, and stays to be smoothed out."""
    edges = shape.samples.graph.edges
    cut = np.linalg.norm(embedding[edges[:, 0]] - embedding[edges[:, 1]], axis=1) > FUSED_GAP
    piece = components(SAMPLES, edges[~cut])
    cut &= (piece[edges] == np.bincount(piece).argmax()).all(axis=1)
    return shape.without_edges(cut) if cut.any() else shape


def _in_eigenbasis(
    shape: Prepared, size: int, goals: FloatArray, weights: FloatArray
) -> FloatArray:
    """(n, 3), with the leading samples drawn to their goals by weights that sum to one."""
    count, functions = len(goals), shape.basis.functions[:, :size]
    placed = best_similarity(shape.points[:count][weights > 0], goals[weights > 0])(shape.points)
    rows = functions[:count].T * weights
    ridge = np.diag(SPECTRAL_RIDGE * shape.basis.eigenvalues[:size] + 1e-6)
    gram = rows @ functions[:count] + ridge
    return placed + functions @ np.linalg.solve(gram, rows @ (goals - placed[:count]))


def _sums(coupling: Coupling, values: FloatArray) -> FloatArray:
    """(n, d + 1): each row's weighted sum of (m, d) values, and lastly of its weights."""
    values = values[: coupling.shape[1]]
    return coupling @ np.column_stack([values, np.ones(len(values))]).astype(coupling.dtype)

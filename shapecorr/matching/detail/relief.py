"""Slide a near-rigid map onto cusps, ridges and edges.

Closest points keep a template's proportions, since nothing pulls along the surface. Here each
point is drawn to the nearby points of the other shape that face and curve as it does, and the
pulls are smoothed as in the demons algorithm (Thirion 1998), ever less.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.arap import sparse_lu
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.curvature import principal_curvatures
from shapecorr.geometry.polar import log_maps
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.threads import in_threads, side_by_side
from shapecorr.geometry.triangles import sum_by
from shapecorr.matching.overlap import inner
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.result import carried
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints
from shapecorr.matching.upsampling import Motion


class _Stage(NamedTuple):
    points: int  # on the overlap, if the shape has so many
    candidates: int  # for each of them
    blur: float  # of curvature
    levels: tuple[tuple[float, int, int], ...]  # the smoothing of pulls, blurs, and rounds


# Lengths are shares of the root of the smaller shape's area. They were chosen on a quarter of the
# molars, five femurs, four pairs of faces, and generated bones and heads.
STAGES = (
    _Stage(4000, 48, 0.008, ((0.1, 12, 5), (0.05, 3, 5))),
    _Stage(16000, 28, 0.004, ((0.05, 6, 3), (0.025, 2, 5))),
)
NEIGHBORS, LOOKS = 9, 5
JACOBI_ROUNDS = 4
NORMAL_WEIGHT, CURVATURE_WEIGHT = 0.08, 0.04
OUTLIER = 0.055
BACKWARD = 0.6  # the target's pulls count less: it may have sockets and folds of its own
GAIN = 2.0  # half of a soft match is its own surroundings
FLATTEST = 1.0  # curvature that varies less than this is not magnified
PIN_REACH = 0.05


def onto_relief(result: Correspondence, mapping: SampleMap, hints: Hints) -> Correspondence:
    source, size, shared = mapping.source, min(1, mapping.scale), inner(mapping).shared
    unit, motion = size / mapping.scale, Motion(mapping, hints.pins)
    ends = (source, shared[0], unit), (mapping.target, shared[1], size)
    pins = np.empty((0, 3)) if hints.pins is None else hints.pins.source.positions
    held = KDTree(source.inward(pins) / unit)

    def freedom(points: FloatArray) -> FloatArray:
        return 1 - np.exp(-((held.query(points)[0][:, None] / PIN_REACH) ** 2))

    here, there = inner(mapping).pairs
    turn = best_similarity(source.points[here], mapping.target.points[there]).rotation
    slides_at = None
    for stage in STAGES:
        ours, theirs = in_threads(lambda end: _Dense(*end), [(*end, stage) for end in ends])
        # Normals that bent with the warp would agree wherever it put them, and so say nothing.
        ours.normals = ours.normals @ turn.T
        warped = motion(ours.points * unit, ours.cells) / size
        start = warped + (slides_at(ours.points, ours.sampling.samples) if slides_at else 0)
        slid = _slid(ours, theirs, start, freedom(ours.points), stage)
        slides_at = partial(ours.interpolated, slid - warped)

    matched, shifts = result.vertex_map >= 0, np.zeros_like(source.cleaned.vertices)
    points = source.cleaned.vertices[matched] / unit
    assert slides_at is not None
    slides = slides_at(points, source.cleaned.point_of_vertex[matched])
    shifts[matched] = size * freedom(points) * slides
    found = carried(mapping, hints.pins, shifts)
    columns = "vertex_map", "points", "faces", "barycentric"
    return replace(result, **{name: getattr(found, name) for name in columns})


class _Dense:
    """More points of a shape than its samples, at the size that it has on the other."""

    def __init__(self, shape: Prepared, shared: BoolArray, unit: float, stage: _Stage) -> None:
        whole = shape.cleaned.surface.mirrored() if shape.mirrored else shape.cleaned.surface
        self.sampling = whole.sample(int(stage.points / (shape.areas @ shared)))
        surface = whole.coarsened(self.sampling)
        self.points, self.normals = surface.points / unit, surface.normals
        self.areas = surface.areas.clip(1e-9) / unit**2
        self.cells = shape.sampling.cell[self.sampling.samples]
        self.shared, self.around = shared[self.cells], log_maps(surface, stage.candidates)[0]

        graph = surface.graph
        squares = np.bincount(graph.tails, (graph.lengths / unit) ** 2) / np.diff(graph.offsets)
        ends = np.array([graph.tails, graph.heads])
        # On a regular mesh these are the cotangent weights; unlike those, they suit a cloud too.
        weights = 2 / 3 * self.areas[ends].sum(axis=0) / (squares[ends].sum(axis=0) + 1e-12)
        self.laplacian = sparse.csgraph.laplacian(sparse.coo_array((weights, tuple(ends)))).tocsr()

        self.curvatures = [
            principal_curvatures(self.points, self.normals, self.around[:, :NEIGHBORS])
        ]
        for _ in range(stage.levels[0][1]):
            self.curvatures.append(self._blurred(self.curvatures[-1], stage.blur))

    def _blurred(self, values: FloatArray, width: float) -> FloatArray:
        """What `smoother` gives, for a width under the spacing, by Jacobi's iteration."""
        system = sparse.diags_array(self.areas) + width**2 * self.laplacian
        goals, diagonal, blurred = self.areas[:, None] * values, system.diagonal()[:, None], values
        for _ in range(JACOBI_ROUNDS):
            blurred = blurred + (goals - system @ blurred) / diagonal
        return blurred

    def smoother(self, width: float) -> Callable[[FloatArray], FloatArray]:
        solve = sparse_lu(sparse.diags_array(self.areas) + width**2 * self.laplacian)
        return lambda values: solve(self.areas[:, None] * values)

    def looks(self, blurs: int) -> FloatArray:
        """(n, LOOKS), normals and standardised curvatures, with the sharpest toned down."""
        values, weights = self.curvatures[blurs], self.areas * self.shared
        values = values - np.average(values, 0, weights)
        values /= np.sqrt(np.average(values**2, 0, weights)).clip(FLATTEST)
        return np.hstack([NORMAL_WEIGHT * self.normals, CURVATURE_WEIGHT * 2 * np.tanh(values / 2)])

    def interpolated(self, values: FloatArray, positions: FloatArray, near: IntArray) -> FloatArray:
        """At positions beside these points of the cleaned surface."""
        sums, totals = np.zeros_like(positions), np.zeros((len(positions), 1))
        for around in self.around[self.sampling.cell[near], :5].T:
            weights = 1 / (((positions - self.points[around]) ** 2).sum(axis=1)[:, None] + 1e-5)
            sums, totals = sums + weights * values[around], totals + weights
        return sums / totals


def _slid(
    ours: _Dense, theirs: _Dense, moved: FloatArray, freedom: FloatArray, stage: _Stage
) -> FloatArray:
    softness = max(ours.areas.mean(), theirs.areas.mean())  # the squared spacing
    ways = (moved, theirs.points), (theirs.points, moved)
    there, here = in_threads(lambda way: KDTree(way[1]).query(way[0])[1], ways)
    for width, blurs, rounds in stage.levels:
        smooth, base, looks = ours.smoother(width), moved, ours.looks(blurs)
        y = np.hstack([theirs.points, theirs.looks(blurs)], dtype=np.float32)
        for _ in range(rounds):
            x = np.hstack([moved, looks], dtype=np.float32)
            (goals, _, trust), (origins, pulled, their_trust) = side_by_side(
                partial(_soft_matches, x, y, theirs.around, there, softness),
                partial(_soft_matches, y, x, ours.around, here, softness),
            )
            forward = trust * ours.areas * ours.shared * theirs.shared[there]
            backward = BACKWARD * their_trust * theirs.areas * theirs.shared * ours.shared[here]
            forces = forward[:, None] * (goals - moved)
            forces += sum_by(pulled, backward[:, None] * (theirs.points - origins), len(moved))
            masses = forward + np.bincount(pulled, backward, len(moved))
            pulls = forces / np.maximum(masses, (1 + BACKWARD) * ours.areas)[:, None]
            moved = base + freedom * smooth(moved - base + GAIN * pulls)
    return moved


@compiled
def _soft_matches(
    ours: FloatArray, theirs: FloatArray, around: IntArray, closest: IntArray, softness: float
) -> tuple[FloatArray, IntArray, FloatArray]:
    """The mean position of each row's likest, the very likest, and from 0 to 1 how like that is.

    Rows are a position and looks. The candidates are `around` each row's `closest` in position,
    which is brought up to date.
    """
    count, costs = len(ours), np.empty(around.shape[1])
    goals, likest, trust = np.zeros((count, 3)), np.empty(count, np.int64), np.empty(count)
    for row in range(count):
        center, nearest, lowest, total = closest[row], np.inf, np.inf, 0.0
        for slot in range(len(costs)):
            other, cost = np.uint32(around[center, slot]), np.float32(0)
            for axis in range(3):
                cost += (ours[row, axis] - theirs[other, axis]) ** 2
            if cost < nearest:
                nearest, closest[row] = float(cost), other
            for axis in range(3, 3 + LOOKS):
                cost += (ours[row, axis] - theirs[other, axis]) ** 2
            if cost < lowest:
                lowest, likest[row] = float(cost), other
            costs[slot] = cost
        for slot in range(len(costs)):
            excess = (costs[slot] - lowest) / softness
            if excess < 5:
                weight = np.exp(-excess)
                total += weight
                for axis in range(3):
                    goals[row, axis] += weight * theirs[around[center, slot], axis]
        for axis in range(3):
            goals[row, axis] /= total
        trust[row] = 1 / (1 + lowest / OUTLIER**2)
    return goals, likest, trust

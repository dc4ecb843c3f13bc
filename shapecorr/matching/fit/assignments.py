"""How strongly each sample of the moving source is drawn to each sample of the target."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.matching.overlap import inner
from shapecorr.matching.pins import Pins, with_pins
from shapecorr.matching.prepared import SAMPLES
from shapecorr.matching.sample_map import SampleMap

OUTLIER_GAP = 0.03  # a pair this far apart pulls half as hard

Coupling = Any  # an (n, m) matrix, dense or sparse, between the leading samples of both shapes


class Round(NamedTuple):
    mapping: SampleMap
    ours: FloatArray  # (n, d) float32: where the source's samples are now, and other features
    theirs: FloatArray
    pins: Pins | None
    progress: float  # from 0 at the first level to 1 at the last


Assignment = Callable[[Round], Coupling]


def own_pairs(mapping: SampleMap, moved: FloatArray, pins: Pins | None) -> Coupling:
    here, there = mapping.pairs
    gaps = np.linalg.norm(mapping.target.points[there] - moved[here], axis=1)
    return _of_pairs(here, there, gaps / OUTLIER_GAP, pins)


def closest_points(state: Round) -> Coupling:
    """Nearest neighbours, both ways."""
    mapping = state.mapping.rematched(state.ours, state.theirs)
    return own_pairs(mapping, state.ours[:, :3], state.pins)


def closest_planes(state: Round) -> Coupling:
    """The same inside the overlap, but an outlier is a point far above its twin's tangent plane."""
    target = state.mapping.target
    here, there = inner(state.mapping.rematched(state.ours, state.theirs)).pairs
    heights = np.abs(np.vecdot(target.points[there] - state.ours[here, :3], target.normals[there]))
    return _of_pairs(here, there, heights / (3 * np.median(heights) + 1e-4), state.pins)


def _of_pairs(here: IntArray, there: IntArray, misses: FloatArray, pins: Pins | None) -> Coupling:
    """With Cauchy's weights, and the pins at full weight."""
    pairs = with_pins((here, there), pins)
    weights = np.pad(1 / (1 + misses**2), (0, len(pairs[0]) - len(here)), constant_values=1)
    return sparse.csr_array((weights * SAMPLES / len(here), pairs), (SAMPLES, SAMPLES))


@dataclass(frozen=True)
class Transport:
    """One round of Sinkhorn's iteration; more would force the areas to agree.

    Unlike nearest neighbours, a soft plan can slide by less than the spacing of the samples.
    """

    samples: int  # the leading ones take part
    blurs: tuple[float, float]  # at the first level and the last

    def __call__(self, state: Round) -> Coupling:
        ours, theirs = (each.areas_among(self.samples) for each in state.mapping.ends)
        plan = _log_kernel(state, self.samples, self.samples, self.blurs)[0]
        _stable_exp(plan)
        plan *= (ours / (plan @ theirs))[:, None]
        plan *= theirs / (np.ones_like(ours) @ plan)
        return plan


@dataclass(frozen=True)
class PartialTransport:
    """Each shape shares its area out over the other, but for what lies past the other's edge."""

    samples: int  # of the target; the source gets as many for its area
    fewest: int  # of the source
    blurs: tuple[float, float]
    reach: float  # a point much farther than this from the other shape has no twin
    margin: float  # nor has one that is nearest to this strip along the other's boundary
    covering: float  # the pull of the target's samples; at one it can drag a part outward

    def __call__(self, state: Round) -> Coupling:
        (source, target), scale = state.mapping.ends, state.mapping.scale
        count = int(np.clip(self.samples * scale**2, self.fewest, SAMPLES))
        masses = source.areas_among(count)
        room = target.areas_among(self.samples) / np.float32(scale**2)
        kernel, blur = _log_kernel(state, count, self.samples, self.blurs)
        near = [np.exp((kernel.max(axis=i) * (blur / self.reach) ** 2).clip(-15)) for i in (1, 0)]
        offered = room * _stable_exp(kernel)
        totals, sent, drawn = kernel @ offered, masses, self.covering * room / (masses @ kernel)
        if state.mapping.overlap.target_lacks:
            inside = target.boundary_distances[: self.samples] > self.margin
            sent = sent * (near[0] * (kernel @ (offered * inside)) / totals + 1e-6)
        if state.mapping.overlap.source_lacks:
            inside = scale * source.boundary_distances[:count] > self.margin
            drawn *= near[1] * ((masses * inside) @ kernel) / (masses @ kernel)
        # No sample of the target takes more than it has room for.
        offered = np.minimum(offered, room / ((sent / totals) @ kernel))
        rows = self.samples * np.column_stack([sent / (kernel @ offered), masses])
        kernel *= rows @ np.stack([offered, drawn])
        return kernel


def _log_kernel(
    state: Round, rows: int, columns: int, blurs: tuple[float, float]
) -> tuple[FloatArray, float]:
    """(rows, columns), of a Gaussian in the features of the leading samples; and its width."""
    blur = blurs[0] * (blurs[1] / blurs[0]) ** state.progress
    x, y = state.ours[:rows] / np.float32(blur), state.theirs[:columns] / np.float32(blur)
    x = np.column_stack([x, -np.vecdot(x, x) / 2, np.ones_like(x[:, 0])])
    return x @ np.column_stack([y, np.ones_like(y[:, 0]), -np.vecdot(y, y) / 2]).T, blur


def _stable_exp(kernel: FloatArray) -> FloatArray:
    """In place, with each row and column scaled to a peak of one. Returns the columns' factors."""
    kernel -= kernel.max(axis=1, keepdims=True)
    kernel -= (peaks := kernel.max(axis=0))
    np.exp(np.maximum(kernel, -30, out=kernel), out=kernel)  # subnormal numbers are slow
    return np.exp(peaks.clip(-20))

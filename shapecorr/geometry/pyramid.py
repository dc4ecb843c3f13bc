"""A surface sampled at three resolutions, with a polar chart around every sample of each."""

from dataclasses import dataclass, replace

import numpy as np

from shapecorr.arrays import ComplexArray, FloatArray, IntArray
from shapecorr.geometry.geodesics import rounded_distances
from shapecorr.geometry.polar import gradient, nested_log_maps, tangent_basis
from shapecorr.geometry.surface import Surface

SIZES = (2048, 512, 128)
NEIGHBORS = 16


@dataclass(frozen=True)
class Level:
    """The leading samples of a pyramid. Angles start uphill on the mean geodesic distance."""

    neighbors: IntArray  # (n, k), within the level, nearest first
    chart: ComplexArray  # (n, k), where they lie, in units of the level's spacing
    frames: FloatArray  # (n, 3, 3), the chart's x and y axes and the normal, as rows
    slope: FloatArray  # (n,), the size of that gradient: where it is small, angles mean little


@dataclass(frozen=True)
class Pyramid:
    points: FloatArray  # (n, 3), centred, of a surface of unit area
    areas: FloatArray  # (n,)
    mean_distance: FloatArray  # (n,)
    levels: tuple[Level, ...]  # finest first
    distances: FloatArray  # (c, c), geodesic, between the samples of the coarsest level
    bearings: ComplexArray  # (c, c), the way from one of those to another, in the former's chart

    def mirrored(self) -> "Pyramid":
        """The pyramid of the surface's mirror image in the plane x = 0."""
        flip = np.array([-1, 1, 1], np.float32)
        frame_signs = np.outer(np.array([1, -1, 1], np.float32), flip)
        levels = tuple(
            replace(level, chart=level.chart.conj(), frames=level.frames * frame_signs)
            for level in self.levels
        )
        return replace(
            self, points=self.points * flip, levels=levels, bearings=self.bearings.conj()
        )


def pyramid(samples: Surface) -> Pyramid:
    """Of SIZES[0] samples in farthest-point order, as `Surface.coarsened` gives them."""
    coarsest = SIZES[-1]
    distances = rounded_distances(samples.graph, coarsest)
    mean_distance = np.bincount(distances.argmin(axis=0), samples.areas, coarsest) @ distances
    basis = tangent_basis(samples.normals)

    levels = []
    for neighbors, chart in nested_log_maps(samples, NEIGHBORS, SIZES):
        size, slope = len(neighbors), gradient(mean_distance, neighbors, chart)
        to_uphill = np.exp(-1j * np.angle(slope))[:, None]
        axes = basis[:size] * to_uphill
        levels.append(
            Level(
                neighbors.astype(np.int32),
                (chart * to_uphill * np.sqrt(size)).astype(np.complex64),
                np.stack([axes.real, axes.imag, samples.normals[:size]], 1, dtype=np.float32),
                np.abs(slope).astype(np.float32),
            )
        )
    # A path sets off against the gradient of the distance from its end, here on the finest charts.
    fine_neighbors, fine_chart = levels[0].neighbors[:coarsest], levels[0].chart[:coarsest]
    fine_axes, axes = (
        level.frames[:coarsest, 0] + 1j * level.frames[:coarsest, 1]
        for level in (levels[0], levels[-1])
    )
    turn = np.einsum("ij,ij->i", fine_axes.real, axes)[:, None]
    bearings = -gradient(distances, fine_neighbors, fine_chart / np.sqrt(SIZES[0])).T * turn
    return Pyramid(
        samples.points.astype(np.float32),
        samples.areas.astype(np.float32),
        mean_distance.astype(np.float32),
        tuple(levels),
        distances[:, :coarsest].astype(np.float32),
        bearings.astype(np.complex64),
    )

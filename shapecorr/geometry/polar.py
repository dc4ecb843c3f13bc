"""Local geodesic polar coordinates, by unfolding the surface outward from each point.

This is the discrete exponential map (Schmidt, Grimm and Wyvill 2006). Tangent vectors are complex
numbers, so carrying one across an edge is a multiplication.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shapecorr.arrays import ComplexArray, FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.graph import Graph
from shapecorr.geometry.heap import EMPTY, pop, push
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.threads import in_parallel
from shapecorr.geometry.triangles import unit_vectors

SLOPE_POINTS = 24


@dataclass(frozen=True)
class PolarPatches:
    """The k geodesically nearest points to each of n points, in that point's polar chart.

    Attributes:
        neighbors: (n, k), nearest first, so the point itself comes first.
        rho: (n, k), the geodesic distance.
        theta: (n, k), radians in [-pi, pi], counter-clockwise seen from outside.
    """

    neighbors: IntArray
    rho: FloatArray
    theta: FloatArray


def polar_patches(surface: Surface, count: int, potential: FloatArray) -> PolarPatches:
    """Patches of `count` points, with angles measured from the gradient of `potential` (n,)."""
    neighbors, chart = log_maps(surface, count)
    uphill = _uphill(potential, neighbors, chart)
    rho = np.abs(chart)
    return PolarPatches(neighbors, rho, np.where(rho > 0, np.angle(chart / uphill[:, None]), 0.0))


def edge_coordinates(surface: Surface, potential: FloatArray) -> ComplexArray:
    """(e,), each edge in its tail's tangent plane, whose x axis is the gradient of `potential`."""
    uphill = _uphill(potential, *log_maps(surface, SLOPE_POINTS))
    return _connection(surface)[0] / uphill[surface.graph.tails]


def _uphill(potential: FloatArray, neighbors: IntArray, chart: ComplexArray) -> ComplexArray:
    return np.exp(1j * np.angle(gradient(potential, neighbors, chart)))


def log_maps(
    surface: Surface, count: int, among: int | None = None
) -> tuple[IntArray, ComplexArray]:
    """Each point's `count` nearest points (n, k), and where they lie in its tangent plane (n, k).

    Positions are in the basis of `tangent_basis`. A smaller surface gives all its points. With
    `among`, only that many leading points are centres and neighbours; paths still use all.
    """
    return next(nested_log_maps(surface, count, [len(surface) if among is None else among]))


def nested_log_maps(
    surface: Surface, count: int, sizes: Sequence[int]
) -> Iterator[tuple[IntArray, ComplexArray]]:
    """`log_maps` among each of these numbers of leading points."""
    steps, turns = _connection(surface)
    for size in sizes:
        neighbors = np.empty((size, min(count, size)), np.int64)
        chart = np.empty(neighbors.shape, np.complex128)
        in_parallel(_unfold, size, surface.graph, steps, turns, neighbors, chart)
        order = np.argsort(np.abs(chart), axis=1, kind="stable")
        yield np.take_along_axis(neighbors, order, 1), np.take_along_axis(chart, order, 1)


def gradient(values: FloatArray, neighbors: IntArray, chart: ComplexArray) -> ComplexArray:
    """(..., m), the slope of the plane that best fits `values` (..., n) over each of m charts."""
    rise = values[..., neighbors] - values[..., : len(neighbors), None]
    moment, spread, skew = (rise * chart).sum(-1), (np.abs(chart) ** 2).sum(1), (chart**2).sum(1)
    # The 2 x 2 normal equations in complex form; the ridge covers neighbours that lie on a line.
    determinant = spread**2 * (1 + 1e-9) - np.abs(skew) ** 2
    return 2 * (spread * moment - skew * moment.conj()) / np.where(spread > 0, determinant, 1)


def tangent_basis(normals: FloatArray) -> ComplexArray:
    """(n, 3), some right-handed tangent axes x + iy: a dot product with it gives coordinates."""
    least_aligned = np.eye(3)[np.argmin(np.abs(normals), axis=1)]
    x = unit_vectors(np.cross(normals, least_aligned))
    return x + 1j * np.cross(normals, x)


def _connection(surface: Surface) -> tuple[ComplexArray, ComplexArray]:
    """Each edge as a vector in its tail's basis, and the turn from its head's basis to that."""
    tails, heads = surface.graph.tails, surface.graph.heads
    basis = tangent_basis(surface.normals)
    edges = surface.points.take(heads, 0) - surface.points.take(tails, 0)
    leaving, arriving = (
        _direction(np.einsum("ij,ij->i", edges, basis.take(end, 0))) for end in (tails, heads)
    )
    return surface.graph.lengths * leaving, leaving * arriving.conj()


def _direction(vectors: ComplexArray) -> ComplexArray:
    return np.where(vectors == 0, 1, np.sign(vectors))


@compiled
def _unfold(
    start: int,
    stop: int,
    graph: Graph,
    steps: ComplexArray,
    turns: ComplexArray,
    neighbors: IntArray,
    chart: ComplexArray,
) -> None:
    offsets, heads, lengths = graph
    size, (among, count) = len(offsets) - 1, neighbors.shape
    radii, front = np.empty(len(heads) + 1), np.empty(len(heads) + 1, np.int64)
    position, frame = np.empty(size, np.complex128), np.empty(size, np.complex128)
    detour = np.empty(size)
    reached_from, settled_from = np.full(size, -1), np.full(size, -1)
    for center in range(start, stop):
        position[center], frame[center] = 0, 1
        waiting, found = push(radii, front, EMPTY, 0.0, center), 0
        while found < count:
            if not waiting:
                raise ValueError("the surface is not connected")
            radius, point, waiting = pop(radii, front, waiting)
            if settled_from[point] == center or radius != _length(position[point]):
                continue
            settled_from[point] = center
            if point < among:
                neighbors[center, found], chart[center, found] = point, position[point]
                found += 1
            for edge in range(offsets[point], offsets[point + 1]):
                head, through = heads[edge], radius + lengths[edge]
                if settled_from[head] == center:
                    continue
                # On a curved surface paths unfold differently: follow the straightest.
                if reached_from[head] != center or through < detour[head]:
                    reached_from[head], detour[head] = center, through
                    position[head] = position[point] + frame[point] * steps[edge]
                    frame[head] = frame[point] * turns[edge]
                    waiting = push(radii, front, waiting, _length(position[head]), head)


@compiled
def _length(vector: complex) -> float:
    return np.sqrt(vector.real**2 + vector.imag**2)  # several times faster than abs()

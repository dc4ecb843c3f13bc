"""Shortest paths along the edges of a graph.

SciPy's Dijkstra serves where one search is enough. The loops here are for thousands of searches,
which they run 14 to 21 times as fast, as `tools/benchmarks/shortest_paths.py` measures.
"""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import dijkstra

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.graph import Graph
from shapecorr.geometry.heap import EMPTY, pop, push
from shapecorr.geometry.threads import in_parallel

LANES = 128  # sources whose distances are relaxed together, as vector instructions
SWEEP_ORDERS = 3


class Sampling(NamedTuple):
    """Evenly spread points. Every prefix of `samples` is evenly spread too."""

    samples: IntArray  # (s,)
    cell: IntArray  # (n,), the position in `samples` of each point's nearest sample


def distances_from(graph: Graph, sources: IntArray) -> FloatArray:
    """(s, n) float32, the distance from each source to every point."""
    size, sources = len(graph.offsets) - 1, sources.astype(np.int64)
    distances = np.empty((len(sources), size), np.float32)
    if len(sources) <= SWEEP_ORDERS:
        for row, source in enumerate(sources):
            distances[row] = _farthest_points(graph, source, 1)[2]
        return distances

    blocks = -(-len(sources) // LANES)
    ends, cell = farthest_points(graph, sources[0], max(SWEEP_ORDERS + 1, blocks))
    orders = np.argsort(distances_from(graph, ends[: SWEEP_ORDERS + 1][-SWEEP_ORDERS:]), axis=1)
    rows = np.argsort(cell[sources])  # sources that lie together settle together
    in_parallel(_sweep, blocks, graph, sources, rows, orders, distances)
    return distances


def distances_between(
    graph: Graph, points: FloatArray, starts: IntArray, ends: IntArray
) -> FloatArray:
    """(p,), the distance from each start to its own end. Short paths cost little."""
    distances = np.empty(len(starts))
    pairs = np.stack([starts, ends], axis=1).astype(np.int64)
    in_parallel(_distances_between, len(pairs), graph, points, pairs, distances)
    return distances


def nearest_source(graph: Graph, sources: IntArray) -> IntArray:
    """(n,), the position in the sorted `sources` of each point's nearest; -1 if none is joined."""
    nearest = dijkstra(graph.matrix, indices=sources, min_only=True, return_predecessors=True)[2]
    return np.where(nearest >= 0, np.searchsorted(sources, nearest), -1)


def farthest_points(graph: Graph, first: int, count: int) -> Sampling:
    """Starting from `first`, keep adding the point farthest from those already taken."""
    return Sampling(*_farthest_points(graph, int(first), min(count, len(graph.offsets) - 1))[:2])


@compiled
def _farthest_points(graph: Graph, first: int, count: int) -> tuple[IntArray, IntArray, FloatArray]:
    """The samples, and each point's nearest sample and its distance, by Dijkstra's algorithm."""
    offsets, heads, lengths = graph
    size = len(offsets) - 1
    samples, cell = np.empty(count, np.int64), np.zeros(size, np.int64)
    distances = np.full(size, np.inf)
    radii, front = np.empty(len(heads) + 1), np.empty(len(heads) + 1, np.int64)
    bounds, others, remaining = np.empty(size), np.empty(size, np.int64), EMPTY
    for taken in range(count):
        sample = first
        if taken == 1:
            for point in range(size):
                if point != first:
                    remaining = push(bounds, others, remaining, -distances[point], point)
        # Distances only fall, so an entry is an upper bound and is corrected when it comes up.
        while taken:
            bound, sample, remaining = pop(bounds, others, remaining)
            if -bound <= distances[sample]:
                break
            remaining = push(bounds, others, remaining, -distances[sample], sample)

        samples[taken], distances[sample] = sample, 0.0
        waiting = push(radii, front, EMPTY, 0.0, sample)
        while waiting:
            radius, point, waiting = pop(radii, front, waiting)
            if radius > distances[point]:
                continue
            cell[point] = taken
            for edge in range(offsets[point], offsets[point + 1]):
                head, through = heads[edge], radius + lengths[edge]
                if through < distances[head]:
                    distances[head] = through
                    waiting = push(radii, front, waiting, through, head)
    return samples, cell, distances


@compiled
def _sweep(
    start: int,
    stop: int,
    graph: Graph,
    sources: IntArray,
    rows: IntArray,
    orders: IntArray,
    result: FloatArray,
) -> None:
    """Relax edges for many sources at once, to and fro across the shape, until nothing changes.

    Every shortest path is a few runs along one of the `orders` or against it, so this settles in
    a few sweeps, at Dijkstra's answer and many times sooner.
    """
    size = result.shape[1]
    width = min(LANES, -(-len(sources) // 32) * 32)  # a ragged end would run lane by lane
    distances, stale = np.empty((size, width), np.float32), np.zeros(size, np.bool_)
    best = np.empty(width, np.float32)
    heads, lengths = graph.heads.astype(np.uint32), graph.lengths.astype(np.float32)
    for block in range(start, stop):
        lanes = rows[block * LANES : (block + 1) * LANES]
        distances[:], stale[:] = np.inf, True
        for lane, row in enumerate(lanes):
            distances[sources[row], lane] = 0
        sweep = 0
        while stale.any():
            for step in range(size):
                point = orders[sweep // 2 % len(orders), step if sweep % 2 else size - 1 - step]
                if not stale[point]:
                    continue
                stale[point] = False
                first, last = graph.offsets[point], graph.offsets[point + 1]
                for lane in range(width):
                    best[lane] = distances[point, lane]
                for i in range(first, last, 4):  # four edges at once run three times as fast
                    j, k, m = min(i + 1, last - 1), min(i + 2, last - 1), min(i + 3, last - 1)
                    a, b, c, d = heads[i], heads[j], heads[k], heads[m]
                    to_a, to_b, to_c, to_d = lengths[i], lengths[j], lengths[k], lengths[m]
                    for lane in range(width):
                        one = min(distances[a, lane] + to_a, distances[b, lane] + to_b)
                        other = min(distances[c, lane] + to_c, distances[d, lane] + to_d)
                        best[lane] = min(best[lane], min(one, other))
                lowered = 0
                for lane in range(width):
                    lowered += best[lane] < distances[point, lane]
                    distances[point, lane] = best[lane]
                if lowered:
                    for edge in range(first, last):
                        stale[heads[edge]] = True
            sweep += 1
        for first in range(0, size, 64):  # in tiles that stay in the processor's cache
            for lane, row in enumerate(lanes):
                for point in range(first, min(first + 64, size)):
                    result[row, point] = distances[point, lane]


@compiled
def _distances_between(
    start: int, stop: int, graph: Graph, points: FloatArray, pairs: IntArray, result: FloatArray
) -> None:
    """A* search, guided by the straight line to the end."""
    distances = np.empty(len(points))
    reached_in = np.full(len(points), -1)
    for pair in range(start, stop):
        source, end = pairs[pair, 0], pairs[pair, 1]
        distances[source], reached_in[source] = 0.0, pair
        result[pair] = np.inf
        front = [(0.0, 0.0, source)]
        while front:
            _, distance, point = heappop(front)
            if point == end:
                result[pair] = distance
                break
            if distance > distances[point]:
                continue
            for edge in range(graph.offsets[point], graph.offsets[point + 1]):
                head, through = graph.heads[edge], distance + graph.lengths[edge]
                if reached_in[head] != pair or through < distances[head]:
                    distances[head], reached_in[head] = through, pair
                    ahead = 0.0
                    for axis in range(3):
                        ahead += (points[head, axis] - points[end, axis]) ** 2
                    heappush(front, (through + np.sqrt(ahead), through, head))

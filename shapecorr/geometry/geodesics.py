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
GROUP = 32  # points that share an entry in the heap of the farthest
SAMPLED, WAITING = 1, 2  # flags


class Sampling(NamedTuple):
    """Evenly spread points. Every prefix of `samples` is evenly spread too."""

    samples: IntArray  # (s,)
    cell: IntArray  # (n,), the position in `samples` of each point's nearest sample


def distances_from(graph: Graph, sources: IntArray) -> FloatArray:
    """(s, n) float32, the distance from each source to every point."""
    if len(sources) > SWEEP_ORDERS:
        return _swept(graph, sources, np.float32)
    rows = [_farthest_points(graph, int(source), 1)[2] for source in sources]
    return np.array(rows, np.float32).reshape(len(sources), len(graph.offsets) - 1)


def rounded_distances(graph: Graph, count: int) -> FloatArray:
    """From the leading `count` points of a connected graph, with lengths rounded to 16 bits.

    Between a few thousand samples that errs by 1/5,000 of the diameter, in under half the time.
    """
    return _swept(graph, np.arange(count), np.uint16)


def _swept(graph: Graph, sources: IntArray, kind: type[np.float32 | np.uint16]) -> FloatArray:
    blocks = -(-len(sources) // LANES)
    ends, cell = farthest_points(graph, sources[0], max(SWEEP_ORDERS + 1, blocks))
    ranges = distances_from(graph, ends[: SWEEP_ORDERS + 1][-SWEEP_ORDERS:])
    rows = np.argsort(cell[sources])  # sources that lie together settle together
    unit, lengths, unreached = 1.0, graph.lengths, np.inf
    if kind is np.uint16:  # no path is over twice a range, and one more edge must not overflow
        unit = float(2 * ranges.max() + lengths.max()) / 65_000
        lengths = np.rint(lengths / unit)
        unreached = 65_535 - lengths.max()
    narrow = Graph(graph.offsets, graph.heads.astype(np.uint32), lengths.astype(kind))
    plan = sources.astype(np.int64), rows, np.argsort(ranges, axis=1)
    distances = np.empty((len(sources), len(cell)), np.float32)
    in_parallel(_sweep, blocks, narrow, *plan, kind(unreached), np.float32(unit), distances)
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
    """The samples, and each point's nearest sample and its distance.

    Each front advances by a mean edge at a time (Meyer and Sanders 2003). That reaches some points
    twice, and still gives Dijkstra's answer several times sooner than a heap does.
    """
    offsets, heads, lengths = graph
    size, stride = len(offsets) - 1, 0.0
    for edge in range(len(lengths)):
        stride += lengths[edge] / len(lengths)
    samples, distances = np.empty(count, np.int64), np.empty(size)
    cell, state = np.empty(size, np.int64), np.empty(size, np.int64)
    front, later = np.empty(size, np.int64), np.empty(size, np.int64)
    distances[:], cell[:], state[:] = np.inf, 0, 0
    groups = -(-size // GROUP)
    bounds, owners, remaining = np.empty(groups), np.empty(groups, np.int64), EMPTY
    for group in range(groups):
        remaining = push(bounds, owners, remaining, -np.inf, group)

    for taken in range(count):
        sample = first
        # Distances only fall, so a group's entry is a bound, and is corrected when it comes up.
        while taken:
            bound, group, remaining = pop(bounds, owners, remaining)
            farthest = -1.0
            for point in range(group * GROUP, min((group + 1) * GROUP, size)):
                if distances[point] > farthest and not state[point] & SAMPLED:
                    sample, farthest = point, distances[point]
            remaining = push(bounds, owners, remaining, -farthest, group)
            if farthest >= -bound:
                break

        samples[taken], distances[sample], state[sample] = sample, 0.0, SAMPLED
        front[0], waiting, least = sample, 1, 0.0
        while waiting:
            limit, least, kept = least + stride, np.inf, 0
            for slot in range(waiting):
                point = front[slot]
                radius = distances[point]
                if radius > limit:
                    least = min(least, radius)
                    later[kept], kept = point, kept + 1
                    continue
                cell[point], state[point] = taken, state[point] & SAMPLED
                for edge in range(offsets[point], offsets[point + 1]):
                    head, through = heads[edge], radius + lengths[edge]
                    if through < distances[head]:
                        distances[head], least = through, min(least, through)
                        if not state[head] & WAITING:
                            state[head] |= WAITING
                            later[kept], kept = head, kept + 1
            front, later, waiting = later, front, kept
    return samples, cell, distances


@compiled
def _sweep(
    start: int,
    stop: int,
    graph: Graph,
    sources: IntArray,
    rows: IntArray,
    orders: IntArray,
    unreached: float,
    unit: float,
    result: FloatArray,
) -> None:
    """Relax edges for many sources at once, to and fro across the shape, until nothing changes.

    Every shortest path is a few runs along one of the `orders` or against it, so this settles in
    a few sweeps, at Dijkstra's answer and many times sooner.
    """
    offsets, heads, lengths = graph
    size, kind = result.shape[1], lengths.dtype.type
    width = min(LANES, -(-len(sources) // 32) * 32)  # a ragged end would run lane by lane
    distances, stale = np.empty((size, width), lengths.dtype), np.empty(size, np.int64)
    best = np.empty(width, lengths.dtype)
    for block in range(start, stop):
        lanes = rows[block * LANES : (block + 1) * LANES]
        distances[:], stale[:] = unreached, 1
        for lane, row in enumerate(lanes):
            distances[sources[row], lane] = 0
        sweep, changed = 0, True
        while changed:
            changed = False
            for step in range(size):
                point = orders[sweep // 2 % len(orders), step if sweep % 2 else size - 1 - step]
                if not stale[point]:
                    continue
                stale[point] = 0
                first, last = offsets[point], offsets[point + 1]
                for lane in range(width):
                    best[lane] = distances[point, lane]
                for i in range(first, last, 4):  # four edges at once run three times as fast
                    j, k, m = min(i + 1, last - 1), min(i + 2, last - 1), min(i + 3, last - 1)
                    a, b, c, d = heads[i], heads[j], heads[k], heads[m]
                    to_a, to_b, to_c, to_d = lengths[i], lengths[j], lengths[k], lengths[m]
                    for lane in range(width):
                        one = min(kind(distances[a, lane] + to_a), kind(distances[b, lane] + to_b))
                        two = min(kind(distances[c, lane] + to_c), kind(distances[d, lane] + to_d))
                        best[lane] = min(best[lane], min(one, two))
                lowered = False
                for lane in range(width):
                    lowered |= best[lane] < distances[point, lane]
                    distances[point, lane] = best[lane]
                if lowered:
                    changed = True
                    for edge in range(first, last):
                        stale[heads[edge]] = 1
            sweep += 1
        for first in range(0, size, 64):  # in tiles that stay in the processor's cache
            for lane, row in enumerate(lanes):
                for point in range(first, min(first + 64, size)):
                    result[row, point] = unit * distances[point, lane]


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

"""Heat kernels of several Laplacians on one graph, each solved only around its own source."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ive

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.graph import Graph
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.threads import in_parallel
from shapecorr.geometry.triangles import sum_by

# The most that the longest time times an eigenvalue may be. A vertex with so little area that it
# would exceed this is given more, which changes little: it follows its neighbours at once anyway.
STIFFEST = 128.0
TERMS = 34  # of the Chebyshev series; the rest sum to under 1e-4


def heat_kernels(
    surface: Surface,
    conductances: FloatArray,
    domains: IntArray,
    longest: FloatArray,
    shares: Sequence[float],
) -> FloatArray:
    """(n, k, times, a) float32, the heat at each point of a domain, from a unit at its first.

    Args:
        conductances: (e, a), the weights of the graph's edges in each of a Laplacians.
        domains: (n, k), a source and the points around it. Heat that leaves them is lost.
        longest: (n,), the longest time for each source.
        shares: the times, as shares of that.
    """
    graph = surface.graph
    totals = sum_by(graph.tails, conductances, len(surface))
    bounds = (totals + sum_by(graph.tails, np.abs(conductances), len(surface))).max(axis=1)
    # exp(z (x - 1)) has the coefficients 2 exp(-z) I_k(z), of which the first counts half.
    series = 2 * ive(np.arange(TERMS)[:, None], STIFFEST / 2 * np.array(shares))
    series[0] /= 2
    kernels = np.zeros((*domains.shape, len(shares), conductances.shape[1]), np.float32)
    in_parallel(
        _diffuse, len(domains), graph, conductances.astype(np.float32), totals.astype(np.float32),
        surface.areas, bounds, domains, longest, series.astype(np.float32), kernels,
    )  # fmt: skip
    return kernels


@compiled
def _diffuse(
    start: int,
    stop: int,
    graph: Graph,
    conductances: FloatArray,
    totals: FloatArray,
    areas: FloatArray,
    bounds: FloatArray,
    domains: IntArray,
    longest: FloatArray,
    series: FloatArray,
    kernels: FloatArray,
) -> None:
    """Sum the series in 1 - 2 t L / (STIFFEST M), whose eigenvalues lie in [-1, 1]."""
    size, lanes = domains.shape[1], conductances.shape[1]
    slot_of = np.full(len(areas), size)  # the last slot stands for all outside, and stays cold
    rates, flow = np.empty(size, np.float32), np.empty(lanes, np.float32)
    for source in range(start, stop):
        domain, time, heat = domains[source], max(longest[source], 1e-30), kernels[source]
        for slot, point in enumerate(domain):
            slot_of[point] = slot
            rates[slot] = 2 / max(STIFFEST * areas[point] / time, bounds[point], 1e-9)
        older, newer = np.zeros((2, size + 1, lanes), np.float32)
        newer[0] = rates[0]
        for term in range(TERMS):
            gain = np.float32(2 if term else 1)
            for slot, point in enumerate(domain):
                for lane in range(lanes):
                    flow[lane] = -totals[point, lane] * newer[slot, lane]
                for edge in range(graph.offsets[point], graph.offsets[point + 1]):
                    other = slot_of[graph.heads[edge]]
                    for lane in range(lanes):
                        flow[lane] += conductances[edge, lane] * newer[other, lane]
                for lane in range(lanes):
                    stepped = newer[slot, lane] + rates[slot] * flow[lane]
                    older[slot, lane] = gain * stepped - older[slot, lane]
                for share in range(series.shape[1]):
                    weight = series[term, share] / rates[slot]  # from temperature to heat
                    for lane in range(lanes):
                        heat[slot, share, lane] += weight * newer[slot, lane]
            older, newer = newer, older
        for point in domain:
            slot_of[point] = size

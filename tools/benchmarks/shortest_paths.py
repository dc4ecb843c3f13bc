"""Our shortest paths against SciPy's, in processor time.

python -m tools.benchmarks.shortest_paths MESH
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

import shapecorr
from shapecorr.arrays import IntArray
from shapecorr.geometry.geodesics import distances_between, distances_from, farthest_points
from shapecorr.geometry.graph import with_shortcuts
from shapecorr.geometry.pyramid import SIZES
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.geometry.surface import Surface
from shapecorr.matching.filters.kernels import hop_kernels
from shapecorr.matching.filters.product_manifold import HOPS

Job = Callable[[], object]
WRONG = 0.2  # of a map's vertices, as in a network's raw labels


def farthest_by_scipy(lengths: sparse.csr_array, count: int) -> None:
    nearest = np.full(lengths.shape[0], np.inf)
    for _ in range(count):
        sample = nearest.argmax()
        nearest = np.minimum(nearest, dijkstra(lengths, indices=sample, limit=nearest[sample]))


def between_by_scipy(lengths: sparse.csr_array, starts: IntArray, ends: IntArray) -> None:
    """Each search stops at a short range, and only those that fall short are run in full."""
    apart = starts != ends
    for some in np.array_split(np.flatnonzero(apart), 1 + apart.sum() // 256):
        found = dijkstra(lengths, indices=starts[some], limit=0.05)[range(len(some)), ends[some]]
        dijkstra(lengths, indices=starts[some[np.isinf(found)]])


def workloads(a: Surface) -> dict[str, tuple[Job, Job]]:
    samples, every = a.coarsened(a.sample(SIZES[0])), np.arange(len(a))
    dense, lengths = with_shortcuts(samples.graph, samples.points), a.graph.matrix
    random = np.random.default_rng(0)
    wrong, nearby = random.random(len(a)) < WRONG, hop_kernels(a, HOPS[0]).capped_distance
    noisy = np.where(
        wrong, nearby.indices[random.integers(nearby.indptr[:-1], nearby.indptr[1:])], every
    )
    noisy = np.where(random.random(len(a)) < WRONG / 10, random.permutation(every), noisy)
    return {
        "all pairs of 2,048 samples": (
            lambda: distances_from(dense, every[: len(samples)]),
            lambda: dijkstra(dense.matrix),
        ),
        "2,048 farthest points": (
            lambda: farthest_points(a.graph, 0, SIZES[0]),
            lambda: farthest_by_scipy(lengths, SIZES[0]),
        ),
        "the errors of one map": (
            lambda: distances_between(a.graph, a.points, every, noisy),
            lambda: between_by_scipy(lengths, every, noisy),
        ),
    }


def least_seconds(job: Job, runs: int) -> float:
    times = []
    for _ in range(runs):
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh")
    surface = clean(shapecorr.load(parser.parse_args().mesh), split=False).surface
    print("| Job | shapecorr | SciPy |\n|---|--:|--:|")
    for name, jobs in workloads(surface).items():
        print(f"| {name} |", *(f"{least_seconds(job, 2):.3f} s |" for job in jobs))


if __name__ == "__main__":
    main()

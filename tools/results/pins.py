"""Print how often right and wrong pins are called strained: python -m tools.results.pins DATA

Right pins are true pairs, far apart and so mostly on tips. A wrong one has its second end moved.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shapecorr import Matcher, load
from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.datasets.ground_truth import Annotated, at_landmarks, true_pairs
from shapecorr.formats.landmarks.files import read_landmarks
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.strain import StrainedPins
from tools.results.sets import remeshed, ring

# The number of pins, and how far one of them is off, in sqrt(area) along the surface.
FAULTS = (4, 0), (12, 0), (12, 0.12), (8, 0.25), (4, 0.5), (6, 0.5), (1, 0.5)
PAIRS = 2


def pairs(data: Path, tuning: bool) -> Iterator[tuple[str, Annotated, Annotated]]:
    for kind, folder, pattern in (
        ("people", "faust_r", "off/*0[0-7]?.off" if tuning else "off/*0[89]?.off"),
        ("animals", "smal_r", "shapes_train/*" if tuning else "shapes_test/*"),
    ):
        for source, target in ring(remeshed(data / folder, pattern), PAIRS):
            yield kind, source.read(), target.read()
    for kind in ("femurs",) if tuning else ("femurs", "molars"):
        meshes = sorted(data.glob(f"{kind}/*.ply"))[0 if tuning else 4 :]
        for pair in range(PAIRS):
            yield kind, _landmarked(meshes[2 * pair]), _landmarked(meshes[2 * pair + 1])


def pin_sets(
    source: Annotated, target: Annotated, ends: tuple[Prepared, Prepared], seed: int
) -> Iterator[tuple[float, FloatArray, BoolArray]]:
    """For each of FAULTS, its size, the rows of pins, and which is wrong."""
    random, (ours, theirs) = np.random.default_rng(seed), true_pairs(source, target)
    for count, off in FAULTS:
        chosen = _far_apart(ends[0], _samples(ends[0], ours), count, random)
        here, there, wrong = ours[chosen], theirs[chosen], np.zeros(count, bool)
        if off:
            wrong[pin := random.integers(count)] = True
            every = _samples(ends[1], np.arange(len(target.shape.vertices)))
            ranges = ends[1].distances[every[there[pin]], every]
            there[pin] = random.choice(np.flatnonzero(np.abs(ranges - off) < 0.01))
        yield off, np.hstack([source.shape.vertices[here], target.shape.vertices[there]]), wrong


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.pins", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--tuning", action="store_true", help="the pairs that settings come from")
    arguments, matcher = parser.parse_args(), Matcher()
    seen, named = Counter(), Counter()
    for seed, (kind, source, target) in enumerate(pairs(arguments.data, arguments.tuning)):
        ends = matcher.prepare(source.shape), matcher.prepare(target.shape)
        for off, rows, wrong in pin_sets(source, target, ends, seed):
            with warnings.catch_warnings(record=True, action="always") as caught:
                matcher.match(*ends, pins=rows)
            blamed = [p for w in caught if w.category is StrainedPins for p in w.message.pins]
            keys = [(kind, off * each) for each in wrong]
            seen.update(keys)
            named.update(keys[pin] for pin in blamed)

    offs = sorted({off for _, off in FAULTS})
    print("| Pins named | Right |", *(f"{off:.0%} off |" for off in offs[1:]))
    print("|---" + "|--:" * len(offs) + "|")
    for kind in dict.fromkeys(kind for kind, _ in seen):
        print(f"| {kind} |", *(f"{named[kind, off]} of {seen[kind, off]} |" for off in offs))


def _landmarked(mesh: Path) -> Annotated:
    shape, path = load(mesh), mesh.with_suffix(".csv")
    return at_landmarks(shape, read_landmarks(path, shape).points, path)


def _samples(shape: Prepared, vertices: IntArray) -> IntArray:
    return shape.sampling.cell[shape.cleaned.point_of_vertex[vertices]]


def _far_apart(
    shape: Prepared, samples: IntArray, count: int, random: np.random.Generator
) -> list[int]:
    chosen = [int(random.integers(len(samples)))]
    while len(chosen) < count:
        chosen.append(int(shape.distances[samples[chosen]][:, samples].min(axis=0).argmax()))
    return chosen


if __name__ == "__main__":
    main()

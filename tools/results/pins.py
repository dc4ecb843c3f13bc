"""Print what pins mend, and how often they are called strained: python -m tools.results.pins DATA

Right pins are true pairs, far apart and so mostly on tips. A wrong one has its second end moved.
On the four worst pairs of topkids, three true pins go where the map is worst, and well apart.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shapecorr import Correspondence, Matcher, Shape, load
from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.datasets.ground_truth import Annotated, at_landmarks, true_pairs
from shapecorr.formats.landmarks.files import read_landmarks
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.strain import StrainedPins
from tools.results.hard_sets import hard_sets
from tools.results.sets import remeshed, ring

# The number of pins, and how far one of them is off, in sqrt(area) along the surface.
FAULTS = (4, 0), (12, 0), (12, 0.12), (8, 0.25), (4, 0.5), (6, 0.5), (1, 0.5)
PAIRS = 2
APART = 0.15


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


def mending(data: Path, matcher: Matcher) -> None:
    cases = [trial() for trial in dict(hard_sets(data, scaled=False))["topkids"]]
    before = [case.errors(matcher.match(case.source, case.target).vertex_map) for case in cases]
    print("| Pair of topkids | Error | With three pins | Pins named |", "|--:" * 4 + "|", sep="\n")
    for number in np.argsort([-errors.mean() for errors in before])[:4]:
        case, left = cases[number], before[number].copy()
        target = matcher.prepare(case.target)
        cells, chosen = _samples(target, case.true), []
        for _ in range(3):
            chosen.append(left.argmax())
            left[target.distances[cells[chosen[-1]], cells] < APART] = 0
        ends = case.source.vertices[case.known[chosen]], case.target.vertices[case.true[chosen]]
        result, blamed = _pinned(matcher, case.source, target, np.hstack(ends))
        errors = before[number].mean(), case.errors(result.vertex_map).mean()
        print(f"| {number + 1} | {errors[0]:.2f} | {errors[1]:.2f} | {len(blamed)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.pins", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--tuning", action="store_true", help="the pairs that settings come from")
    arguments, matcher = parser.parse_args(), Matcher()
    if not arguments.tuning:
        mending(arguments.data, matcher)
    seen, named = Counter(), Counter()
    for seed, (kind, source, target) in enumerate(pairs(arguments.data, arguments.tuning)):
        ends = matcher.prepare(source.shape), matcher.prepare(target.shape)
        for off, rows, wrong in pin_sets(source, target, ends, seed):
            _, blamed = _pinned(matcher, *ends, rows)
            keys = [(kind, off * each) for each in wrong]
            seen.update(keys)
            named.update(keys[pin] for pin in blamed)

    offs = sorted({off for _, off in FAULTS})
    print("| Pins named | Right |", *(f"{off:.0%} off |" for off in offs[1:]))
    print("|---" + "|--:" * len(offs) + "|")
    for kind in dict.fromkeys(kind for kind, _ in seen):
        print(f"| {kind} |", *(f"{named[kind, off]} of {seen[kind, off]} |" for off in offs))


def _pinned(
    matcher: Matcher, source: Prepared | Shape, target: Prepared, rows: FloatArray
) -> tuple[Correspondence, list[int]]:
    """With the pins that it calls strained."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = matcher.match(source, target, pins=rows)
    return result, [p for w in caught if w.category is StrainedPins for p in w.message.pins]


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

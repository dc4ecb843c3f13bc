"""Parts, parts of parts and fused limbs. Every second pair of a set may be tuned on."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import permutations
from pathlib import Path

import numpy as np

from shapecorr.datasets.collection import open_collection
from shapecorr.datasets.ground_truth import annotate, labelled
from shapecorr.datasets.listed_pairs import ListedPairs
from shapecorr.formats.meshes.files import load
from shapecorr.geometry.geodesics import distances_from
from shapecorr.geometry.graph import link
from shapecorr.geometry.triangles import face_areas, halfedges
from shapecorr.shape import Shape
from tools.results.trials import Case, Trial

# The way to each limb's end on FAUST 000, and the limb's length in metres.
LIMBS = (
    ((1, 0, 0), 0.62),
    ((-1, 0, 0), 0.62),
    ((0.1, -1, 0.1), 0.85),
    ((-0.1, -1, 0.1), 0.85),
    ((0, 1, 0), 0.3),
)


def hard_sets(data: Path, scaled: bool) -> Iterator[tuple[str, list[Trial]]]:
    for name in ("shrec16/cuts", "shrec16/holes", "topkids"):
        pairs = _listed(data / name).truth
        yield name, [partial(_published, data / name, pair, scaled) for pair in pairs]
    pairs = _listed(folder := data / "partial_smal").truth
    yield "partial_smal", [partial(_published, folder, pair, scaled, 1.0) for pair in pairs]
    yield "two shrec16 cuts", _overlapping(data / "shrec16/cuts", scaled)
    yield "a lone limb", _lone_limbs(data, range(80, 100), scaled)


def _lone_limbs(data: Path, numbers: range, scaled: bool) -> list[Trial]:
    """An arm, a leg or the head of each shape, to a whole body of the other half of the range."""
    others = np.roll(numbers, len(numbers) // 2 + 3)
    return [
        partial(_lone_limb, data / "faust", ours, theirs, scaled)
        for ours, theirs in zip(numbers, others, strict=True)
    ]


@cache
def _listed(folder: Path) -> ListedPairs:
    return open_collection(folder).listed


def _published(
    folder: Path, pair: tuple[Path, Path], scaled: bool, whole_area: float | None = None
) -> Case:
    source, target = _listed(folder).read(*pair)
    return Case.of(source, target, scaled, whole_area and whole_area / _area(target.shape))


def _overlapping(folder: Path, scaled: bool) -> list[Trial]:
    listed = _listed(folder)
    pairs = [pair for pair in permutations(listed.targets, 2) if listed.overlap(*pair)]
    chosen = np.random.default_rng(0).permutation(len(pairs))[:24]
    return [
        partial(_published, folder, pair, scaled, _area(listed.shape(listed.targets[pair[0]][0])))
        for pair in map(pairs.__getitem__, chosen)
    ]


def _lone_limb(folder: Path, ours: int, theirs: int, scaled: bool) -> Case:
    reference, source, target = (load(folder / f"tr_reg_{n:03}.ply") for n in (0, ours, theirs))
    direction, length = LIMBS[ours % len(LIMBS)]
    graph = link(reference.vertices, halfedges(reference.faces))
    distances = distances_from(graph, (reference.vertices @ direction).argmax()[None])[0]
    used, faces = np.unique(
        source.faces[(distances[source.faces] < length).all(axis=1)], return_inverse=True
    )
    limb = labelled(Shape(source.vertices[used], faces.reshape(-1, 3)), used)
    return Case.of(limb, annotate(target, None), scaled)


def _area(shape: Shape) -> float:
    return float(face_areas(shape.vertices, shape.faces).sum())

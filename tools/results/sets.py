"""The pairs of shapes that results are reported on, and those that settings are chosen on."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.datasets.ground_truth import Annotated, read_annotated
from shapecorr.evaluation.pairs import choose_pairs
from tools.results.defects import Defect
from tools.results.trials import Case, Trial


class Item(NamedTuple):
    """A shape with ground truth, to be read and perhaps damaged."""

    mesh: Path
    truth: Path | None
    defect: Defect | None = None
    seed: int = 0

    def read(self) -> Annotated:
        given = read_annotated(self.mesh, self.truth)
        if self.defect:
            given = self.defect(given, np.random.default_rng(self.seed))
        return given


Pair = tuple[Item, Item]


def trials(pairs: Iterable[Pair]) -> list[Trial]:
    return [partial(_case, pair) for pair in pairs]


def _case(pair: Pair) -> Case:
    return Case.of(*(item.read() for item in pair), scaled=True)


def remeshed(folder: Path, pattern: str) -> list[Item]:
    """The shapes of a collection with .vts ground truth."""
    meshes = sorted(folder.glob(pattern))
    return [Item(mesh, folder / "corres" / f"{mesh.stem}.vts") for mesh in meshes]


def labelled(folder: Path, pattern: str) -> list[Item]:
    return [Item(mesh, mesh.with_suffix(".txt")) for mesh in sorted(folder.glob(pattern))]


def registered(folder: Path, pattern: str) -> list[Item]:
    return [Item(mesh, None) for mesh in sorted(folder.glob(pattern))]


def forty(items: Sequence[Item]) -> list[Pair]:
    return choose_pairs("ordered-40", items, items[0])


def ring(items: Sequence[Item], count: int) -> list[Pair]:
    """In a seeded order, each shape to the next."""
    order = np.resize(np.random.default_rng(0).permutation(len(items)), count + 1)
    return [(items[a], items[b]) for a, b in pairwise(order)]


def damaged(pairs: Sequence[Pair], defect: Defect) -> list[Pair]:
    """Errors are measured on the target, so the source takes the damage."""
    return [(a._replace(defect=defect, seed=seed), b) for seed, (a, b) in enumerate(pairs)]


def whole_test_sets(data: Path) -> Iterator[tuple[str, list[Pair]]]:
    yield "faust_r 080-099", forty(remeshed(data / "faust_r", "off/*0[89]?.off"))
    reference = Item(data / "faust" / "tr_reg_000.ply", None)
    for kind in ("iso", "qes", "dense", "mc", "cloud"):
        shapes = labelled(data / "faust_robust" / kind, "*.ply")
        yield f"faust_robust {kind}", [(shape, reference) for shape in shapes]
    for kind in ("michael", "cat", "horse"):
        yield f"tosca_r {kind}", forty(remeshed(data / "tosca_r", f"off/{kind}*.off"))
    yield "cat_poses", forty(registered(data / "cat_poses", "*.obj"))
    yield "smal_r test", forty(remeshed(data / "smal_r", "shapes_test/*"))

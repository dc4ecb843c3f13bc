"""Pairs of a collection's shapes, ready to have maps between them scored."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.datasets.collection import Collection
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.evaluation.ruler import Measure, Ruler
from shapecorr.evaluation.scores import PairScore, failed_pair, score_pair
from shapecorr.evaluation.scoring import match_errors
from shapecorr.progress import Progress

Pair = tuple[Path, Path]
Value = TypeVar("Value")

BLOCK = 20  # the test split of FAUST and SCAPE, so that each of their shapes is handled once
SHAPES_KEPT = BLOCK + 4
SHOWN = 5  # pairs whose maps are kept for pictures


class Benchmark:
    def __init__(self, collection: Collection, pairs: Sequence[Pair], measure: Measure) -> None:
        self.pairs, self._truth = pairs, collection.truth
        self.whole_among_views = collection.reference_path if collection.has_views else None
        # Drawn at random, because even steps through a collection meet the same pose or view.
        self._shown = {pairs[i] for i in np.random.default_rng(0).permutation(len(pairs))[:SHOWN]}
        self.read = lru_cache(SHAPES_KEPT)(collection.read)
        self._ruler = lru_cache(SHAPES_KEPT)(lambda path: Ruler(self.read(path).shape, measure))

    def each_pair(
        self, work: Callable[[Path, Path], Value], stage: str, progress: Progress
    ) -> list[Value]:
        """The result of `work(source, target)` for each of `pairs`."""
        # A block of sources meets each target in turn, which suits a cache of SHAPES_KEPT.
        rank = {path: i for i, path in enumerate(dict.fromkeys(chain(*self.pairs)))}
        done: dict[Pair, Value] = {}
        for source, target in sorted(self.pairs, key=lambda p: (rank[p[0]] // BLOCK, rank[p[1]])):
            progress(stage, len(done) / len(self.pairs), f"{source.stem} to {target.stem}")
            done[source, target] = work(source, target)
        return [done[pair] for pair in self.pairs]

    def check(self, source: Path, target: Path) -> None:
        """Raise the `InputError` that scoring this pair would."""
        true_pairs(self.read(source), self.read(target))
        self._ruler(target)

    def score(self, source: Path, target: Path, vertex_map: IntArray) -> PairScore:
        ends = self.read(source), self.read(target)
        errors = match_errors(vertex_map, *ends, ruler=self._ruler(target))
        score = score_pair(source, target, errors, exact=self._names_vertices(source, target))
        return replace(score, vertex_map=vertex_map) if (source, target) in self._shown else score

    def fail(self, source: Path, target: Path, failure: str) -> PairScore:
        return failed_pair(source, target, failure, exact=self._names_vertices(source, target))

    def _names_vertices(self, source: Path, target: Path) -> bool:
        """On a remeshed target, the true vertex is only the nearest to the true point."""
        truth = self._truth.get(source)
        return target not in self._truth and not (truth and truth.suffix.lower() == ".vts")

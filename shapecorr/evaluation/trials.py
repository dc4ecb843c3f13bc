"""Score one method on a benchmark: a folder of saved maps, or a matcher."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from shapecorr.correspondence import Correspondence
from shapecorr.datasets.listed_pairs import SHAPES_KEPT
from shapecorr.errors import ShapecorrError
from shapecorr.evaluation.benchmark import Benchmark
from shapecorr.evaluation.disguise import Disguised, disguise, reveal, reveal_points
from shapecorr.evaluation.saved_maps import SavedMaps
from shapecorr.evaluation.scores import PairScore, Scores
from shapecorr.progress import Progress
from shapecorr.shape import Shape


class Matcher(Protocol):
    def prepare(self, shape: Shape, /) -> Any: ...

    def match(self, source: Any, target: Any, /, *, refine: bool) -> Correspondence: ...


def score_saved(name: str, saved: SavedMaps, benchmark: Benchmark, progress: Progress) -> Scores:
    def score(source: Path, target: Path) -> PairScore:
        benchmark.check(source, target)
        if (source, target) not in saved.files:
            return benchmark.fail(source, target, "the folder has no map for this pair")
        ends = benchmark.collection.shape(source), benchmark.collection.shape(target)
        found, reliable = saved.read(saved.files[source, target], *ends)
        scored = benchmark.score(source, target, found.vertex_map, found.points)
        return replace(scored, reliable=reliable)

    return Scores(name, None, benchmark.each_pair(score, f"scoring {name}", progress))


def score_matcher(
    name: str,
    matcher: Matcher,
    stages: Sequence[bool],
    benchmark: Benchmark,
    seed: int,
    progress: Progress,
    *,
    hide_scale: bool = True,
) -> list[Scores]:
    """One result for each of `stages`, which says whether to refine."""

    @lru_cache(SHAPES_KEPT)
    def prepare(path: Path, variant: int) -> tuple[Disguised, Any]:
        shape = benchmark.collection.shape(path)
        hidden = disguise(shape, seed=seed + variant, scaled=hide_scale)
        if path == benchmark.whole_among_views:  # no view shares its order or its frame
            hidden = Disguised(shape, np.arange(len(shape.vertices)))
        return hidden, matcher.prepare(hidden.shape)

    def score(source: Path, target: Path, refine: bool) -> PairScore:
        # A shape must not meet itself in the same disguise.
        same = len({benchmark.collection.shape(end).fingerprint for end in (source, target)}) == 1
        began = time.perf_counter()
        try:
            (a, prepared_a), (b, prepared_b) = prepare(source, 0), prepare(target, int(same))
            found = matcher.match(prepared_a, prepared_b, refine=refine)
        except ShapecorrError as error:
            return benchmark.fail(source, target, str(error))
        seconds = time.perf_counter() - began
        revealed = reveal(found.vertex_map, a, b), reveal_points(found.points, a, b)
        scored = benchmark.score(source, target, *revealed)
        return replace(scored, reliable=bool(found.reliable), seconds=seconds)

    def score_stages(source: Path, target: Path) -> list[PairScore]:
        return [score(source, target, refine) for refine in stages]

    rows = benchmark.each_pair(score_stages, f"matching with {name}", progress)
    return [Scores(name, refine, [row[i] for row in rows]) for i, refine in enumerate(stages)]

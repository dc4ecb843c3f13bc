"""Pairs of a collection's shapes, ready to have maps between them scored."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import chain, starmap
from pathlib import Path
from typing import TypeVar

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.datasets.collection import Collection
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.datasets.listed_pairs import SHAPES_KEPT, Pair
from shapecorr.errors import InputError
from shapecorr.evaluation.ruler import Measure, Ruler
from shapecorr.evaluation.scores import PairScore, failed_pair, score_pair
from shapecorr.evaluation.scoring import NO_MATCH_ERROR, errors_of, overlap_iou
from shapecorr.evaluation.symmetry import twins_of
from shapecorr.geometry.triangles import face_areas
from shapecorr.progress import Progress

Value = TypeVar("Value")

BLOCK = SHAPES_KEPT - 4  # the test split of FAUST and SCAPE, so each of their shapes is read once
SHOWN = 5  # pairs whose maps are kept for pictures


class Benchmark:
    def __init__(self, collection: Collection, pairs: Sequence[Pair], measure: Measure) -> None:
        self.collection, self.pairs, self.measure = collection, pairs, measure
        self.whole_among_views = collection.reference_path if collection.has_views else None
        # Drawn at random, because even steps through a collection meet the same pose or view.
        self._shown = {pairs[i] for i in np.random.default_rng(0).permutation(len(pairs))[:SHOWN]}
        self._ruler = lru_cache(SHAPES_KEPT)(self._make_ruler)
        self._twins = lru_cache(SHAPES_KEPT)(partial(twins_of, collection=collection))

    @cached_property
    def between_parts(self) -> bool:
        """Whether the overlap has to be found. One such pair decides, so all are scored alike."""
        listed = self.collection.listed
        return listed is not None and any(starmap(listed.are_parts, self.pairs))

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
        true_pairs(*self.collection.read_pair(source, target))
        self._ruler(target)

    def score(self, source: Path, target: Path, vertex_map: IntArray) -> PairScore:
        known, true = true_pairs(*self.collection.read_pair(source, target))
        found, ruler = vertex_map[known], self._ruler(target)

        def errors_from(truth: IntArray) -> FloatArray:
            errors = errors_of(found, truth, ruler)
            # The overlap's own figure charges for what a map leaves out.
            return errors[found >= 0] if self.between_parts and found.max() >= 0 else errors

        exact = self.collection.names_vertices(source, target)
        score = score_pair(source, target, errors_from(true), exact=exact)
        if self.between_parts:
            score = replace(score, overlap_iou=overlap_iou(vertex_map, known))
        if self.measure.forgive_flips:
            twins = self._twins(target)[true]
            flipped = float(errors_from(np.where(twins >= 0, twins, true)).mean())
            score = replace(score, flips_forgiven=min(score.mean_error, flipped))
        return replace(score, vertex_map=vertex_map) if (source, target) in self._shown else score

    def fail(self, source: Path, target: Path, failure: str) -> PairScore:
        exact = self.collection.names_vertices(source, target)
        return replace(
            failed_pair(source, target, failure, exact=exact),
            overlap_iou=0.0 if self.between_parts else None,
            flips_forgiven=NO_MATCH_ERROR if self.measure.forgive_flips else None,
        )

    def _make_ruler(self, target: Path) -> Ruler:
        measure = self.measure
        if measure.normalize == "whole" and measure.whole_area is None:
            whole = self.collection.shape(self._whole_of(target))
            area = float(np.nansum(face_areas(whole.vertices, whole.faces)))
            measure = replace(measure, whole_area=area)
        return Ruler(self.collection.shape(target), measure)

    def _whole_of(self, target: Path) -> Path:
        if (listed := self.collection.listed) is None:
            return self.collection.reference_path
        if not listed.to_wholes:
            raise InputError(
                f"{self.collection.folder}: holds no whole shapes. Give their area with "
                "--whole-area, in the meshes' own unit."
            )
        return listed.targets.get(target, [target])[0]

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
from shapecorr.datasets.folders import shape_names
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.datasets.listed_pairs import SHAPES_KEPT, Pair
from shapecorr.errors import InputError
from shapecorr.evaluation.deformation import distortion, folded_share
from shapecorr.evaluation.geodesic_error import GeodesicError
from shapecorr.evaluation.metric import ErrorMetric
from shapecorr.evaluation.scores import PairScore, failed_pair, score_pair
from shapecorr.evaluation.scoring import NO_MATCH_ERROR, errors_of, overlap_iou, point_errors
from shapecorr.evaluation.symmetry import symmetric_vertices
from shapecorr.geometry.triangles import face_areas, vertex_normals
from shapecorr.progress import Progress
from shapecorr.shape import Shape

Value = TypeVar("Value")

BLOCK = SHAPES_KEPT - 4  # the test split of FAUST and SCAPE, so each of their shapes is read once
SHOWN = 5  # pairs whose maps are kept for pictures


class Benchmark:
    def __init__(self, collection: Collection, pairs: Sequence[Pair], metric: ErrorMetric) -> None:
        self.collection, self.pairs, self.metric = collection, pairs, metric
        self.whole_among_views = collection.reference_path if collection.has_views else None
        # Drawn at random, because even steps through a collection meet the same pose or view.
        self._shown = {pairs[i] for i in np.random.default_rng(0).permutation(len(pairs))[:SHOWN]}
        self._geodesic = lru_cache(SHAPES_KEPT)(self._make_geodesic)
        self._symmetric = lru_cache(SHAPES_KEPT)(partial(symmetric_vertices, collection=collection))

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
        names = shape_names(rank)
        done: dict[Pair, Value] = {}
        for source, target in sorted(self.pairs, key=lambda p: (rank[p[0]] // BLOCK, rank[p[1]])):
            progress(stage, len(done) / len(self.pairs), f"{names[source]} to {names[target]}")
            done[source, target] = work(source, target)
        return [done[pair] for pair in self.pairs]

    def check(self, source: Path, target: Path) -> None:
        """Raise the `InputError` that scoring this pair would."""
        true_pairs(*self.collection.read_pair(source, target))
        self._scale(target)

    def score(
        self, source: Path, target: Path, vertex_map: IntArray, points: FloatArray
    ) -> PairScore:
        """Of a map to vertices (n,) and to points (n, 3). A vertex stands in for a NaN point."""
        known, true = true_pairs(*self.collection.read_pair(source, target))
        start, end = self.collection.shape(source), self.collection.shape(target)
        points = np.where(np.isnan(points), end.vertices[vertex_map], points)
        points[vertex_map < 0] = np.nan
        found, listed = vertex_map[known], self.collection.listed
        positions = listed.true_positions(source, target) if listed else None

        def errors_from(vertices: IntArray, places: FloatArray | None = None) -> FloatArray:
            if self.metric.distance == "euclidean":
                places = end.vertices[vertices] if places is None else places[known]
                errors = point_errors(points[known], places, self._scale(target))
            else:
                errors = errors_of(found, vertices, self._geodesic(target))
            # The overlap's own figure charges for what a map leaves out.
            return errors[found >= 0] if self.between_parts and found.max() >= 0 else errors

        score = score_pair(
            source, target, errors_from(true, positions), exact=self._is_exact(source, target)
        )
        extras = {}
        if self.metric.forgive_flips:
            twins = self._symmetric(target)[true]
            flipped = float(errors_from(np.where(twins >= 0, twins, true)).mean())
            extras["mean_error_flips_forgiven"] = min(score.mean_error, flipped)
        if self.between_parts:
            extras["overlap_iou"] = overlap_iou(vertex_map, known)
        extras |= _deformation(start, end, vertex_map, points)
        if positions is not None:
            true_map = np.full(len(vertex_map), -1)
            true_map[known] = true
            of_truth = _deformation(start, end, true_map, positions)
            extras |= {f"true_{name}": value for name, value in of_truth.items()}
        shown = (source, target) in self._shown
        return replace(score, extras=extras, vertex_map=vertex_map if shown else None)

    def fail(self, source: Path, target: Path, failure: str) -> PairScore:
        extras = {"mean_error_flips_forgiven": NO_MATCH_ERROR} if self.metric.forgive_flips else {}
        extras |= {"overlap_iou": 0.0} if self.between_parts else {}
        score = failed_pair(source, target, failure, exact=self._is_exact(source, target))
        return replace(score, extras=extras)

    def _is_exact(self, source: Path, target: Path) -> bool:
        """Whether an error of zero means that the map names the true vertex."""
        of_vertices = self.metric.distance != "euclidean"
        return of_vertices and self.collection.names_vertices(source, target)

    def _scale(self, target: Path) -> float:
        """From the target's unit to that of errors. Only a straight line needs no surface."""
        if self.metric.distance == "euclidean":
            if self.metric.fixed_scale:
                return self.metric.fixed_scale
            if not len(self.collection.shape(target).faces):
                raise InputError(
                    f"{target}: is a point cloud, so it has no area to relate errors to. Give the "
                    "object's area with --whole-area, or the files' unit with --unit."
                )
        return self._geodesic(target).scale

    def _make_geodesic(self, target: Path) -> GeodesicError:
        metric = self.metric
        if metric.normalize == "whole" and metric.whole_area is None:
            whole = self.collection.shape(self._whole_of(target))
            area = float(np.nansum(face_areas(whole.vertices, whole.faces)))
            metric = replace(metric, whole_area=area)
        return GeodesicError(self.collection.shape(target), metric)

    def _whole_of(self, target: Path) -> Path:
        if (listed := self.collection.listed) is None:
            return self.collection.reference_path
        if not listed.to_wholes:
            raise InputError(
                f"{self.collection.folder}: holds no whole shapes. Give their area with "
                "--whole-area, in the meshes' own unit."
            )
        return listed.targets.get(target, [target])[0]


def _deformation(
    source: Shape, target: Shape, vertex_map: IntArray, points: FloatArray
) -> dict[str, float]:
    """The figures that the two shapes allow: a point cloud has no triangles and no normals."""
    with np.errstate(invalid="ignore", over="ignore"):  # vertices need not be finite
        normals = vertex_normals(target.vertices, target.faces)[vertex_map]
        figures = {
            "folded": folded_share(source.faces, points, normals) if len(target.faces) else np.nan,
            "distortion": distortion(source.vertices, source.faces, points),
        }
    return {name: float(value) for name, value in figures.items() if np.isfinite(value)}

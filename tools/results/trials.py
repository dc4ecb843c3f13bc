"""A pair of shapes with its truth, made when it is needed, and the score of a map between them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple, TypeVar

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.datasets.ground_truth import Annotated, true_pairs
from shapecorr.evaluation.disguise import disguise
from shapecorr.evaluation.geodesic_error import GeodesicError
from shapecorr.evaluation.scoring import NO_MATCH_ERROR, errors_of, overlap_iou
from shapecorr.shape import Shape

Job = TypeVar("Job")
Result = TypeVar("Result")


class Case(NamedTuple):
    source: Shape
    target: Shape
    known: IntArray  # (p,), vertices of the source
    true: IntArray  # (p,), their twins; none at all between unrelated shapes
    whole_area: float | None = None  # as a multiple of the target's, if both are parts

    @classmethod
    def of(
        cls, source: Annotated, target: Annotated, scaled: bool, whole_area: float | None = None
    ) -> "Case":
        """Shuffled and turned, and perhaps scaled."""
        known, true = true_pairs(source, target)
        ours, theirs = (disguise(each.shape, scaled=scaled) for each in (source, target))
        known, true = np.argsort(ours.original)[known], np.argsort(theirs.original)[true]
        return cls(ours.shape, theirs.shape, known, true, whole_area)

    def errors(self, vertex_map: IntArray, geodesic: GeodesicError | None = None) -> FloatArray:
        """(p,). Between two parts, NaN where the map has no match, which `iou` accounts for."""
        errors = errors_of(
            vertex_map[self.known], self.true, geodesic or GeodesicError(self.target)
        )
        if self.whole_area is None:
            return errors
        return np.where(vertex_map[self.known] >= 0, errors / self.whole_area**0.5, np.nan)

    def iou(self, vertex_map: IntArray) -> float:
        return overlap_iou(vertex_map, self.known) if self.whole_area else np.nan


Trial = Callable[[], Case]


def mean_error(errors: FloatArray) -> float:
    return float(np.nanmean(errors)) if np.isfinite(errors).any() else NO_MATCH_ERROR


def in_processes(
    work: Callable[[Job], Result], jobs: Sequence[Job], count: int
) -> Iterator[Result]:
    with ProcessPoolExecutor(count, get_context("spawn")) as pool:
        yield from pool.map(work, jobs)

"""What the default pipeline makes of a pair, with the true errors: what a verdict is fitted to."""

import pickle
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import GIVEN
from shapecorr.errors import InputError, ShapecorrWarning
from shapecorr.evaluation.geodesic_error import GeodesicError
from shapecorr.geometry.threads import one_blas_thread
from shapecorr.matching import Hints, Prepared, SampleMap
from shapecorr.matching.detail.last_fit import LastFit
from shapecorr.matching.given import on_samples
from shapecorr.matching.matcher import Matcher
from shapecorr.matching.prepared import SAMPLES
from shapecorr.matching.quality.evidence import of_a_given_map
from shapecorr.matching.quality.selection import Gaps, winner_among
from shapecorr.matching.result import as_correspondence, carried
from shapecorr.matching.stages import Evidence
from tools.results.trials import Case, Trial, mean_error

POINTS = 200  # scored on each map


class Example(NamedTuple):
    """One map. Evidence about its samples is kept at the scored points."""

    start: str
    mirrored: bool
    evidence: Evidence
    error: float
    point_errors: FloatArray  # (p,), in the larger shape's sqrt(area); NaN where unmatched
    gaps: Gaps | None = None  # to each candidate


class Contest(NamedTuple):
    candidates: list[Example]
    finished: Example  # the winner, after surface flow
    judged: list[Example]  # as a user would bring them: the winner or the truth, and one spoiled


def contest(trial: Trial) -> Contest:
    whole, matcher, hints = trial(), Matcher(), Hints()
    with warnings.catch_warnings(action="ignore", category=ShapecorrWarning), one_blas_thread():
        ends = matcher.prepare(whole.source), matcher.prepare(whole.target)
        scorer, found = _Scorer(whole, ends[0]), matcher.candidates(*ends, hints)
        candidates = []
        for each in found:
            gaps = Gaps.of(each.mapping, found)
            gaps = gaps._replace(local=gaps.local[:, scorer.samples])
            vertex_map = carried(each.mapping, None).vertex_map
            example = scorer(each.start, each.mapping, each.evidence, vertex_map)
            candidates.append(example._replace(gaps=gaps))

        best = winner_among(found, matcher.verdict, hints)
        result = LastFit()(as_correspondence(best, matcher.verdict, None), best.mapping, hints)
        finished = scorer(best.start, best.mapping, best.evidence, result.vertex_map)
        one, other = np.random.default_rng(len(whole.source.vertices)).permutation(
            [result.vertex_map, _true_map(whole)]
        )
        is_sided = any(each.mirrored for each in candidates)
        given = [] if is_sided else [one, _spoiled(other, *ends)]
        judged = [example for each in given for example in _judged(each, ends, scorer)]
        return Contest(candidates, finished, judged)


def stored_contest(job: tuple[Trial, Path]) -> Contest:
    """It is run only if its file does not exist."""
    trial, path = job
    if not path.exists():
        (draft := path.with_suffix(".partial")).write_bytes(pickle.dumps(contest(trial)))
        draft.replace(path)
    return pickle.loads(path.read_bytes())


class _Scorer:
    def __init__(self, case: Case, source: Prepared) -> None:
        # What is set aside on the way in says nothing about any map.
        points = source.cleaned.point_of_vertex[case.known]
        some = np.random.default_rng(0).permutation(np.flatnonzero(points >= 0))[:POINTS]
        self.case = case._replace(known=case.known[some], true=case.true[some])
        self.samples, self.geodesic = source.sampling.cell[points[some]], GeodesicError(case.target)

    def __call__(
        self, start: str, mapping: SampleMap, evidence: Evidence, vertex_map: IntArray
    ) -> Example:
        errors = self.case.errors(vertex_map, self.geodesic)
        unit = 100 * max(1, mapping.scale) / (self.case.whole_area or 1) ** 0.5
        at_points = np.where(vertex_map[self.case.known] >= 0, errors / unit, np.nan)
        kept = {k: v[self.samples] if np.ndim(v) else v for k, v in evidence.items()}
        return Example(start, mapping.target.mirrored, kept, mean_error(errors), at_points)


def _true_map(case: Case) -> IntArray:
    vertex_map = np.full(len(case.source.vertices), -1)
    vertex_map[case.known] = case.true
    return vertex_map


def _spoiled(vertex_map: IntArray, source: Prepared, target: Prepared) -> IntArray:
    """As other programs err: in one region or all over, by noise or by sliding."""
    random = np.random.default_rng(abs(vertex_map.sum()))
    cells = source.sampling.cell[source.cleaned.point_of_vertex]
    inside = source.distances[random.integers(SAMPLES), cells] < random.choice([0.15, 0.3, np.inf])
    size, rows = 0.01 * 40 ** random.random(), random.choice([1, len(vertex_map)])
    moved = target.cleaned.vertices[vertex_map] + random.normal(0, size, (rows, 3))
    nearest = KDTree(target.cleaned.vertices).query(moved)[1]
    return np.where(inside & (vertex_map >= 0), nearest, vertex_map)


def _judged(
    vertex_map: IntArray, ends: tuple[Prepared, Prepared], scorer: _Scorer
) -> list[Example]:
    try:
        mapping = on_samples(vertex_map, *ends).completed()
    except InputError:  # it matches nothing
        return []
    return [scorer(GIVEN, mapping, of_a_given_map(mapping), vertex_map)]

"""Matchers whose answers are known go through the benchmark."""

import numpy as np
import pytest

from shapecorr import ShapecorrError
from shapecorr.correspondence import of_vertex_map
from shapecorr.datasets.collection import open_collection
from shapecorr.evaluation.benchmark import Benchmark
from shapecorr.evaluation.metric import ErrorMetric
from shapecorr.evaluation.pairs import choose_pairs
from shapecorr.evaluation.trials import score_matcher
from shapecorr.progress import silent
from tests.shapes import creature, moved, write_ply


class ByRadius:
    """Refined, it is right on similar shapes. Raw, it trusts the vertex order."""

    def __init__(self, refuses=None):
        self.refuses = refuses

    def prepare(self, shape):
        if self.refuses and shape.name.endswith(self.refuses):
            raise ShapecorrError("too small")
        return np.linalg.norm(shape.vertices - shape.vertices.mean(axis=0), axis=1).argsort()

    def match(self, source, target, *, refine):
        return of_vertex_map(target[source.argsort()] if refine else np.arange(len(source)))


@pytest.fixture
def benchmark(tmp_path):
    for seed in range(3):
        write_ply(tmp_path / f"{seed}.ply", *moved(creature(resolution=4), seed))
    collection = open_collection(tmp_path, test=["*"])
    return Benchmark(collection, choose_pairs("with-self", collection.test, None), ErrorMetric())


def test_geometry_wins_and_vertex_order_gives_nothing_away(benchmark):
    refined, raw = score_matcher("radius", ByRadius(), (True, False), benchmark, 0, silent)
    assert [(pair.source, pair.target) for pair in refined.pairs] == benchmark.pairs
    assert (refined.summary()["exact"], refined.summary()["mean_error"]) == (100, 0)
    assert max(pair.exact for pair in raw.pairs) < 5


def test_a_refused_shape_fails_its_pairs_and_no_others(benchmark):
    (scores,) = score_matcher("radius", ByRadius("2.ply"), (True,), benchmark, 0, silent)
    assert [pair.failure for pair in scores.pairs].count("too small") == 5
    assert scores.summary()["mean_error"] == pytest.approx(100 * 5 / 9)

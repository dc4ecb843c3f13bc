from pathlib import Path

import numpy as np
import pytest

from shapecorr import Shape
from shapecorr.datasets.ground_truth import Annotated
from shapecorr.evaluation.scores import Scores, failed_pair, score_pair
from shapecorr.evaluation.scoring import match_errors
from tests.shapes import plane

PAIR = Path("a.ply"), Path("b.ply")


def test_errors_are_taken_where_both_shapes_have_ground_truth():
    square = Shape(*plane(5))
    source = Annotated(square, np.array([3, 8, 9, 10]), np.array([0, 1, 2, 7]))
    target = Annotated(square, np.array([20, 10, 0]), np.array([2, 1, 0]))
    vertex_map = np.full(25, 24)
    vertex_map[[3, 8, 9]] = 0, 12, -1
    assert match_errors(vertex_map, source, target) == pytest.approx([0, 50, 100])


def test_pairs_weigh_the_same_and_a_failed_one_counts():
    pairs = [
        score_pair(*PAIR, np.array([0, 1, 4.01, 30.99]), exact=True),
        score_pair(*PAIR, np.zeros(1000), exact=True),
        failed_pair(*PAIR, "no map", exact=True),
    ]
    summary = Scores("net", True, pairs).summary()
    assert (summary["pairs"], summary["failed"]) == (3, 1)
    assert summary["mean_error"] == pytest.approx((9 + 0 + 100) / 3)
    assert summary["exact"] == pytest.approx(125 / 3)
    within = {"1": 150, "2": 150, "4": 150, "5": 175, "10": 175, "25": 175}
    assert summary["within"] == pytest.approx({key: share / 3 for key, share in within.items()})

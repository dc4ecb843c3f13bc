"""Fit shapecorr/matching/calibration.py: python -m tools.results.calibrate DATA BODIES

Every start is run on every tuning pair, so that there are as many wrong maps as right ones.
"""

import argparse
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from shapecorr.arrays import FloatArray
from shapecorr.datasets.ground_truth import true_pairs
from shapecorr.evaluation.ruler import Ruler
from shapecorr.evaluation.scoring import NO_MATCH_ERROR, match_errors
from shapecorr.matching.answer import answer
from shapecorr.matching.flaws import Flaws, mean_flaws
from shapecorr.matching.verdict import Origin, map_evidence, sample_evidence
from shapecorr.workflows.match import Matcher
from tools.results import sets
from tools.results.outcomes import RIGHT, WRONG

NEAR = 5  # the error that a vertex's confidence speaks of
POINTS = 200  # scored on each map
RIDGE = 0.05
LEAST_WEIGHT = 0.3  # a flaw that adds nothing on these pairs may be the only sign on others


class Example(NamedTuple):
    error: float
    evidence: FloatArray  # (f,)
    point_errors: FloatArray  # (p,)
    point_evidence: FloatArray  # (p, g)


def examples(matcher: Matcher, pair: sets.Pair, related: bool) -> Iterator[Example]:
    source, target = (item.read() for item in pair)
    ours, theirs = matcher.prepare(source.shape), matcher.prepare(target.shape)
    known, ruler = true_pairs(source, target)[0], Ruler(target.shape)
    some = np.random.default_rng(0).permutation(len(known))[:POINTS]
    samples = ours.sampling.cell[ours.cleaned.point_of_vertex[known[some]]]
    for found in matcher.search(ours, theirs, None, True).candidates():
        errors = np.full(len(known), NO_MATCH_ERROR)
        if related:
            errors = match_errors(answer(found, None).vertex_map, source, target, ruler=ruler)
        origin = Origin(found.start, found.vouched)
        evidence = map_evidence(found.mapping, mean_flaws(found.mapping), origin)
        local = sample_evidence(found.mapping, 0)[samples]
        yield Example(errors.mean(), evidence, errors[some], local)


def logistic(evidence: FloatArray, wrong: FloatArray) -> FloatArray:
    """Weights for evidence whose last column is one."""
    center = np.append(evidence[:, :-1].mean(axis=0), 0)
    centered, ridge = evidence - center, RIDGE * (np.arange(len(center)) < len(center) - 1)

    def loss(weights: FloatArray) -> tuple[float, FloatArray]:
        odds = centered @ weights
        value = (np.logaddexp(0, odds) - wrong * odds).sum() + ridge @ weights**2
        return value, centered.T @ (expit(odds) - wrong) + 2 * ridge * weights

    bounds = [
        (LEAST_WEIGHT if index < len(Flaws._fields) else None, None) for index in range(len(center))
    ]
    weights = minimize(loss, np.zeros(len(center)), jac=True, bounds=bounds).x
    weights[-1] -= weights @ center
    return weights


def report(found: list[Example]) -> None:
    errors, evidence = (np.array([each[column] for each in found]) for column in (0, 1))
    # A map between the two limits counts as partly wrong.
    weights = logistic(evidence, expit(4 * np.log(errors / np.sqrt(RIGHT * WRONG))))
    doubts = evidence @ weights
    local = np.vstack([each.point_evidence for each in found])
    local[:, -2] = np.repeat(np.logaddexp(0, doubts), [len(each.point_errors) for each in found])
    far = np.concatenate([each.point_errors for each in found]) > NEAR
    local_weights = logistic(local, far)

    typical = np.median(evidence[errors < RIGHT], axis=0)
    constants = {"MAP_WEIGHTS": weights, "TYPICAL": typical, "SAMPLE_WEIGHTS": local_weights}
    for name, values in constants.items():
        print(f"{name} = np.array({(values.round(2) + 0).tolist()})")
    for name, chosen in (("wrong", errors > WRONG), ("right", errors < RIGHT)):
        print(f"# Flagged: {(doubts[chosen] >= 0).sum()} of {chosen.sum()} {name} maps.")
    fifths = (5 * expit(-local @ local_weights)).astype(np.int64).clip(max=4)
    shares = np.bincount(fifths, ~far, 5) / np.bincount(fifths, minlength=5).clip(1)
    print(f"# Points within {NEAR}, by fifth of confidence: {shares.round(2).tolist()}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.calibrate", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("bodies", type=Path, metavar="BODIES", help="from tools.bodies")
    arguments = parser.parse_args()
    matcher = Matcher(method="all")
    pairs = chain(
        ((pair, True) for pair in sets.tuning_pairs(arguments.data, arguments.bodies)),
        ((pair, False) for pair in sets.unrelated_pairs(arguments.data)),
    )
    report([each for pair, related in pairs for each in examples(matcher, pair, related)])


if __name__ == "__main__":
    main()

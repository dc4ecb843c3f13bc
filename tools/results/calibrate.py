"""Fit shapecorr/matching/verdict.json: python -m tools.results.calibrate DATA BODIES

Every start is run on every tuning pair, so that there are as many wrong maps as right ones.
"""

import argparse
import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict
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
from shapecorr.matching import Hints
from shapecorr.matching.flaws import Flaws
from shapecorr.matching.matcher import Matcher
from shapecorr.matching.result import as_correspondence
from shapecorr.matching.verdict import WEIGHTS_FILE, LogisticVerdict, map_evidence, sample_evidence
from shapecorr.models.people import PEOPLE_MODEL
from tools.results import sets
from tools.results.outcomes import RIGHT, WRONG

NEAR = 5  # the error that a vertex's confidence speaks of
POINTS = 200  # scored on each map
RIDGE = 0.05
LEAST_WEIGHT = 0.3  # a flaw that adds nothing on these pairs may be the only sign on others


class Example(NamedTuple):
    error: float
    evidence: dict[str, float]
    point_errors: FloatArray  # (p,)
    point_evidence: dict[str, FloatArray]  # each (p,)


def examples(matcher: Matcher, pair: sets.Pair, related: bool) -> Iterator[Example]:
    source, target = (item.read() for item in pair)
    ours, theirs = matcher.prepare(source.shape), matcher.prepare(target.shape)
    known, ruler = true_pairs(source, target)[0], Ruler(target.shape)
    some = np.random.default_rng(0).permutation(len(known))[:POINTS]
    samples = ours.sampling.cell[ours.cleaned.point_of_vertex[known[some]]]
    for found in matcher.candidates(ours, theirs, Hints()):
        errors = np.full(len(known), NO_MATCH_ERROR)
        if related:
            result = as_correspondence(found, matcher.verdict, None)
            errors = match_errors(result.vertex_map, source, target, ruler=ruler)
        evidence = {**found.proposal.evidence, **map_evidence(found.mapping)}
        local = {name: at[samples] for name, at in sample_evidence(found.mapping, 0).items()}
        yield Example(errors.mean(), evidence, errors[some], local)


def logistic(columns: dict[str, FloatArray], wrong: FloatArray) -> dict[str, float]:
    """A weight for each column of evidence. The one named "constant" is all ones."""
    names = sorted(columns, key=lambda name: name == "constant")
    evidence = np.column_stack([columns[name] for name in names]).astype(np.float64)
    center = np.append(evidence[:, :-1].mean(axis=0), 0)
    centered, ridge = evidence - center, RIDGE * (np.arange(len(center)) < len(center) - 1)

    def loss(weights: FloatArray) -> tuple[float, FloatArray]:
        odds = centered @ weights
        value = (np.logaddexp(0, odds) - wrong * odds).sum() + ridge @ weights**2
        return value, centered.T @ (expit(odds) - wrong) + 2 * ridge * weights

    bounds = [(LEAST_WEIGHT if name in Flaws._fields else None, None) for name in names]
    weights = minimize(loss, np.zeros(len(center)), jac=True, bounds=bounds).x
    weights[-1] -= weights @ center
    return dict(zip(names, (weights.round(2) + 0).tolist(), strict=True))


def fitted(found: list[Example]) -> LogisticVerdict:
    """It prints how well the weights do on these examples."""
    errors = np.array([each.error for each in found])
    names = dict.fromkeys(name for each in found for name in each.evidence)
    evidence = {name: np.array([each.evidence.get(name, 0) for each in found]) for name in names}
    # A map between the two limits counts as partly wrong.
    weights = logistic(evidence, expit(4 * np.log(errors / np.sqrt(RIGHT * WRONG))))
    risks = np.sum([weights[name] * evidence[name] for name in names], axis=0)
    local = {
        name: np.concatenate([each.point_evidence[name] for each in found])
        for name in found[0].point_evidence
    }
    local["map_risk"] = np.repeat(np.logaddexp(0, risks), [len(e.point_errors) for e in found])
    far = np.concatenate([each.point_errors for each in found]) > NEAR
    local_weights = logistic(local, far)

    for name, chosen in (("wrong", errors > WRONG), ("right", errors < RIGHT)):
        print(f"Flagged: {(risks[chosen] >= 0).sum()} of {chosen.sum()} {name} maps.")
    confidence = expit(-sum(local_weights[name] * local[name] for name in local))
    fifths = (5 * confidence).astype(np.int64).clip(max=4)
    shares = np.bincount(fifths, ~far, 5) / np.bincount(fifths, minlength=5).clip(1)
    print(f"Points within {NEAR}, by fifth of confidence: {shares.round(2).tolist()}")

    typical = {f: round(float(np.median(evidence[f][errors < RIGHT])), 2) for f in Flaws._fields}
    files = sorted(PEOPLE_MODEL.parent.glob("*.safetensors"))
    models = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}
    return LogisticVerdict(models, weights, local_weights, typical)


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
    verdict = fitted([each for pair, related in pairs for each in examples(matcher, pair, related)])
    WEIGHTS_FILE.write_text(json.dumps(asdict(verdict), indent=2) + "\n")
    print(f"Wrote {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()

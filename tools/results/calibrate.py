"""Fit shapecorr/matching/verdict.json: python -m tools.results.calibrate FAMILIES

Every start is run on every tuning pair, so that there are as many wrong maps as right ones.
With --start, one start gets weights of its own, for the maps whose evidence has its name, and the
rest is kept. That is enough after adding a start or retraining its network.
"""

import argparse
import hashlib
import json
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from shapecorr.arrays import FloatArray
from shapecorr.errors import ShapecorrWarning
from shapecorr.evaluation.ruler import Ruler
from shapecorr.geometry.threads import one_blas_thread
from shapecorr.matching import Hints
from shapecorr.matching.flaws import Flaws
from shapecorr.matching.matcher import Matcher
from shapecorr.matching.result import as_correspondence
from shapecorr.matching.verdict import WEIGHTS_FILE, LogisticVerdict, map_evidence, sample_evidence
from shapecorr.models.people import PEOPLE_MODEL
from tools.results import generated, sets
from tools.results.outcomes import RIGHT, WRONG
from tools.results.trials import Trial, in_processes, mean_error

NEAR = 5  # the error that a vertex's confidence speaks of
RELATED, UNRELATED = 108, 12  # generated pairs
POINTS = 200  # scored on each map
RIDGE = 0.3
LEAST_WEIGHT = 0.3  # a flaw that adds nothing on these pairs may be the only sign on others
BOUNDS = dict.fromkeys(
    (*Flaws._fields, "distrust", "close_distrust", "drift"), (LEAST_WEIGHT, None)
)
BOUNDS["own_units"] = (None, -LEAST_WEIGHT)


class Example(NamedTuple):
    mirrored: bool
    error: float
    evidence: dict[str, float]
    point_errors: FloatArray  # (p,)
    point_evidence: dict[str, FloatArray]  # each (p,)


def examples(method: str, trial: Trial) -> list[Example]:
    case, matcher, found = trial(), Matcher(method=method), []
    with warnings.catch_warnings(action="ignore", category=ShapecorrWarning):
        ours, theirs = matcher.prepare(case.source), matcher.prepare(case.target)
    # What is set aside on the way in says nothing about any map.
    some = np.random.default_rng(0).permutation(len(case.known))
    some = some[ours.cleaned.point_of_vertex[case.known[some]] >= 0][:POINTS]
    case, ruler = case._replace(known=case.known[some], true=case.true[some]), Ruler(case.target)
    samples = ours.sampling.cell[ours.cleaned.point_of_vertex[case.known]]
    with one_blas_thread():
        candidates = matcher.candidates(ours, theirs, Hints())
    for each in candidates:
        errors = case.errors(as_correspondence(each, matcher.verdict, None).vertex_map, ruler)
        scored = np.isfinite(errors)
        local = {name: at[samples[scored]] for name, at in sample_evidence(each.mapping, 0).items()}
        evidence = {**each.proposal.evidence, **map_evidence(each.mapping)}
        mirrored = each.mapping.target.mirrored
        found.append(
            Example(
                mirrored,
                mean_error(errors),
                evidence,
                errors[scored],
                local,
            )
        )
    return found


def logistic(
    columns: dict[str, FloatArray], wrong: FloatArray, rivals: Sequence[tuple[int, int]] = ()
) -> dict[str, float]:
    """A weight for each column of evidence. The one named "constant" is all ones.

    Of each two rows in `rivals`, the first should get the higher odds.
    """
    names = sorted(columns, key=lambda name: name == "constant")
    evidence = np.column_stack([columns[name] for name in names]).astype(np.float64)
    center = np.append(evidence[:, :-1].mean(axis=0), 0)
    rows = np.vstack([evidence - center, *(evidence[a] - evidence[b] for a, b in rivals)])
    wrong = np.append(wrong, np.ones(len(rivals)))
    ridge = RIDGE * (np.arange(len(center)) < len(center) - 1)

    def loss(weights: FloatArray) -> tuple[float, FloatArray]:
        odds = rows @ weights
        value = (np.logaddexp(0, odds) - wrong * odds).sum() + ridge @ weights**2
        return value, rows.T @ (expit(odds) - wrong) + 2 * ridge * weights

    bounds = [BOUNDS.get(name, (None, None)) for name in names]
    weights = minimize(loss, np.zeros(len(center)), jac=True, bounds=bounds).x
    weights[-1] -= weights @ center
    return dict(zip(names, (weights.round(2) + 0).tolist(), strict=True))


def softly_wrong(errors: FloatArray) -> FloatArray:
    """A map between the two limits counts as partly wrong."""
    return expit(4 * np.log(errors / np.sqrt(RIGHT * WRONG)))


def checksums() -> dict[str, str]:
    files = sorted(PEOPLE_MODEL.parent.glob("*.safetensors"))
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def own_weights(by_pair: list[list[Example]], start: str) -> dict[str, float]:
    """For the maps of one start, which must also be told from its rivals on the same pair."""
    found = [each for rivals in by_pair for each in rivals]
    pair = np.repeat(np.arange(len(by_pair)), [len(rivals) for rivals in by_pair])
    errors = np.array([each.error for each in found])
    worse = (pair[:, None] == pair) & (errors[:, None] > 2 * errors + 1) & (errors < WRONG)
    names = [name for name in found[0].evidence if name != start]
    evidence = {name: np.array([each.evidence[name] for each in found]) for name in names}
    return logistic(evidence, softly_wrong(errors), np.argwhere(worse))


def fitted(found: list[Example]) -> LogisticVerdict:
    """It prints how well the weights do on these examples."""
    errors = np.array([each.error for each in found])
    names = dict.fromkeys(name for each in found for name in each.evidence)
    evidence = {name: np.array([each.evidence.get(name, 0) for each in found]) for name in names}
    weights = logistic(evidence, softly_wrong(errors))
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
    return LogisticVerdict(checksums(), weights, local_weights, typical)


def tuning_trials(families: Path, data: Path | None) -> list[Trial]:
    trials = generated.generated_pairs(families, RELATED) + generated.unrelated_pairs(
        families, UNRELATED
    )
    if data:
        trials += sets.trials(sets.tuning_pairs(data))
        trials += sets.trials(sets.unrelated_pairs(data), related=False)
    return trials


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.calibrate", description=__doc__)
    parser.add_argument("--data", type=Path, help="public sets, whose training splits are added")
    parser.add_argument("families", type=Path, metavar="FAMILIES", help="from tools.families")
    parser.add_argument("--start", help="the name of one start")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    trials = tuning_trials(arguments.families, arguments.data)
    start, verdict = arguments.start, LogisticVerdict.load()
    by_pair = list(in_processes(partial(examples, start or "all"), trials, arguments.workers))
    if start:
        own = verdict.own_weights | {start: own_weights(by_pair, start)}
    else:
        own, every = verdict.own_weights, chain(*by_pair)
        verdict = fitted([e for e in every if not (e.mirrored or own.keys() & e.evidence)])
    verdict = replace(verdict, models=checksums(), own_weights=own)
    WEIGHTS_FILE.write_text(json.dumps(asdict(verdict), indent=2) + "\n")
    print(f"Wrote {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()

"""Fit shapecorr/matching/quality/verdict.json: python -m tools.results.calibrate FAMILIES

The default pipeline runs on generated pairs, and no start is forced: the verdict learns from the
failures that come naturally. FAMILIES is from `tools.families`, with a seed that no network was
trained on. Which starts run depends on the verdict, so after a large change fit it twice.

The outcome of each pair is kept in FAMILIES/contests, by the networks' checksums. So a run resumes,
and one that changes only the regression takes seconds. Delete that folder if the matcher changes.
"""

import argparse
import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.special import expit

from shapecorr.arrays import FloatArray
from shapecorr.matching.quality.evidence import HERE
from shapecorr.matching.quality.flaws import Flaws
from shapecorr.matching.quality.verdict import (
    COMPLAINTS,
    UNLIKE,
    WEIGHTS_FILE,
    LogisticVerdict,
    cost_of,
    is_unlike,
    location_evidence,
    risk_evidence,
    risk_of,
    weighed,
)
from shapecorr.matching.stages import ANY, Evidence
from shapecorr.models.pair.shipped import PAIR_MODEL
from shapecorr.models.people import PEOPLE_MODEL
from tools.results.examples import Contest, Example, stored_contest
from tools.results.generated import generated_pairs
from tools.results.outcomes import RIGHT, WRONG
from tools.results.regression import Design, by_kind, logistic, lognormal_spread, squares
from tools.results.trials import in_processes

# What any map is judged by, and then what each start adds. All of these count against a map.
OF_A_MAP = (
    *Flaws._fields,
    "worst_distortion",
    "fine_mismatch",
    "coarse_mismatch",
    "relief_mismatch",
    "smallness",
    "bending",
    "drift",
)
OF_A_START = "misfit", "network_risk", "close_up_risk", "ensemble_spread"
OF_THE_CONTEST = "winner", "confirmed", "rivalry"
OF_THE_UNLIKE = "network_risk", "close_up_risk", "round_trip", "constant"
EITHER_WAY = "constant", "partial", "two_parts", "boundary", "own_units", "confirmed"
LOCAL = (
    *Flaws._fields,
    "relief_mismatch",
    "flatness",
    "boundary",
    "bending",
    "drift",
    "network_risk",
    "ensemble_spread",
    "disagreement",
)
SHARPNESS = 4  # of the label, from right to wrong; a soft one also ranks the good maps
CAUTION = 0.2  # in log odds: a wrong map that passes costs more than a right one that is flagged
RIDGE = 10.0  # the flaws say much the same, and a few hundred pairs cannot tell them apart
FINEST, COARSEST = 0.003, 0.3  # errors beyond these say no more
FINEST_GIVEN = 0.01  # the samples cannot tell a true map from one that is off by less
POINTS = 60  # of each map


def fitted(contests: Sequence[Contest]) -> LogisticVerdict:
    searched = [each for each in contests if each.finished.evidence["kind"] != "copy"]
    risk = _risk_weights(searched)
    finished = [each.finished for each in searched]
    location, spread = _error_weights([*finished, *map(_anonymous, finished)], risk)

    # Other programs err in other ways, so their maps have a fit of their own.
    given = [each for one in contests for each in one.judged]
    design = _design([each.evidence for each in given], [*OF_A_MAP, *EITHER_WAY[:4]])
    risk |= by_kind(design, logistic(_wrongness(given)))
    theirs = _error_weights(given, risk, FINEST_GIVEN)

    right = [each.evidence for each in finished if each.error < RIGHT]
    typical = {f: round(float(np.median([each[f] for each in right])), 2) for f in COMPLAINTS}
    return LogisticVerdict(checksums(), risk, location | theirs[0], spread | theirs[1], typical)


def _risk_weights(contests: Sequence[Contest]) -> dict[str, dict[str, float]]:
    """First for every candidate, then for the best of each pair, and last from its rivals."""
    risk = _for_candidates(contests)
    risk = _for_winners(risk, [_winner(each.candidates, risk) for each in contests])
    winners = [_winner(each.candidates, risk) for each in contests]
    added, unlike = _added_to(risk, winners, OF_THE_CONTEST), _for_the_unlike(winners)
    risk = _adjusted(risk, 1, CAUTION) | {"copy": {"constant": -9.0}}
    return {kind: own | added for kind, own in risk.items()} | _adjusted(unlike, 1, CAUTION)


def _for_the_unlike(winners: Sequence[Example]) -> dict[str, dict[str, float]]:
    some = [each for each in winners if is_unlike(each.evidence)]
    design = _design([{**each.evidence, "kind": UNLIKE} for each in some], OF_THE_UNLIKE)
    return by_kind(design, logistic(np.array([each.error > WRONG for each in some], float)))


def _for_candidates(contests: Sequence[Contest]) -> dict[str, dict[str, float]]:
    """A map must also be told from its rivals on the same pair."""
    found, rivals = [], []
    for one in contests:
        # The mirror image of a symmetric shape has no flaw to show for being wrong.
        has_plain = any(not each.mirrored and each.error < WRONG for each in one.candidates)
        own = [each for each in one.candidates if not (each.mirrored and has_plain)]
        errors = np.array([each.error for each in own])
        worse = (errors[:, None] > 1.3 * errors + 0.3) & (errors < WRONG)
        rivals += (len(found) + np.argwhere(worse)).tolist()
        found += own
    found += [_anonymous(each) for each in found]
    design = _design([each.evidence for each in found], [*OF_A_MAP, *OF_A_START, *EITHER_WAY[:5]])
    return by_kind(design, logistic(_wrongness(found), rivals), ridge=RIDGE)


def _winner(candidates: Sequence[Example], risk: dict) -> Example:
    costs = np.array(
        [cost_of(weighed(risk, e.evidence), e.evidence, e.mirrored) for e in candidates]
    )
    best = candidates[costs.argmin()]
    return best._replace(evidence={**best.evidence, **best.gaps.disagreement(costs - costs.min())})


def _for_winners(risk: dict, winners: Sequence[Example]) -> dict:
    """With the gain and shift that make the odds hold for a search's best map, which may end it."""
    added = _added_to(risk, winners, ["gain", "constant"])
    return _adjusted(risk, 1 + added["gain"], added["constant"])


def _added_to(risk: dict, winners: Sequence[Example], names: Sequence[str]) -> dict[str, float]:
    odds = np.array([weighed(risk, each.evidence) for each in winners])
    rows = [{**e.evidence, "kind": ANY, "gain": x} for e, x in zip(winners, odds, strict=True)]
    loss = logistic(_wrongness(winners), offsets=odds)
    return by_kind(_design(rows, names, "gain", "winner"), loss, centered=False)[ANY]


def _adjusted(risk: dict, gain: float, shift: float) -> dict:
    return {
        kind: {name: round(gain * w + shift * (name == "constant"), 3) for name, w in own.items()}
        for kind, own in risk.items()
    }


def _error_weights(
    maps: Sequence[Example], risk: dict, finest: float = FINEST
) -> tuple[dict, dict]:
    rows, errors = [], []
    for each in maps:
        evidence = {**each.evidence, **risk_evidence(risk_of(risk, each.evidence))}
        for point in np.flatnonzero(np.isfinite(each.point_errors))[:POINTS]:
            rows.append({k: v[point] if np.ndim(v) else v for k, v in evidence.items()})
            errors.append(each.point_errors[point])
    logs = np.log(np.clip(errors, finest, COARSEST))
    names = [*(name + HERE for name in LOCAL), "risk", "doubt", "flatness", "smallness", "constant"]
    location = by_kind(_design(rows, names, "smallness"), squares(logs, 1 / POINTS))
    expected = np.array([weighed(location, each) for each in rows])
    rows = [each | location_evidence(value) for each, value in zip(rows, expected, strict=True)]
    design = _design(rows, ["location", "far", "doubt", "constant"], "location", "far", "doubt")
    spread = by_kind(design, lognormal_spread(logs - expected, 1 / POINTS))
    exact = {"constant": round(float(np.log(FINEST / 10)), 2)}
    return location | {"copy": exact}, spread


def _design(rows: Sequence[Evidence], names: Sequence[str], *either_way: str) -> Design:
    kinds = np.array([each.get("kind", ANY) for each in rows])
    columns = {name: np.array([each.get(name, np.nan) for each in rows], float) for name in names}
    columns = {name: each for name, each in columns.items() if np.isfinite(each).any()}
    return Design(columns, kinds, (*EITHER_WAY, *either_way))


def _anonymous(example: Example) -> Example:
    """As if a start of the user's had made it."""
    unknown = ("kind", *OF_A_START, "own_units")
    kept = {k: v for k, v in example.evidence.items() if k.removesuffix(HERE) not in unknown}
    return example._replace(evidence=kept)


def _wrongness(examples: Sequence[Example]) -> FloatArray:
    errors = np.array([each.error for each in examples]) + 0.1
    return expit(SHARPNESS * np.log(errors / np.sqrt(RIGHT * WRONG)))


def checksums() -> dict[str, str]:
    files = PAIR_MODEL, PEOPLE_MODEL
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def write(verdict: LogisticVerdict) -> None:
    WEIGHTS_FILE.write_text(json.dumps(asdict(verdict), indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.calibrate", description=__doc__)
    parser.add_argument("families", type=Path, metavar="FAMILIES")
    parser.add_argument("--pairs", type=int, default=650)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    trials = generated_pairs(arguments.families, arguments.pairs)
    folder = arguments.families / "contests" / "-".join(each[:8] for each in checksums().values())
    folder.mkdir(parents=True, exist_ok=True)
    jobs = [(trial, folder / f"{number:04}.pickle") for number, trial in enumerate(trials)]
    write(fitted(list(in_processes(stored_contest, jobs, arguments.workers))))
    print(f"Wrote {WEIGHTS_FILE}")


if __name__ == "__main__":
    main()

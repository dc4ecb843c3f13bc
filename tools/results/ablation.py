"""Remove one stage of the matcher at a time: python -m tools.results.ablation DATA OPEN

A stage is a row of the plan, or a stage of a refiner. Each runs once for a pair, and a pair is
matched again only without the stages that took part. Maps are scored before the detail stages.
"""

import argparse
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shapecorr import Matcher, ShapecorrWarning
from shapecorr.evaluation.geodesic_error import GeodesicError
from shapecorr.matching import Hints, Proposal, Search, Step
from shapecorr.matching.fit import presets
from shapecorr.matching.fit.loop import Fitting
from shapecorr.matching.result import carried
from shapecorr.matching.search import run
from tools.results.trials import Trial, in_processes, mean_error
from tools.results.tuning_sets import tuning_sets

NAMES = {id(value): name for name, value in vars(presets).items()}
MUCH = 1.25  # as a ratio of two errors
POINTS = 400  # scored on each map


class Effect(NamedTuple):
    """Of one stage on one pair."""

    error: float
    without: float
    seconds: float


class Shared:
    """Calls a function once for the same objects, and counts its time under a name."""

    def __init__(self) -> None:
        self.results: dict[tuple, tuple] = {}
        self.seconds: dict[str, float] = defaultdict(float)

    def __call__(self, name: str, function: Callable) -> Callable:
        def shared(*arguments: Any) -> Any:
            if (key := (name, *map(id, arguments))) not in self.results:
                began = time.process_time()
                self.results[key] = function(*arguments), arguments  # which keep their ids
                self.seconds[name] += time.process_time() - began
            return self.results[key][0]

        return shared


def plan_without(removed: str, plan: list[Step], shared: Shared) -> Iterator[Step]:
    for number, step in enumerate(plan, 1):
        row = f"row {number}, {step.name}"

        def propose(*pair: Any, step: Step = step, row: str = row) -> list[Proposal]:
            return [replace(p, review=shared(row, p.review)) for p in step.propose(*pair)]

        if row != removed:
            fit = step.fit and _fitting_without(removed, step.fit, shared)
            yield replace(step, propose=shared(row, propose), fit=fit)


def _fitting_without(removed: str, fitting: Fitting, shared: Shared) -> Fitting:
    def kept(kind: str) -> list[Callable]:
        stages = getattr(fitting, kind)
        named = {f"{NAMES[id(fitting)]}, {kind}: {NAMES[id(each)]}": each for each in stages}
        left = [shared(name, each) for name, each in named.items() if name != removed]
        return left or [lambda mapping, *_: mapping] * len(stages)

    return Fitting(kept("whole"), kept("partial"))


def effects(trial: Trial) -> dict[str, Effect]:
    case, matcher, shared = trial(), Matcher(), Shared()
    some = np.random.default_rng(0).permutation(len(case.known))[:POINTS]
    case = case._replace(known=case.known[some], true=case.true[some])
    with warnings.catch_warnings(action="ignore", category=ShapecorrWarning):
        search = Search(matcher.prepare(case.source), matcher.prepare(case.target), Hints())
    metric = GeodesicError(case.target)

    def error(removed: str) -> float:
        found = run([*plan_without(removed, matcher.starts, shared)], search, matcher.verdict)
        best = min(found, key=lambda each: each.assessment.cost).mapping
        return mean_error(case.errors(carried(best, None).vertex_map, metric))

    whole, seconds = error(""), dict(shared.seconds)
    return {name: Effect(whole, error(name), spent) for name, spent in seconds.items()}


def row(stage: str, by_set: dict[str, list[Effect]]) -> str:
    errors, without, seconds = np.concatenate([*by_set.values()]).T
    losses = {name: np.mean([e.without - e.error for e in each]) for name, each in by_set.items()}
    worst = max(losses, key=losses.__getitem__)
    means = (f"{each.mean():.2f}" for each in (seconds, errors, without))
    counts = (without > MUCH * errors + 0.1).sum(), (errors > MUCH * without + 0.1).sum()
    cells = stage, len(errors), *means, *counts, f"{worst}, {losses[worst]:+.2f}"
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.results.ablation", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("characters", type=Path, metavar="OPEN")
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns that name sets")
    parser.add_argument("--pairs", type=int, default=6, help="of each set, at most")
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_args()
    chosen = [
        (name, trial)
        for name, trials in tuning_sets(given.data, given.characters)
        for trial in trials[: given.pairs * any(fnmatch(name, each) for each in given.only)]
    ]
    table: dict[str, dict[str, list[Effect]]] = defaultdict(lambda: defaultdict(list))
    results = in_processes(effects, [trial for _, trial in chosen], given.workers)
    for (name, _), found in zip(chosen, results, strict=True):
        for stage, effect in found.items():
            table[stage][name].append(effect)
    columns = "Pairs | Seconds | Error | Without it | Much worse | Much better"
    print(f"| Stage | {columns} | Set that loses most |\n|---{'|--:' * 6}|---|")
    print(*(row(*each) for each in sorted(table.items())), sep="\n")


if __name__ == "__main__":
    main()

"""The rows of the tables. Workers must import them, which they cannot do from `__main__`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import shapecorr
from shapecorr.datasets.ground_truth import Annotated
from tools.results import objects, sets, specimens
from tools.results.defects import DEFECTS, cut, holes, one_side
from tools.results.hard_sets import hard_sets
from tools.results.trials import Case, Trial


def rows(data: Path) -> Iterator[tuple[str, list[Trial]]]:
    whole = dict(sets.whole_test_sets(data))
    people, animals = whole["faust_r 080-099"], whole["smal_r test"]
    for name, pairs in whole.items():
        yield f"whole: {name}", sets.trials(pairs)
    for name, trials in hard_sets(data, scaled=False):
        yield f"hard: {name}", trials
    for name, defect in {"cut": cut, "holed": holes, "seen from one side": one_side}.items():
        yield f"hard: smal_r test, {name}", sets.trials(sets.damaged(animals[:20], defect))
    registrations = sets.forty(sets.registered(data / "faust", "tr_reg_0[89]?.ply"))
    yield "hard: FAUST, cut", sets.trials(sets.damaged(registrations, cut))
    for name, trials in specimens.trials(data):
        yield name, trials
    for name, trials in objects.classes(data):
        yield f"objects: {name}", trials
    yield "unrelated: a person and a femur", _people_against_femurs(data)
    for name, trials in hard_sets(data, scaled=True):
        yield f"unknown scale: {name}", trials
    hard = dict(hard_sets(data, scaled=True))
    for name, trials in {
        "partial_smal": hard["partial_smal"],
        "topkids": hard["topkids"],
        "smal_r test": sets.trials(animals[:20]),
        "molars": next(specimens.trials(data))[1][::2],
    }.items():
        yield f"cut to a scrap: {name}", [partial(_scrap, *each) for each in enumerate(trials)]
    for name, defect in DEFECTS.items():
        yield f"damaged people: {name}", sets.trials(sets.damaged(people[:5], defect))
        yield f"damaged animals: {name}", sets.trials(sets.damaged(animals[:3], defect))


def _scrap(seed: int, trial: Trial) -> Case:
    """Only so that the verdict meets enough failures: a fifth or so of the source, at any scale."""
    case, random = trial(), np.random.default_rng(seed)
    while True:
        left = cut(Annotated(case.source, case.known, case.true), random, kept=(0.12, 0.3))
        if len(left.vertices) >= 3:
            return case._replace(source=left.shape, known=left.vertices, true=left.template_points)


def _people_against_femurs(data: Path) -> list[Trial]:
    people, femurs = (
        sorted(data.glob("faust_r/off/*08[0-3].off")),
        sorted(data.glob("femurs/*.ply")),
    )
    pairs = zip(people, femurs[4:], strict=False)
    return [partial(_unrelated, *pair[::way]) for pair in pairs for way in (1, -1)]


def _unrelated(source: Path, target: Path) -> Case:
    return Case(shapecorr.load(source), shapecorr.load(target), *np.empty((2, 0), np.int64))

"""Pairs from the families of `tools.families` that the pair network was not trained on."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr.datasets.ground_truth import annotate, labelled
from shapecorr.datasets.individuals import Individual
from shapecorr.datasets.observations import CUTS_ALONE, OTHER_LOSSES, part_of
from shapecorr.shape import Shape
from tools.results.trials import Case, Trial
from tools.train_pair import draw_family

# What the source and the target have lost.
KINDS = (
    (None, None),
    (OTHER_LOSSES, None),
    (CUTS_ALONE, CUTS_ALONE),
    (CUTS_ALONE, None),
    (OTHER_LOSSES, None),
    (CUTS_ALONE, CUTS_ALONE),
)
SAME_POINT = 0.015  # on the template
LEAST_OVERLAP = 0.15


def generated_pairs(families: Path, count: int) -> list[Trial]:
    return [partial(_generated, families, number) for number in range(count)]


def unrelated_pairs(families: Path, count: int) -> list[Trial]:
    return [partial(_unrelated, families, number) for number in range(count)]


def _unrelated(families: Path, number: int) -> Case:
    random = np.random.default_rng([1, number])
    ours = theirs = draw_family(families, True, random)
    while theirs.kind == ours.kind:
        theirs = draw_family(families, True, random)
    source = part_of(ours.members[0], CUTS_ALONE, random) if number % 2 else ours.members[0]
    ends = [Shape(*end[:2]) for end in (source, theirs.members[0])][:: random.choice([-1, 1])]
    return Case(*ends, np.empty(0, np.int64), np.empty(0, np.int64))


def _generated(families: Path, number: int) -> Case:
    random, losses = np.random.default_rng(number), KINDS[number % len(KINDS)]
    members = draw_family(families, True, random).members
    while True:
        source, target = (
            part_of(members[index], chances, random) if chances else members[index]
            for index, chances in zip(random.permutation(len(members)), losses, strict=False)
        )
        gaps, twins = KDTree(_places(target, 9)).query(_places(source, -9))
        if (gaps < SAME_POINT).mean() > LEAST_OVERLAP:
            break
    ours = labelled(Shape(*source[:2]), np.where(gaps < SAME_POINT, twins, -1))
    whole_area = 1 / target.area if losses[1] else None
    return Case.of(ours, annotate(Shape(*target[:2]), None), random.random() < 0.4, whole_area)


def _places(member: Individual, nowhere: float) -> np.ndarray:
    return np.nan_to_num(member.template * [1, 1, 1, 0.005, 0.005, 0.005], nan=nowhere)

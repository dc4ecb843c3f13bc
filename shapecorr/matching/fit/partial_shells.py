"""Smooth Shells (Eisenberger et al. 2020) for a part: one way, with no claim to cover the whole."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapecorr.matching.fit.annealed_arap import shared_out
from shapecorr.matching.fit.smooth_shells import Schedule, Shell
from shapecorr.matching.pins import Pins, pin_coordinates
from shapecorr.matching.sample_map import SampleMap

TRIAL = Schedule(128, 6, (8, 40), (0.05, 0.03))
FINAL = Schedule(512, 12, (12, 80), (0.04, 0.02))
FINALISTS = 3
BOUNDARY_WIDTH = 0.04
REACH = 0.1  # how far off the part a point of the whole still pulls on it


class Laid(NamedTuple):
    mapping: SampleMap
    misfit: float  # in position, normal and curvature: it tells a right limb from a wrong one


def best_partial_shells(roughs: Sequence[SampleMap], pins: Pins | None) -> SampleMap:
    """Of maps whose source is a part of their target, the one that fits best once refined."""
    for schedule, kept in ((TRIAL, FINALISTS), (FINAL, 1)):
        laid = [partial_shells(rough, schedule, pins) for rough in roughs]
        roughs = [each.mapping for each in sorted(laid, key=lambda each: each.misfit)[:kept]]
    return roughs[0]


def partial_shells(rough: SampleMap, schedule: Schedule, pins: Pins | None) -> Laid:
    count, scale = schedule.samples, rough.scale
    part, whole = Shell(rough.source, count, scale), Shell(rough.target, min(4 * count, 1024))
    marks = pin_coordinates(rough.source, rough.target, pins, scale)
    y = np.hstack([whole.at_rest, whole.curvatures, marks[1]], dtype=np.float32)
    offered, room = y[: len(whole.masses)], whole.masses / scale**2
    inside = scale * rough.source.boundary_distances[:count] > BOUNDARY_WIDTH

    mapped = rough.source.distances[:count, : len(rough.forward)].argmin(axis=1)
    goals, weights = y[rough.forward[mapped], :3], part.masses
    for size, blur in schedule.levels():
        deformed = part.deformed(size, goals, weights)
        x = np.hstack([deformed, part.curvatures, marks[0]], dtype=np.float32)
        costs = (x[:count] ** 2).sum(axis=1)[:, None] + (offered**2).sum(axis=1)
        costs -= 2 * x[:count] @ offered.T

        plan = shared_out(costs, part.masses, room, blur)
        plan *= np.minimum(1, room / plan.sum(axis=0))
        plan *= (part.masses / plan.sum(axis=1))[:, None]
        # What is nearest to the part's boundary lies beyond it; all else must be covered.
        pulls = room * inside[costs.argmin(axis=0)] * np.exp(-0.5 * costs.min(axis=0) / REACH**2)
        plan += shared_out(costs.T, pulls, part.masses, blur).T
        weights = plan.sum(axis=1)
        goals = plan @ offered[:, :3] / weights[:, None]

    mapping = replace(rough.rematched(x[: 4 * count], y), moved=None).rescaled()
    return Laid(mapping, float(part.masses @ costs.min(axis=1).clip(0)) ** 0.5)

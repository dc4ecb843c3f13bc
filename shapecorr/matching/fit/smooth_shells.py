"""Smooth Shells (after Eisenberger, Lähner and Cremers 2020): deform in a growing eigenbasis.

Starting with few eigenfunctions, it pulls a very rough map into place. Between steps the map is a
soft transport plan: unlike nearest neighbours, that can slide by less than a sample's spacing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.threads import in_threads
from shapecorr.matching.pins import Pins, pin_coordinates
from shapecorr.matching.prepared import BASIS_SIZE, Prepared
from shapecorr.matching.quality.scores import pin_misses, stretch
from shapecorr.matching.sample_map import SampleMap

RIDGE = 3e-5  # times each eigenvalue
NORMAL_WEIGHT, SPECTRAL_WEIGHT, CURVATURE_WEIGHT = 0.1, 0.2, 0.3


class Schedule(NamedTuple):
    samples: int  # the leading ones take part
    steps: int
    sizes: tuple[int, int]  # of the basis, at the first step and the last
    blurs: tuple[float, float]  # of the plan

    def levels(self) -> Iterator[tuple[int, float]]:
        sizes, blurs = np.geomspace(*self.sizes, self.steps), np.geomspace(*self.blurs, self.steps)
        return zip(map(round, sizes), map(float, blurs), strict=True)


TRIAL = Schedule(512, 6, (12, 50), (0.05, 0.03))
FINAL = Schedule(1024, 16, (12, BASIS_SIZE), (0.04, 0.02))
POSED = FINAL._replace(sizes=(24, BASIS_SIZE))  # twelve functions would forget a curled tail


def best_smooth_shells(roughs: Sequence[SampleMap], pins: Pins | None) -> SampleMap:
    """Of maps between whole shapes, the least stretched after a short trial, refined."""
    trials = [smooth_shells(rough, TRIAL, pins) for rough in roughs]
    return smooth_shells(min(trials, key=lambda t: stretch(t) + pin_misses(t, pins)), FINAL, pins)


def smooth_shells(rough: SampleMap, schedule: Schedule, pins: Pins | None) -> SampleMap:
    count, rough = schedule.samples, rough.completed()
    a, b = in_threads(lambda shape: Shell(shape, count), (rough.source, rough.target))
    forward, backward = b.signature[rough.forward[:count]], a.signature[rough.backward[:count]]
    marks = pin_coordinates(rough.source, rough.target, pins, 1.0)
    for (size, blur), (following, _) in pairwise([*schedule.levels(), (0, 0.0)]):
        spectral = slice(3, 3 + size)
        phi, psi = a.signature[:, spectral], b.signature[:, spectral]
        overlap = (phi[:count].T * a.masses) @ forward[:, spectral]
        overlap += (backward[:, spectral].T * b.masses) @ psi[:count]
        left, _, right = np.linalg.svd(overlap)
        weight = SPECTRAL_WEIGHT / size**0.5
        embedding = weight * phi @ (left @ right), weight * psi
        ours = (
            a.deformed(size, forward[:, :3], a.masses),
            a.at_rest,
            embedding[0],
            a.curvatures,
            marks[0],
        )
        theirs = (
            b.at_rest,
            b.deformed(size, backward[:, :3], b.masses),
            embedding[1],
            b.curvatures,
            marks[1],
        )
        x, y = np.hstack(ours, dtype=np.float32), np.hstack(theirs, dtype=np.float32)

        if following:  # the next step's size; after the last, no plan is needed
            plan = transport_plan(x[:count], y[:count], a.masses, b.masses, blur)
            forward = _means(plan, b.signature[:count, : 3 + following])
            backward = _means(plan.T, a.signature[:count, : 3 + following])
    return replace(rough.rematched(x, y), moved=None, embedding=embedding)


def _means(plan: FloatArray, values: FloatArray) -> FloatArray:
    sums = plan @ np.column_stack([values, np.ones(len(values), np.float32)])
    return sums[:, :-1] / sums[:, -1:]


def transport_plan(
    x: FloatArray, y: FloatArray, x_masses: FloatArray, y_masses: FloatArray, blur: float
) -> FloatArray:
    """(n, m), one round of Sinkhorn's iteration. More would force the areas to agree."""
    rows = np.column_stack([x, np.ones(len(x), x.dtype)]) * np.float32(blur**-2)
    plan = rows @ np.column_stack([y, -0.5 * np.vecdot(y, y)]).T
    plan -= plan.max(axis=1, keepdims=True)
    plan -= plan.max(axis=0)
    np.exp(plan.clip(-40, out=plan), out=plan)  # subnormal numbers are slow
    plan *= (x_masses / (plan @ y_masses))[:, None]
    plan *= y_masses / (np.ones_like(x_masses) @ plan)
    return plan


class Shell:
    """A shape whose leading `count` samples are matched, at `scale` times its size."""

    def __init__(self, shape: Prepared, count: int, scale: float = 1.0) -> None:
        self.shape, self.masses = shape, shape.areas_among(count)
        self.signature = np.hstack([shape.points, shape.basis.functions], dtype=np.float32)
        self.at_rest = shape.oriented(NORMAL_WEIGHT)
        self.curvatures = CURVATURE_WEIGHT * shape.curvatures(scale)

    def deformed(self, size: int, goals: FloatArray, weights: FloatArray) -> FloatArray:
        """(n, 6), oriented points after a similarity and a displacement in `size` functions."""
        shape, count = self.shape, len(goals)
        placed = best_similarity(shape.points[:count], goals)(shape.points)
        functions = shape.basis.functions[:, :size]
        rows = functions[:count].T * (weights / weights.sum())
        gram = rows @ functions[:count] + np.diag(RIDGE * shape.basis.eigenvalues[:size] + 1e-6)
        moved = placed + functions @ np.linalg.solve(gram, rows @ (goals - placed[:count]))
        return np.hstack([moved, NORMAL_WEIGHT * shape.normals_after(moved)])

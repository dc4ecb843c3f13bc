"""Non-rigid ICP with falling stiffness (Amberg, Romdhani and Vetter 2007), regularised by ARAP.

It settles on the map, and then closes in on the scan. Springs are weighed by area, so the root of
the stiffness is a length at any resolution: the fit follows detail that is wider than that.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.arap import ARAP, Solver
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import area_vectors
from shapecorr.transfer.registration.local_similarity import (
    Pose,
    local_rotations,
    local_scales,
    rotated,
)
from shapecorr.transfer.registration.pins import PinConstraints
from shapecorr.transfer.registration.scan import Scan
from shapecorr.transfer.registration.springs import Springs, closest_point_springs, coverage_springs


class Stage(NamedTuple):
    width: float  # of the detail that the fit follows
    rotation_width: float  # of the patches that turn as one
    reach: float  # the gap at which a spring has lost half its strength
    closest: float  # the strength of each kind of spring
    mapped: float
    cover: float
    rounds: int


# Chosen on FAUST 000 against remeshings of FAUST 000 to 079, and on generated bodies.
SETTLING = Stage(0.02, 0.03, reach=0.03, closest=0, mapped=1, cover=0, rounds=2)
STAGES: tuple[Stage, ...] = (
    Stage(0.02, 0.03, reach=0.04, closest=0.2, mapped=0.05, cover=1, rounds=6),
    Stage(0.012, 0.015, reach=0.03, closest=0.3, mapped=0.02, cover=1, rounds=5),
    Stage(0.007, 0.008, reach=0.015, closest=1, mapped=0, cover=0.5, rounds=3),
    Stage(0.003, 0.004, reach=0.01, closest=1, mapped=0, cover=0.5, rounds=2),
    Stage(0.0012, 0.003, reach=0.005, closest=1, mapped=0, cover=0, rounds=3),
)
SCALE_WIDTH = 0.04  # about a hand, which may be large or small for its body
UNMAPPED_REACH = 0.004  # what the map left out takes hold of the scan only where it touches
FOLD_RELEASE = 0.2  # what is left of a point's springs after each round that finds it in a fold
PIN_WEIGHT = 1e3
SLACK = 1e-9  # a spring from each point to where it is, so that nothing floats


class NonrigidICP:
    """One surface on its way to the scan. `mapped` is where the map takes its points."""

    def __init__(
        self, rest: Surface, boundary: BoolArray, scan: Scan, mapped: Springs, pins: PinConstraints
    ) -> None:
        self.rest, self.boundary, self.scan, self.pins = rest, boundary, scan, pins
        self.mapped, self.arap = mapped, ARAP(rest)
        self.hold = np.ones(len(rest))

    def settled(self) -> Pose:
        """On the map alone, corrected by the pins and rid of its outliers."""
        goals, weights = self.mapped
        smooth = self._smoother(SETTLING.rotation_width, self.rest.areas * weights)
        pose = Pose(goals, local_rotations(self.rest.points, goals, smooth), self._scales())
        pose = self._relaxed(pose, SETTLING.width, self.mapped, pin_weight=0)
        shift = self.pins.correction(self.rest, pose)
        self.mapped = Springs(goals + shift, weights)
        return self.after(SETTLING, pose._replace(points=pose.points + shift))

    def after(self, stage: Stage, pose: Pose) -> Pose:
        smooth = None
        for _ in range(stage.rounds):
            springs = self._springs(pose, stage)
            held = self.rest.areas * (springs.weights + SLACK)
            smooth = smooth or self._smoother(stage.rotation_width, held)
            pose = pose._replace(rotations=local_rotations(self.rest.points, pose.points, smooth))
            self.hold[self.rest.faces[folded(self.rest, pose)]] *= FOLD_RELEASE
            pose = self._relaxed(pose, stage.width, springs.times(self.hold))
        return pose

    def _scales(self) -> FloatArray:
        """From the map. What that leaves out keeps the scale of the whole."""
        goals, weights = self.mapped
        smooth = self._smoother(SCALE_WIDTH, self.rest.areas * weights)
        scales = local_scales(self.rest.points, goals, smooth).clip(0.5, 2)
        scales = np.where(weights > 0, scales, 1)
        return self._smoother(SCALE_WIDTH / 4, self.rest.areas)(scales[:, None])[:, 0]

    def _springs(self, pose: Pose, stage: Stage) -> Springs:
        springs = self.mapped.within(stage.reach, pose.points).times(stage.mapped)
        if not stage.closest:
            return springs
        normals = rotated(pose.rotations, self.rest.normals)
        closest = self.scan.project(pose.points, normals)
        # Where the map says there is no surface, springs to a hole's edge would flatten its lid.
        closest.on_boundary[closest.maybe_on_boundary & (self.mapped.weights == 0)] = True
        reaches = np.where(self.mapped.weights > 0, stage.reach, UNMAPPED_REACH)
        pulls = closest_point_springs(closest, normals).within(reaches, pose.points)
        springs = springs.joined(pulls.times(stage.closest))
        if not stage.cover:
            return springs
        over_scan = ~closest.on_boundary & ((self.mapped.weights > 0) | (pulls.weights > 0))
        areas = self.rest.areas * pose.scales**2 * over_scan
        cover = coverage_springs(self.scan, pose.points, normals, areas, self.boundary, stage.reach)
        return springs.joined(cover.times(stage.cover))

    def _relaxed(
        self, pose: Pose, width: float, springs: Springs, pin_weight: float = PIN_WEIGHT
    ) -> Pose:
        goals, weights = springs.joined(Springs(pose.points, np.full(len(self.rest), SLACK)))
        weights, places = self.rest.areas * weights, self.pins.places
        matrix = sparse.diags_array(weights) + pin_weight * places.T @ places
        forces = weights[:, None] * goals
        forces += pin_weight * places.T @ self.pins.goals_on_surface(self.rest, pose)
        transforms = pose.scales[:, None, None] * pose.rotations
        return pose._replace(points=self.arap.positions(transforms, width**2, matrix, forces))

    def _smoother(self, width: float, weights: FloatArray) -> Solver:
        """Weighted means along the surface, which span any gap in the weights."""
        solve = self.arap.factorized(width**2 * self.arap.laplacian + sparse.diags_array(weights))
        return lambda values: solve(weights[:, None] * values)


def folded(rest: Surface, pose: Pose) -> BoolArray:
    """(m,), the triangles that face against their surroundings."""
    expected = rotated(pose.rotations[rest.faces[:, 0]], area_vectors(rest.points, rest.faces))
    return (expected * area_vectors(pose.points, rest.faces)).sum(axis=1) < 0

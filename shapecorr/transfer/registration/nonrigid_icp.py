"""Non-rigid ICP with falling stiffness (Amberg, Romdhani and Vetter 2007), regularised by ARAP.

The map says where along the scan each point belongs, and closest points close the last gap. Springs
are weighed by area, so the root of the stiffness is a length at any resolution.
"""

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.arap import ARAP, Solver
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import area_vectors, norms
from shapecorr.transfer.registration.local_similarity import Pose, local_rotations, local_scales
from shapecorr.transfer.registration.pins import PinConstraints
from shapecorr.transfer.registration.scan import Scan
from shapecorr.transfer.registration.springs import LEAST_AGREEMENT, Springs, coverage, fading

# Of each round: the width of the detail that the fit follows, and the strength of the scan's pull.
Rounds = list[tuple[float, float]]
ROUNDS: Rounds = [(width, 3 * (0.002 < width < 0.02)) for width in np.geomspace(0.02, 0.0012, 13)]
FINE_ROUNDS: Rounds = [(width, 0) for width in np.geomspace(0.005, 0.0012, 5)]  # for a precise map

TURNING = 1.5  # the width of the patches that turn as one, over that of the detail
REACH = 0.03  # the gap at which a spring to the map has lost half its strength
DOUBT = 0.002  # so has one that the pins must move by this
SCALE_WIDTH = 0.04  # about a hand, which may be large or small for its body
TOUCHING = 0.005  # what the map left out takes hold of the scan only this near
FOLD_RELEASE = 0.2  # what is left of a point's springs after each round that finds it in a fold
PIN_WEIGHT = 1e3
SLACK = 1e-9  # a spring from each point to where it is, so that nothing floats


class NonrigidICP:
    """One surface on its way to the scan. `mapped` is where the map takes its points."""

    def __init__(
        self, rest: Surface, boundary: BoolArray, scan: Scan, mapped: Springs, pins: PinConstraints
    ) -> None:
        self.rest, self.scan, self.mapped, self.pins = rest, scan, mapped, pins
        self.arap, self.hold, self.boundary = ARAP(rest), np.ones(len(rest)), boundary

    def settled(self, width: float) -> Pose:
        """On the map alone, which the pins then correct."""
        goals, weights = self.mapped
        smooth = self._smoother(SCALE_WIDTH, weights)
        scales = local_scales(self.rest.points, goals, smooth)
        usual = np.median(scales[weights > 0])
        scales = np.where(weights > 0, scales.clip(usual / 2, usual * 2), usual)
        scales = self._smoother(SCALE_WIDTH / 4, np.ones(len(goals)))(scales[:, None])[:, 0]
        pose = Pose(goals, local_rotations(self.rest.points, goals, smooth), scales)
        pose = self._relaxed(pose, width, [self.mapped], pin_weight=0)
        shift = self.pins.correction(self.rest, pose)
        self.mapped = Springs(goals + shift, weights / (1 + (norms(shift) / DOUBT) ** 2))
        return pose._replace(points=pose.points + shift)

    def after(self, pose: Pose, width: float, cover: float, share: float) -> Pose:
        """One round. The map has this `share` of the pull, and closest points the rest."""
        normals = pose.turned(self.rest.normals)
        closest = self.scan.project(pose.points, normals)
        is_mapped = self.mapped.weights > 0
        # Where the map says there is no surface, springs to a hole's edge would flatten its lid.
        usable = ~np.where(is_mapped, closest.past_boundary, closest.near_boundary)
        usable &= np.vecdot(closest.normals, normals) > LEAST_AGREEMENT
        near = usable * fading(closest.points - pose.points, TOUCHING + 2 * width * is_mapped)
        mapped = self.mapped.times(share * fading(self.mapped.goals - pose.points, REACH))
        springs = [mapped, Springs(closest.points, (1 - share) * near)]
        if cover:
            idle = self.boundary | closest.past_boundary | ~is_mapped
            areas, reach = self.rest.areas * pose.scales**2 * ~idle, TOUCHING + 2 * width
            pulls = coverage(self.scan.samples, pose.points, normals, areas, reach)
            springs.append(pulls.times(cover))
        held = SLACK + mapped.weights + springs[1].weights
        smooth = self._smoother(TURNING * width + ROUNDS[-1][0], held)
        pose = pose._replace(rotations=local_rotations(self.rest.points, pose.points, smooth))
        self.hold[self.rest.faces[folded(self.rest, pose)]] *= FOLD_RELEASE
        return self._relaxed(pose, width, springs)

    def _relaxed(
        self, pose: Pose, width: float, springs: list[Springs], pin_weight: float = PIN_WEIGHT
    ) -> Pose:
        places, every = self.pins.places, [each.times(self.hold) for each in springs]
        matrix = pin_weight * places.T @ places
        forces = pin_weight * places.T @ self.pins.goals_on_surface(self.rest, pose)
        for goals, weights in *every, (pose.points, np.full_like(self.hold, SLACK)):
            stiffness = sparse.diags_array(self.rest.areas * weights)
            matrix, forces = matrix + stiffness, forces + stiffness @ goals
        transforms = pose.scales[:, None, None] * pose.rotations
        return pose._replace(points=self.arap.positions(transforms, width**2, matrix, forces))

    def _smoother(self, width: float, weights: FloatArray) -> Solver:
        """Weighted means along the surface, which span any gap in the weights."""
        masses = self.rest.areas * weights
        solve = self.arap.factorized(width**2 * self.arap.laplacian + sparse.diags_array(masses))
        return lambda values: solve(masses[:, None] * values)


def folded(rest: Surface, pose: Pose) -> BoolArray:
    """(m,), the triangles that face against their surroundings."""
    expected = pose.carry(rest.faces[:, 0], area_vectors(rest.points, rest.faces))
    return np.vecdot(expected, area_vectors(pose.points, rest.faces)) < 0

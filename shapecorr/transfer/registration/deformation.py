"""From a template, a scan and a map between them to the template's new vertices."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.errors import InputError
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import boundary_vertices, norms, sum_by, total_by
from shapecorr.matching.prepared import MIRROR
from shapecorr.transfer.registration.hidden_parts import carried, visible
from shapecorr.transfer.registration.local_similarity import Pose
from shapecorr.transfer.registration.nonrigid_icp import (
    REACH,
    TOUCHING,
    NonrigidICP,
    Rounds,
    folded,
)
from shapecorr.transfer.registration.pins import PinConstraints
from shapecorr.transfer.registration.scan import Scan
from shapecorr.transfer.registration.springs import Springs

# A denser template goes through all but the last rounds as an even sample of its points.
MOST_POINTS, COARSE_POINTS, LAST_ROUNDS = 20_000, 8_000, 3


class Deformation(NamedTuple):
    vertices: FloatArray  # (n, 3), in the template's order, and the scan's frame and units
    distances: FloatArray  # (n,), to the scan; NaN where it has no surface for the vertex
    folded: int  # how many triangles face against their surroundings


def deform(
    template: Cleaned, scan: Cleaned, mapping: Correspondence, pins: FloatArray, rounds: Rounds
) -> Deformation:
    """`template` has no split edges. `pins` (p, 6) are pairs of points in the shapes' frames."""
    rest = template.surface
    point = template.own_point if len(rest.faces) else template.point_of_vertex
    rows = np.flatnonzero((point >= 0) & np.isfinite(mapping.points).all(axis=1))
    goals = scan.inward(mapping.points[rows])
    if len(np.unique(goals, axis=0)) <= 3:
        raise InputError(
            f"{template.shape.name}: the map takes it to too few places on {scan.shape.name} to "
            "start a fit from. Match them again, with pins."
        )
    # The scan takes the template's side and about its size.
    size = np.sqrt(goals.var(axis=0).sum() / rest.points[point[rows]].var(axis=0).sum())
    factors = (MIRROR if mapping.mirrored else np.ones(3)) / size
    target = Scan(scan, factors)

    trust = np.nan_to_num(mapping.confidence[rows], nan=1).clip(0.1)
    sums = sum_by(point[rows], np.column_stack([goals * factors, trust]), len(rest))
    means = sums / np.bincount(point[rows], minlength=len(rest)).clip(1)[:, None]
    goals, weights = _without_outliers(rest, means[:, :3], means[:, 3] > 0), means[:, 3]
    # A map has nowhere better than the boundary of a hole, or the lips, for what lies beyond them.
    sound = weights * visible(template) * ~target.project(goals, 0 * goals).near_boundary
    mapped = Springs(goals, sound if sound.any() else weights)
    pinned = template.inward(pins[:, :3]), scan.inward(pins[:, 3:]) * factors
    rim = boundary_vertices(rest.faces, len(rest))
    pose = _fitted(rest, rim, target, mapped, rounds, *pinned)

    closest = target.project(pose.points, pose.turned(rest.normals))
    gaps = norms(closest.points - pose.points)
    gaps[closest.past_boundary | ((mapped.weights == 0) & (gaps > TOUCHING))] = np.nan
    distances = np.where(point >= 0, gaps[point] * size * scan.scale, np.nan)
    vertices = scan.outward(carried(template, pose) / factors)
    return Deformation(vertices, distances, int(folded(rest, pose).sum()))


def _fitted(
    rest: Surface, rim: BoolArray, scan: Scan, mapped: Springs, rounds: Rounds, *pins: FloatArray
) -> Pose:
    fit = NonrigidICP(rest, rim, scan, mapped, PinConstraints.on(rest, *pins))
    widest = rounds[0][0]
    if len(rest) <= MOST_POINTS:
        pose = fit.settled(widest)
    else:
        samples, cell = sampling = rest.sample(COARSE_POINTS)
        coarse, some = rest.coarsened(sampling), Springs(*(each[samples] for each in mapped))
        pose = _fitted(coarse, np.bincount(cell, rim) > 0, scan, some, rounds, *pins)
        points = pose.points[cell] + pose.carry(cell, rest.points - coarse.points[cell])
        pose, rounds = Pose(points, pose.rotations[cell], pose.scales[cell]), rounds[-LAST_ROUNDS:]
    for width, cover in rounds:
        pose = fit.after(pose, width, cover, share=(width / widest) ** 2)
    return pose


def _without_outliers(rest: Surface, goals: FloatArray, matched: BoolArray) -> FloatArray:
    """A point that the map tears from most of its neighbours goes to the mean of their goals.

    The fit starts by least squares, where a few such points would drag a whole thin limb away.
    """
    tails, heads = rest.graph.tails, rest.graph.heads
    torn = norms(goals[tails] - goals[heads]) > 2 * (rest.graph.lengths + REACH)
    outlier = total_by(tails, np.where(torn, 1.0, -1.0) * matched[heads], len(rest)) > 0
    tails, heads = (ends[(matched & ~outlier)[heads]] for ends in (tails, heads))
    counts = np.bincount(tails, minlength=len(rest))[:, None]
    means = sum_by(tails, goals[heads], len(rest)) / counts.clip(1)
    return np.where(outlier[:, None] & (counts > 0), means, goals)

"""From a template, a scan and a map between them to the template's new vertices."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.errors import InputError
from shapecorr.geometry.repair.cleaning import Cleaned
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import boundary_vertices, sum_by, total_by
from shapecorr.transfer.registration.hidden_parts import Visible, carried, visible
from shapecorr.transfer.registration.local_similarity import Pose, rotated
from shapecorr.transfer.registration.nonrigid_icp import SETTLING, STAGES, NonrigidICP, folded
from shapecorr.transfer.registration.pins import PinConstraints
from shapecorr.transfer.registration.scan import Scan
from shapecorr.transfer.registration.springs import Springs

MIRROR = np.array([-1.0, 1.0, 1.0])
FEWEST_MATCHES = 4
SIZE_SAMPLES = 300
# A denser template goes through the stiff stages as an even sample of its points.
MOST_POINTS, COARSE_POINTS = 20_000, 8_000
ON_SCAN = 0.005
TORN = 2 * SETTLING.reach  # the gap at which the fit's own springs to the map let go


class Deformation(NamedTuple):
    vertices: FloatArray  # (n, 3), in the template's order, and the scan's frame and units
    distances: FloatArray  # (n,), to the scan; NaN where it has no surface for the vertex
    folded: int  # how many triangles face against their surroundings


def deform(
    template: Cleaned, scan: Cleaned, mapping: Correspondence, pins: FloatArray
) -> Deformation:
    """`template` has no split edges. `pins` (p, 6) are pairs of points in the shapes' frames."""
    flip = MIRROR if mapping.mirrored else np.ones(3)
    rest = template.surface.mirrored() if mapping.mirrored else template.surface
    goals, weights = _mapped_points(template, scan.inward(mapping.points), mapping.confidence)
    size = _relative_size(rest, goals, weights > 0)
    if not size > 0:
        raise InputError(
            f"{template.shape.name}: the map takes it to too few places on {scan.shape.name} to "
            "start a fit from. Match them again, with pins."
        )
    target, goals = Scan(scan, size), _without_outliers(rest, goals / size, weights > 0)
    # A map has nowhere better than the boundary of a hole, or the lips, for what lies beyond them.
    seen = visible(template)
    sound = ~target.on_boundary(goals) & seen.points
    _leave_to_accessories(target, scan.inward(mapping.points) / size, template, seen)
    mapped = Springs(goals, weights * sound if (weights * sound).any() else weights)
    pinned = flip * template.inward(pins[:, :3]), scan.inward(pins[:, 3:]) / size

    boundary = boundary_vertices(rest.faces, len(rest)) | ~seen.points
    pose = _fitted(rest, boundary, target, mapped, pinned)

    vertices = carried(template, _reflected(pose, flip))
    closest = target.project(pose.points, rotated(pose.rotations, rest.normals))
    gaps = np.linalg.norm(closest.points - pose.points, axis=1)
    gaps[closest.on_boundary | ((mapped.weights == 0) & (gaps > ON_SCAN))] = np.nan
    point = template.own_point if len(rest.faces) else template.point_of_vertex
    distances = np.where(point >= 0, gaps[point] * size * scan.scale, np.nan)
    fold_count = int(folded(rest, pose).sum())
    return Deformation(scan.outward(size * flip * vertices), distances, fold_count)


def _reflected(pose: Pose, flip: FloatArray) -> Pose:
    return Pose(flip * pose.points, flip[:, None] * pose.rotations * flip, pose.scales)


def _fitted(
    rest: Surface,
    boundary: BoolArray,
    scan: Scan,
    mapped: Springs,
    pinned: tuple[FloatArray, FloatArray],
) -> Pose:
    fit = NonrigidICP(rest, boundary, scan, mapped, PinConstraints.on(rest, *pinned))
    if len(rest) <= MOST_POINTS:
        pose, stages = fit.settled(), STAGES
    else:
        samples, cell = sampling = rest.sample(COARSE_POINTS)
        coarse = rest.coarsened(sampling)
        at_samples = Springs(mapped.goals[samples], mapped.weights[samples])
        pose = _fitted(coarse, np.bincount(cell, boundary) > 0, scan, at_samples, pinned)
        points = pose.points[cell] + pose.carry(cell, rest.points - coarse.points[cell])
        pose, stages = Pose(points, pose.rotations[cell], pose.scales[cell]), STAGES[-1:]
    for stage in stages:
        pose = fit.after(stage, pose)
    return pose


def _mapped_points(template: Cleaned, goals: FloatArray, confidence: FloatArray) -> Springs:
    """From the shape's vertices to the points of its surface."""
    surface = template.surface
    point = template.own_point if len(surface.faces) else template.point_of_vertex
    matched = (point >= 0) & np.isfinite(goals).all(axis=1)
    point, count = point[matched], len(surface)
    copies = np.bincount(point, minlength=count).clip(1)
    weights = total_by(point, np.nan_to_num(confidence[matched], nan=1).clip(0.1), count)
    return Springs(sum_by(point, goals[matched], count) / copies[:, None], weights / copies)


def _relative_size(rest: Surface, goals: FloatArray, matched: BoolArray) -> float:
    """The scan's size over the template's, from spans too long for the map's noise to matter."""
    chosen = np.flatnonzero(matched)
    cells = rest.sample(SIZE_SAMPLES).cell[chosen]
    chosen = chosen[np.unique(cells, return_index=True)[1]]
    if len(chosen) < FEWEST_MATCHES:
        return 0.0
    spans, ends = KDTree(rest.points[chosen]).query(rest.points[chosen], [1, 2, 3, 4])
    images = np.linalg.norm(goals[chosen[ends[:, 1:]]] - goals[chosen, None], axis=2)
    return float(np.median(images / spans[:, 1:].clip(1e-12)))


def _without_outliers(rest: Surface, goals: FloatArray, matched: BoolArray) -> FloatArray:
    """A point that the map tears from most of its neighbours goes to the mean of their goals.

    The fit starts by least squares, where a few such points would drag a whole thin limb away.
    """
    tails, heads = rest.graph.tails, rest.graph.heads
    torn = np.linalg.norm(goals[tails] - goals[heads], axis=1) > 2 * rest.graph.lengths + TORN
    outlier = total_by(tails, np.where(torn, 1.0, -1.0) * matched[heads], len(rest)) > 0
    tails, heads = (ends[(matched & ~outlier)[heads]] for ends in (tails, heads))
    counts = np.bincount(tails, minlength=len(rest))[:, None]
    means = sum_by(tails, goals[heads], len(rest)) / counts.clip(1)
    return np.where(outlier[:, None] & (counts > 0), means, goals)


def _leave_to_accessories(scan: Scan, images: FloatArray, template: Cleaned, seen: Visible) -> None:
    """Where the map lays an eye on the scan, the scan must not pull the lids shut."""
    on_skin = (template.own_point >= 0) & seen.points[template.own_point]
    rows = np.flatnonzero((on_skin | seen.accessories) & np.isfinite(images).all(axis=1))
    if seen.accessories[rows].any():
        nearest = rows[KDTree(images[rows]).query(scan.points)[1]]
        scan.areas = scan.areas * ~seen.accessories[nearest]

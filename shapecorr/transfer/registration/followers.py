"""The way out: from the fitted surface to all the template's vertices, eyeballs and teeth too."""

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.procrustes import nearest_rotations
from shapecorr.geometry.repair.cleaning import SEAM_WIDTH, Cleaned
from shapecorr.geometry.repair.welding import weld
from shapecorr.geometry.triangles import halfedges, sum_by, total_by
from shapecorr.transfer.registration.membrane import Pose, turned

LEADERS = 12
LARGEST_SOLID = 0.08  # root mean square radius; a row of teeth in a template of a head has 0.06
MOSTLY_SHOWN = 0.7


def carried(template: Cleaned, pose: Pose) -> FloatArray:
    """(n, 3). Vertices that cleaning set aside follow the surface, and NaN stays NaN."""
    rest, own = template.vertices, template.own_point
    usable = np.abs(rest).max(axis=1) < 1e100
    moved = np.where((own >= 0)[:, None], pose.points[own], np.nan)
    aside = usable & (own < 0)
    if aside.any():
        moved[aside] = _following(rest[aside], template.surface.points, pose)
        solid, part = _solid_parts(template, usable)
        moved[solid] = _similar(rest[solid], moved[solid], part)
    return moved


def _following(positions: FloatArray, rest: FloatArray, pose: Pose) -> FloatArray:
    """Blend the motions of the nearest points, with Franke's weights, which never jump."""
    gaps, leaders = KDTree(rest).query(positions, min(LEADERS + 1, len(rest)))
    gaps += SEAM_WIDTH
    weights = (1 / gaps - 1 / (1.001 * gaps[:, -1:])) ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    moved = np.zeros_like(positions)
    for leader, weight in zip(leaders.T, weights.T, strict=True):
        offsets = pose.carry(leader, positions - rest[leader])
        moved += weight[:, None] * (pose.points[leader] + offsets)
    return moved


def _solid_parts(template: Cleaned, usable: BoolArray) -> tuple[IntArray, IntArray]:
    """The vertices (s,) of small parts that the scan cannot have shown whole, and their parts."""
    rest = np.where(usable[:, None], template.vertices, 0)
    faces = template.shape.faces[usable[template.shape.faces].all(axis=1)]
    leader = weld(rest, faces, SEAM_WIDTH)
    part = components(len(rest), halfedges(leader[faces]))[leader]
    counts = np.bincount(part).clip(1)
    radii = np.sqrt(total_by(part, (_centered(rest, part) ** 2).sum(axis=1)) / counts)
    shown = np.bincount(part, template.own_point >= 0) / counts
    solid = np.flatnonzero(((radii > 0) & (radii < LARGEST_SOLID) & (shown < MOSTLY_SHOWN))[part])
    return solid, np.unique(part[solid], return_inverse=True)[1]


def _similar(rest: FloatArray, moved: FloatArray, part: IntArray) -> FloatArray:
    """Each part as near to `moved` as turning, scaling and shifting it whole can bring it."""
    before, after = _centered(rest, part), _centered(moved, part)
    products = (after[:, :, None] * before[:, None, :]).reshape(-1, 9)
    turns = nearest_rotations(sum_by(part, products, 0).reshape(-1, 3, 3))
    spreads = [total_by(part, (each**2).sum(axis=1)) for each in (before, after)]
    scales = np.sqrt(spreads[1] / spreads[0])
    return moved - after + scales[part, None] * turned(turns[part], before)


def _centered(points: FloatArray, part: IntArray) -> FloatArray:
    return points - sum_by(part, points, 0)[part] / np.bincount(part)[part, None]

"""From the fitted surface to all the template's vertices, eyeballs and teeth too."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.repair.cleaning import SEAM_WIDTH, Cleaned
from shapecorr.geometry.repair.parts import hidden_faces
from shapecorr.geometry.repair.welding import weld
from shapecorr.geometry.triangles import halfedges, sum_by, total_by
from shapecorr.transfer.registration.local_similarity import Pose

LEADERS = 12
LARGEST_SOLID = 0.08  # root mean square radius; a row of teeth in a template of a head has 0.06
MOSTLY_SHOWN = 0.7


def visible(template: Cleaned) -> BoolArray:
    """(p,), the points that a scanner could see: not in a mouth, or under an eye."""
    surface, count = template.surface, len(template.surface)
    if len(surface.faces) == 0:
        return np.ones(count, bool)
    aside = (template.own_point < 0) & (template.point_of_vertex >= 0)
    others = template.shape.faces[aside[template.shape.faces].all(axis=1)]
    vertices = np.vstack([surface.points, np.where(aside[:, None], template.vertices, 0)])
    faces, part = np.vstack([surface.faces, count + others]), np.arange(len(vertices)) >= count
    shown = faces[~hidden_faces(vertices, faces, part * 1, wound=True)]
    return np.isin(np.arange(count), shown)


def carried(template: Cleaned, pose: Pose) -> FloatArray:
    """(n, 3). Vertices that cleaning set aside follow the surface, and NaN stays NaN."""
    rest, own = template.vertices, template.own_point
    usable = np.abs(rest).max(axis=1) < 1e100
    moved = np.where((own >= 0)[:, None], pose.points[own], np.nan)
    aside = usable & (own < 0)
    if aside.any():
        moved[aside] = _following(rest[aside], template.surface.points, pose)
        for part in _solid_parts(template, usable):
            moved[part] = best_similarity(rest[part], moved[part])(rest[part])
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


def _solid_parts(template: Cleaned, usable: BoolArray) -> list[IntArray]:
    """The vertices of each small part that the scan cannot have shown whole."""
    rest = np.where(usable[:, None], template.vertices, 0)
    faces = template.shape.faces[usable[template.shape.faces].all(axis=1)]
    leader = weld(rest, faces, SEAM_WIDTH)
    part = components(len(rest), halfedges(leader[faces]))[leader]
    counts = np.bincount(part).clip(1)
    offsets = rest - sum_by(part, rest, 0)[part] / counts[part, None]
    radii = np.sqrt(total_by(part, (offsets**2).sum(axis=1)) / counts)
    shown = np.bincount(part, template.own_point >= 0) / counts
    solid = np.flatnonzero((radii > 0) & (radii < LARGEST_SOLID) & (shown < MOSTLY_SHOWN))
    members = ndimage.value_indices(part)
    return [members[each][0] for each in solid]

"""Hair, glasses and collars, which cover a scan's skin and would drag the template's out.

Lengths are millimetres on the mean face.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.graph import components
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.geometry.triangles import halfedges, norms, vertex_areas, vertex_normals
from shapecorr.matching.colors import tones
from shapecorr.matching.detail.face.anatomy import MIDDLE, RADIUS, Face
from shapecorr.matching.detail.face.parts import Role
from shapecorr.shape import Shape

# How far outside the template's own head a cover lies: if it does not look like skin or the verdict
# doubts it, if only its shape tells, and at the most.
SUSPECT, THICK, THICKEST = 3.0, 8.0, 70.0
# A large skull rises gently from the template's, and hair steeply, which is sought above the ears.
STEEP, ABOVE_EARS = np.cos(np.radians(40)), 60.0
COUNTERPART = 20.0  # what the template wears this near stands for what the scan does
UNLIKE_SKIN = 4.0  # in deviations of the cheeks' own tones
SMALLEST = 1_500.0  # square millimetres
FACE_MIDDLE, FACE_RADII = np.array([0, 0, -5.0]), np.array([68.0, 82, 60])


def covering(
    template: Face, scan: Face, colors: tuple[FloatArray | None, ...], doubtful: BoolArray
) -> BoolArray:
    """Of the scan's vertices, those that cover its head where the template's is bare.

    `colors` are those of each one's vertices, and `doubtful` marks some of the template's.
    """
    ours = np.flatnonzero(template.used & (template.inside == 0) & (template.roles == Role.SKIN))
    # Thick hair reaches out of the head.
    near = (scan.points[:, 1] > 0) & scan.within(RADIUS + THICKEST, MIDDLE)
    rows = np.unique(scan.faces)
    rows = rows[
        (np.isin(scan.roles, (Role.SKIN, Role.WORN)) | (near & (scan.roles == Role.NONE)))[rows]
    ]
    points, worn = scan.points[rows], template.used & (template.roles == Role.WORN)
    gaps, nearest = KDTree(template.points[ours]).query(points)
    outward = template.normals[ours[nearest]]
    heights = np.vecdot(points - template.points[ours[nearest]], outward)
    heights[heights < gaps / 2] = 0  # that lies past the template's edge, and not over it

    is_face = norms((points - FACE_MIDDLE) / FACE_RADII) < 1
    is_suspect = (
        doubtful[template.vertex_of_point[ours[nearest]]] | _unlike_skin(scan, colors[1])[rows]
    )
    is_scalp = points[:, 1] > 0
    raised, surely = np.zeros((2, len(scan.points)), bool)
    raised[rows] = ~is_face & np.where(is_suspect, heights > SUSPECT, is_scalp & (heights > THICK))
    raised[rows] &= (heights < THICKEST) & ~_unlike_skin(template, colors[0])[ours[nearest]]
    is_steep = np.abs(np.vecdot(vertex_normals(scan.points, scan.faces)[rows], outward)) < STEEP
    surely[rows] = is_suspect | (is_steep & (points[:, 1] > ABOVE_EARS))

    faces = scan.faces[raised[scan.faces].all(axis=1)]
    patch, areas = components(len(raised), halfedges(faces)), vertex_areas(scan.points, faces)
    covers = (np.bincount(patch, areas * surely) > SMALLEST)[patch]
    covers[rows] |= (scan.parts[rows] > 0) & (heights > -SUSPECT)
    if worn.any():
        covers[rows] &= KDTree(template.points[worn]).query(points)[0] > COUNTERPART
    return covers[scan.point_of_vertex]


def _unlike_skin(face: Face, colors: FloatArray | None) -> BoolArray:
    """(k,), by the cheeks. Shade changes skin's lightness far more than its hue."""
    x, y, z = face.points.T
    usual = (
        face.used & (face.roles == Role.SKIN) & (np.abs(y - 8) < 20) & (z > -25) & (np.abs(x) > 15)
    )
    if colors is None or not usual.any():
        return np.zeros(len(usual), bool)
    values = tones(colors[face.vertex_of_point])
    values = np.column_stack([values.mean(axis=1), np.diff(values, axis=1)])
    offsets = values - np.median(values[usual], axis=0)
    spreads = 1.5 * np.median(np.abs(offsets[usual]), axis=0) + [0.12, 0.03, 0.03]
    return norms(offsets / spreads) > UNLIKE_SKIN


def uncovered(
    scan: Cleaned, mapping: Correspondence, left_out: BoolArray
) -> tuple[Cleaned, Correspondence]:
    """The scan with holes in place of these vertices, and the map without what led to them."""
    shape = scan.shape
    vertices = np.where((left_out | shape.ignored)[:, None], np.nan, shape.vertices)
    points = np.where(left_out[mapping.vertex_map, None], np.nan, mapping.points)
    return clean(Shape(vertices, shape.faces, name=shape.name)), replace(mapping, points=points)

"""Take the folds out of a fitted mesh, and measure how well it then lies on its specimen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.graph import components, link
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.geometry.surface import Surface
from shapecorr.geometry.triangles import (
    area_vectors,
    boundary_halfedges,
    boundary_vertices,
    halfedges,
    norms,
    unit_vectors,
    vertex_areas,
)
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Projector

MOST_ROUNDS, ROUNDS_A_RING, SMOOTHINGS, DAMPING = 40, 8, 2, 0.7
UPRIGHT = 0.1  # a triangle at this cosine to the surface is about to fold, and is treated too
PROBES = 4096  # points of the specimen from which its distance is measured
OFF = 0.02  # of sqrt(area): a point this far from the fitted mesh has no counterpart on it
OPPOSED = -0.8  # the cosine between the normals on the two sides of a wall


class FitQuality(NamedTuple):
    folded: float  # the percentage of the triangles
    distance: float  # from the specimen to the fitted mesh, on average, in its own units
    surplus: float  # the share of its area that stands out from that mesh, as a leak does


def unfolded(
    found: Correspondence, reference: Shape, specimen: Shape
) -> tuple[Correspondence, FitQuality]:
    """The map from `reference` to `specimen`, in which only vertices near a fold have moved."""
    cleaned, project = clean(specimen), Projector(specimen)
    faces = reference.faces[np.isfinite(found.points[reference.faces, 0]).all(axis=1)]
    points = np.nan_to_num(found.points)
    normals = _normals_at(points, cleaned)
    if np.sum(_tilts(points, faces, normals) < 0) > len(faces) / 2:  # mirrored, or wound inside out
        faces = faces[:, ::-1]

    edges = link(reference.vertices, halfedges(faces)).matrix
    smoothed, folds = _smoothed(points, normals, faces, edges, cleaned, project)
    result = _moved(found, (smoothed != points).any(axis=1), smoothed, project)

    probes = cleaned.surface.coarsened(sampling := cleaned.surface.sample(PROBES))
    places = cleaned.outward(probes.points)
    feet = Projector(Shape(result.points, faces))(places).points
    distance = float(np.average(norms(feet - places), weights=probes.areas))
    rim = sampling.cell[boundary_halfedges(cleaned.surface.faces)]
    surplus = _surplus(probes, feet, rim, cleaned, reference, np.isfinite(result.points[:, 0]))
    return result, FitQuality(100 * folds / max(len(faces), 1), distance, surplus)


def _surplus(
    probes: Surface,
    feet: FloatArray,
    rim: IntArray,
    cleaned: Cleaned,
    reference: Shape,
    matched: BoolArray,
) -> float:
    """The area that lies off the fit, and is no margin, no inner wall and no cap of a break.

    `feet` are the probes' closest points on the fit, and `rim` the probes on a boundary.
    """
    is_open = len(boundary_halfedges(reference.faces)) > 0 or not len(reference.faces)
    if not len(rim) and (is_open or not len(cleaned.surface.faces)):
        return 0.0  # a head among faces is all margin, and a cloud shows no boundary
    offsets, edges = probes.points - cleaned.inward(feet), probes.graph.edges
    is_off, normals = norms(offsets) > OFF, _normals_at(np.nan_to_num(feet), cleaned)
    region = components(len(probes), edges[is_off[edges].all(axis=1)])
    is_wall = (np.vecdot(offsets, normals) < 0) & (np.vecdot(probes.normals, normals) < OPPOSED)
    is_margin = np.isin(region, region[rim]) & is_open
    standing_out = probes.areas @ (is_off & ~is_wall & ~is_margin)
    # A cap is smaller than the part that it replaces, and at most half of what is left.
    areas = vertex_areas(np.nan_to_num(reference.vertices), reference.faces)
    cap = min(areas[~matched].sum() / (areas[matched].sum() + 1e-100), 0.5)
    return max(float(standing_out - cap * (probes.areas @ ~is_off)), 0.0)


def _smoothed(
    points: FloatArray,
    normals: FloatArray,
    faces: IntArray,
    edges: sparse.csr_array,
    cleaned: Cleaned,
    project: Projector,
) -> tuple[FloatArray, int]:
    """The points with the fewest folds that were seen, and how many those are.

    Vertices at a fold move towards their neighbours, along the specimen. The patch around a fold
    that stays grows by a ring now and then.
    """
    weights = edges.copy()
    weights.data = 1 / (weights.data + 1e-100)
    average = sparse.diags_array(1 / (weights.sum(axis=1) + 1e-100)) @ weights
    on_rim = boundary_vertices(faces, len(points))

    tilts = _tilts(points, faces, normals)
    best, fewest, points, normals = points, np.sum(tilts < 0), points.copy(), normals.copy()
    for number in range(MOST_ROUNDS):
        if not fewest:
            break
        patch: BoolArray = np.isin(np.arange(len(points)), faces[tilts < UPRIGHT])
        for _ in range(number // ROUNDS_A_RING):
            patch |= weights @ patch > 0
        if number < ROUNDS_A_RING:  # smoothing pulls a rim inwards, so that is a last resort
            patch &= ~on_rim
        for _ in range(SMOOTHINGS):
            points[patch] += DAMPING * (average[patch] @ points - points[patch])
        points[patch] = project(points[patch]).points
        normals[patch] = _normals_at(points[patch], cleaned)
        if (count := np.sum((tilts := _tilts(points, faces, normals)) < 0)) < fewest:
            best, fewest = points.copy(), count
    return best, int(fewest)


def _tilts(points: FloatArray, faces: IntArray, normals: FloatArray) -> FloatArray:
    """(m,), the cosine between each triangle's normal and the specimen's at its corners."""
    ours, theirs = area_vectors(points, faces), normals[faces].sum(axis=1)
    return np.einsum("fi,fi->f", unit_vectors(ours), unit_vectors(theirs))


def _normals_at(points: FloatArray, cleaned: Cleaned) -> FloatArray:
    return cleaned.surface.normals[cleaned.tree.query(cleaned.inward(points))[1]]


def _moved(
    found: Correspondence, moved: BoolArray, points: FloatArray, project: Projector
) -> Correspondence:
    anchors = project(points[moved])
    nearest = anchors.corners[np.arange(moved.sum()), anchors.weights.argmax(axis=1)]
    new = nearest, anchors.points, anchors.faces, anchors.weights
    columns = {}
    for name, values in zip(("vertex_map", "points", "faces", "barycentric"), new, strict=True):
        columns[name] = getattr(found, name).copy()
        columns[name][moved] = values
    return replace(found, **columns)

"""Take the folds out of a fitted mesh, and measure how well it then lies on its specimen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.correspondence import Correspondence
from shapecorr.geometry.graph import link
from shapecorr.geometry.repair.cleaning import Cleaned, clean
from shapecorr.geometry.triangles import area_vectors, halfedges, norms, unit_vectors
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Projector

MOST_ROUNDS, ROUNDS_A_RING, SMOOTHINGS = 40, 8, 2
UPRIGHT = 0.1  # a triangle at this cosine to the surface is about to fold, and is treated too
PROBES = 4096  # points of the specimen from which its distance is measured


class FitQuality(NamedTuple):
    folded: float  # the percentage of the triangles
    distance: float  # from the specimen to the fitted mesh, on average, in its own units


def unfolded(
    found: Correspondence, reference: Shape, specimen: Shape
) -> tuple[Correspondence, FitQuality]:
    """Vertices at a fold move towards their neighbours, along the specimen. No other one moves.

    The patch around a fold that stays grows by a ring now and then.
    """
    cleaned, project = clean(specimen), Projector(specimen)
    faces = reference.faces[np.isfinite(found.points[reference.faces, 0]).all(axis=1)]
    faces = faces[:, ::-1] if found.mirrored else faces
    weights = link(reference.vertices, halfedges(faces)).matrix
    weights.data = 1 / (weights.data + 1e-100)
    average = sparse.diags_array(1 / (weights.sum(axis=1) + 1e-100)) @ weights
    # Smoothing would pull a rim inwards, and uncover the specimen there.
    movable = np.bincount(faces.ravel(), minlength=len(found.points)) == np.diff(weights.indptr)

    points = np.nan_to_num(found.points)
    normals = _normals_at(points, cleaned)
    cosines = np.einsum(
        "fi,fi->f", unit_vectors(area_vectors(points, faces)), normals[faces].sum(1)
    )
    if np.sum(cosines < 0) > len(faces) / 2:  # a template that is wound inside out
        faces = faces[:, ::-1]

    def tilts() -> FloatArray:
        beneath = unit_vectors(normals[faces].sum(axis=1))
        return np.einsum("fi,fi->f", unit_vectors(area_vectors(points, faces)), beneath)

    fewest, best = np.sum((cosines := tilts()) < 0), points.copy()
    for number in range(MOST_ROUNDS if fewest else 0):
        patch: BoolArray = np.isin(np.arange(len(points)), faces[cosines < UPRIGHT])
        for _ in range(number // ROUNDS_A_RING):
            patch |= weights @ patch > 0
        if number < ROUNDS_A_RING:
            patch &= movable
        for _ in range(SMOOTHINGS):
            points[patch] += (average[patch] @ points - points[patch]) * 0.7
        points[patch] = project(points[patch]).points
        normals[patch] = _normals_at(points[patch], cleaned)
        if (count := np.sum((cosines := tilts()) < 0)) < fewest:
            fewest, best = count, points.copy()
        if not fewest:
            break

    moved = (best != np.nan_to_num(found.points)).any(axis=1)
    result = _moved(found, moved, best, project)
    fitted = Shape(result.points, faces)
    probes = cleaned.surface.coarsened(cleaned.surface.sample(PROBES))
    places = cleaned.outward(probes.points)
    distance = np.average(norms(Projector(fitted)(places).points - places), weights=probes.areas)
    return result, FitQuality(100 * fewest / len(faces) if len(faces) else np.nan, float(distance))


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

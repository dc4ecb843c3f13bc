"""Two shapes and their map, arranged for looking at: alike in size, and facing the same way."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.inverse import inverted
from shapecorr.errors import InputError
from shapecorr.evaluation.tables import printable
from shapecorr.geometry.procrustes import Similarity, best_similarity
from shapecorr.geometry.repair.cleaning import normalized
from shapecorr.geometry.repair.welding import distinct_rows
from shapecorr.shape import Shape
from shapecorr.visualization.viewpoint import default_view, on_its_feet

# Times the radius that holds 99% of the vertices; a stray beyond would shrink the rest to a dot.
FARTHEST = 20


class Exhibit(NamedTuple):
    """A shape within the unit ball, to be seen from +z with y up."""

    name: str  # without its folder, since pages and pictures get passed around
    points: FloatArray  # (n, 3)
    faces: IntArray  # (m, 3)
    twins: FloatArray  # (n, 3), each point's match on the other exhibit; NaN for none
    confidence: FloatArray  # (n,); NaN if the map gives none
    expected_error: FloatArray  # (n,), likewise; in the units of the other's file
    to_file: Similarity  # from here to the file's own coordinates


def exhibits(source: Shape, target: Shape, mapping: Correspondence) -> tuple[Exhibit, Exhibit]:
    kept, faces = visible_part(source)
    vertices, images = source.vertices[kept], mapping.points[kept]
    target_kept, target_faces = visible_part(target)
    target_vertices = target.vertices[target_kept]

    to_source = _framing(vertices, on_its_feet(vertices, faces, default_view(vertices, faces)))
    matched = np.isfinite(images).all(axis=1)
    if matched.sum() >= 3:
        # A mirror image is shown as if a mirror stood between the two.
        goals = _inward(to_source, vertices[matched]) * [-1 if mapping.mirrored else 1, 1, 1]
        target_view = best_similarity(images[matched], goals).rotation
    else:
        target_view = default_view(target_vertices, target_faces)
    to_target = _framing(target_vertices, target_view)

    # Taken as partial, so that what the map fails to cover stays bare, and shows.
    back = inverted(replace(mapping, partial="both"), source, target)
    return (
        _exhibit(source, kept, faces, mapping, to_source, to_target),
        _exhibit(target, target_kept, target_faces, back, to_target, to_source),
    )


def _exhibit(
    shape: Shape,
    kept: IntArray,
    faces: IntArray,
    mapping: Correspondence,
    to_file: Similarity,
    to_other_file: Similarity,
) -> Exhibit:
    points = _inward(to_file, shape.vertices[kept])
    twins = _inward(to_other_file, mapping.points[kept])
    twins[~(np.linalg.norm(twins, axis=1) < 2)] = np.nan  # matched to a stray
    name = printable(Path(shape.name).name)
    return Exhibit(
        name, points, faces, twins, mapping.confidence[kept], mapping.expected_error[kept], to_file
    )


def visible_part(shape: Shape) -> tuple[IntArray, IntArray]:
    """The vertices to show, without copies, strays or unused ones, and the faces among them."""
    vertices, usable, _, _ = normalized(shape.vertices)
    radii = np.abs(vertices).max(axis=1)
    usable &= radii <= FARTHEST * np.quantile(radii, 0.99)
    faces = shape.faces[usable[shape.faces].all(axis=1)]
    used = np.flatnonzero(np.bincount(faces.ravel()) if len(faces) else usable)
    distinct, copy_of = distinct_rows(vertices[used])
    if len(distinct) < 3:
        raise InputError(f"{shape.name}: has too few points to show. Export the whole shape.")
    renumbered = np.zeros(len(vertices), np.int64)
    renumbered[used] = copy_of
    return used[distinct], renumbered[faces]


def _framing(vertices: FloatArray, view: FloatArray) -> Similarity:
    seen = vertices @ view.T
    center = (seen.min(axis=0) + seen.max(axis=0)) / 2
    return Similarity(view.T, float(np.linalg.norm(seen - center, axis=1).max()), center @ view)


def _inward(to_file: Similarity, positions: FloatArray) -> FloatArray:
    return to_file.inverse()(positions)

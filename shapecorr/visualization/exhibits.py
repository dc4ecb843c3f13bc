"""Two shapes and their map, arranged for looking at: alike in size, and facing the same way."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.correspondence import Correspondence
from shapecorr.correspondence.inverse import inverted
from shapecorr.errors import InputError
from shapecorr.evaluation.tables import printable
from shapecorr.geometry.closest_points import SurfacePoints
from shapecorr.geometry.procrustes import Similarity, best_similarity
from shapecorr.geometry.repair.cleaning import clean, normalized
from shapecorr.geometry.repair.welding import distinct_rows
from shapecorr.shape import Shape
from shapecorr.visualization.skins import Skin, carried_skin
from shapecorr.visualization.viewpoint import UPRIGHT, default_view, upright_view, view_from

# Times the radius that holds 99% of the vertices; a stray beyond would shrink the rest to a dot.
FARTHEST = 20
UPRIGHT_MISFIT = 2  # times the least squared error
Y_UP = ".glb", ".gltf"  # by their specification


class Exhibit(NamedTuple):
    """A shape within the unit ball, to be seen from +z with y up."""

    name: str  # without its folder, since pages and pictures get passed around
    points: FloatArray  # (n, 3)
    faces: IntArray  # (m, 3)
    twins: FloatArray  # (n, 3), each point's match on the other exhibit; NaN for none
    confidence: FloatArray  # (n,); NaN if the map gives none
    expected_error: FloatArray  # (n,), likewise; in the units of the other's file
    to_file: Similarity  # from here to the file's own coordinates
    skin: Skin | None  # the source's own colours, on these faces or points; None if it has none


class Visible(NamedTuple):
    kept: IntArray  # (n,), the shape's vertices
    faces: IntArray  # (m, 3), among those
    origins: IntArray  # each face's number in the shape; for a cloud, each point's


def exhibits(
    source: Shape, target: Shape, mapping: Correspondence, skin: Skin | None = None
) -> tuple[Exhibit, Exhibit]:
    ours, theirs = visible_part(source), visible_part(target)
    vertices, images = source.vertices[ours.kept], mapping.points[ours.kept]
    target_vertices = target.vertices[theirs.kept]

    up = 1 if Path(source.name).suffix.lower() in Y_UP else None
    to_source = _framing(vertices, upright_view(vertices, ours.faces, up))
    matched = np.isfinite(images).all(axis=1)
    if matched.sum() >= 3:
        # A mirror image is shown as if a mirror stood between the two.
        goals = _inward(to_source, vertices[matched]) * [-1 if mapping.mirrored else 1, 1, 1]
        target_view = _view_like(images[matched], goals, to_source.rotation[:, 1])
    else:
        target_view = default_view(target_vertices, theirs.faces)
    to_target = _framing(target_vertices, target_view)

    back, carried = _backward(mapping, source, target), None
    if skin:
        outer = _backward(_of_the_outside(mapping, source), source, target)
        carried = carried_skin(skin, outer, source, target)
    return (
        _exhibit(source, ours, mapping, skin, to_source, to_target),
        _exhibit(target, theirs, back, carried, to_target, to_source),
    )


def _view_like(points: FloatArray, goals: FloatArray, up: FloatArray) -> FloatArray:
    """From which the points look like their goals; with the same `up`, if that does about as well.

    The best rotation alone would tilt one person to follow another's pose.
    """
    best = best_similarity(points, goals)
    if abs(best.rotation[2] @ up) > UPRIGHT:
        return best.rotation
    views = best.rotation, view_from(best.rotation[2] - (best.rotation[2] @ up) * up, up)
    free, upright = ((best.scale * points @ view.T - goals).var(axis=0).sum() for view in views)
    return views[int(upright < UPRIGHT_MISFIT * free)]


def _of_the_outside(mapping: Correspondence, source: Shape) -> Correspondence:
    """Without what the source hides, such as its teeth, which would show through on the target."""
    if len(source.faces):
        with suppress(InputError):  # too little of a shape to have an inside
            cleaned = clean(source)
            inside = (cleaned.own_point < 0) & (cleaned.point_of_vertex >= 0)
            return replace(mapping, points=np.where(inside[:, None], np.nan, mapping.points))
    return mapping


def _backward(mapping: Correspondence, source: Shape, target: Shape) -> Correspondence:
    """What an unreliable map fails to cover stays bare, since that shows where it went wrong."""
    matched_target = (vars(mapping)["shapes"] or (source, target))[1]
    is_whole = mapping.partial not in ("source", "both") and not matched_target.ignored_parts
    return inverted(mapping, source, target, fill=mapping.reliable and is_whole)


def _exhibit(
    shape: Shape,
    visible: Visible,
    mapping: Correspondence,
    skin: Skin | None,
    to_file: Similarity,
    to_other_file: Similarity,
) -> Exhibit:
    kept, faces, origins = visible
    points = _inward(to_file, shape.vertices[kept])
    twins = _inward(to_other_file, mapping.points[kept])
    twins[~(np.linalg.norm(twins, axis=1) < 2)] = np.nan  # matched to a stray
    name = printable(Path(shape.name).name)
    known = mapping.confidence[kept], mapping.expected_error[kept]

    def shown_skin(places: SurfacePoints) -> FloatArray:
        assert skin
        return skin(places._replace(faces=origins[places.faces]))

    return Exhibit(name, points, faces, twins, *known, to_file, shown_skin if skin else None)


def visible_part(shape: Shape) -> Visible:
    """The vertices to show, without copies, strays or unused ones, and the faces among them."""
    vertices, usable, _, _ = normalized(shape.vertices)
    radii = np.abs(vertices).max(axis=1)
    usable &= radii <= FARTHEST * np.quantile(radii, 0.99)
    origins = np.flatnonzero(usable[shape.faces].all(axis=1))
    faces = shape.faces[origins]
    used = np.flatnonzero(np.bincount(faces.ravel()) if len(faces) else usable)
    distinct, copy_of = distinct_rows(vertices[used])
    if len(distinct) < 3:
        raise InputError(f"{shape.name}: has too few points to show. Export the whole shape.")
    renumbered = np.zeros(len(vertices), np.int64)
    renumbered[used] = copy_of
    return Visible(used[distinct], renumbered[faces], origins if len(faces) else used[distinct])


def _framing(vertices: FloatArray, view: FloatArray) -> Similarity:
    seen = vertices @ view.T
    center = (seen.min(axis=0) + seen.max(axis=0)) / 2
    return Similarity(view.T, float(np.linalg.norm(seen - center, axis=1).max()), center @ view)


def _inward(to_file: Similarity, positions: FloatArray) -> FloatArray:
    return to_file.inverse()(positions)

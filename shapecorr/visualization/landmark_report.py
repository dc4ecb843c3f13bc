"""A page on which any landmark can be checked on any specimen, beside the template."""

import json
from collections.abc import Sequence
from string import Template
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.repair.welding import distinct_rows, grid_cells, proper_faces
from shapecorr.geometry.triangles import face_areas, sum_by, unit_vectors
from shapecorr.shape import Shape
from shapecorr.visualization.exhibits import visible_part
from shapecorr.visualization.page import Json, embedded, packed_shape, page, part
from shapecorr.visualization.paints import palette
from shapecorr.visualization.report import Card, heading, paragraph, text

CELLS = 2_400  # in a preview's area, which leaves about 3,000 vertices and 25 kB
STEPS = 2**10
BONE = 0.87, 0.83, 0.76


class State(NamedTuple):
    """Of one landmark on one specimen."""

    color: str  # "plain", "doubt" or "faint"
    words: str


class Shown(NamedTuple):
    card: Card
    preview: bytes = b""  # none for a specimen that failed
    points: FloatArray | None = None  # (p, 3), in the frame of its mesh
    states: Sequence[State] = ()


def preview(shape: Shape, view: FloatArray) -> bytes:
    """The shape, simplified by clustering its vertices, and seen from `view`, which may mirror."""
    kept, faces, _ = visible_part(shape)
    seen = shape.vertices[kept] @ view.T
    center = (seen.min(axis=0) + seen.max(axis=0)) / 2
    radius = np.linalg.norm(seen - center, axis=1).max()
    points, faces = _simplified((seen - center) / radius, faces)
    inward = np.column_stack([view, -center]) / radius
    return json.dumps(packed_shape(points, faces, STEPS)[0] | {"inward": inward.tolist()}).encode()


def report_page(
    labels: Sequence[str], template: Shown, normals: FloatArray, specimens: Sequence[Shown]
) -> str:
    """`normals` (p, 3) are the template's at its landmarks, from which each is best seen."""
    kinds = [each.card.kind for each in specimens]
    counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in dict.fromkeys(kinds))
    first = _described(template)
    first["normals"] = unit_vectors(normals @ np.array(first["shape"]["inward"])[:, :3].T).tolist()
    body = Template(part("landmarks.html")).substitute(
        title=text(f"Landmarks: {counts}"),
        specimens="".join(map(_article, specimens)),
        template=embedded(first),
        others=text(" ".join(template.card.remarks)),
    )
    return page(body, {"labels": labels, "palette": palette(np.ones(3), BONE)}, ["landmarks.js"])


def _simplified(points: FloatArray, faces: IntArray) -> tuple[FloatArray, IntArray]:
    if len(points) <= CELLS:
        return points, faces
    area = face_areas(points, faces).sum() if len(faces) else np.pi
    cluster = distinct_rows(grid_cells(points, float(np.sqrt(area / CELLS))))[1]
    means = sum_by(cluster, points, 0) / np.bincount(cluster)[:, None]
    return means, cluster[faces][proper_faces(cluster[faces])] if len(faces) else faces


def _article(shown: Shown) -> str:
    card = shown.card
    parts = [heading(card.name, 3), *map(paragraph, card.remarks)]
    if shown.preview:
        parts.append(f'<script type="application/json">{embedded(_described(shown))}</script>')
    return f'\n<article class="{card.kind}" tabindex="0">{"".join(parts)}</article>'


def _described(shown: Shown) -> Json:
    assert shown.points is not None
    shape = json.loads(shown.preview) | {"name": shown.card.name}
    inward = np.array(shape["inward"])
    points = (shown.points @ inward[:, :3].T + inward[:, 3]).round(4)
    return {
        "shape": shape,
        "points": [each.tolist() if np.isfinite(each).all() else None for each in points],
        "states": [each._asdict() for each in shown.states],
    }

"""The pictures that `evaluate` draws: a row for each method, and a column for a few pairs."""

import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.datasets.collection import Collection
from shapecorr.datasets.folders import shape_names
from shapecorr.datasets.ground_truth import Annotated, true_pairs
from shapecorr.evaluation.geodesic_error import GeodesicError
from shapecorr.evaluation.metric import ErrorMetric
from shapecorr.evaluation.scores import Scores
from shapecorr.evaluation.scoring import errors_of, point_errors
from shapecorr.evaluation.tables import printable
from shapecorr.shape import Shape
from shapecorr.visualization.map_pictures import SATURATION, error_picture, heat_bar, map_picture
from shapecorr.visualization.still import Picture, png_bytes, side_by_side, stacked

PAINTED = {"colors.png": "colors", "texture.png": "checker"}
FIGURES = ("errors.png", *PAINTED, "weights.png")


def map_figures(results: Sequence[Scores], collection: Collection) -> dict[str, bytes]:
    read, read_pair = collection.shape, collection.read_pair
    called = shape_names(end for s in results for p in s.pairs for end in (p.source, p.target))
    rows: dict[str, list[tuple[str, Picture]]] = {name: [] for name in ("errors.png", *PAINTED)}

    @cache
    def key(path: Path, paint: str) -> Picture:
        shape = read(path)
        return map_picture(shape, shape, np.arange(len(shape.vertices)), paint=paint)

    for scores in results:
        maps = [
            (p.source, p.target, p.vertex_map) for p in scores.pairs if p.vertex_map is not None
        ]
        if not maps:
            continue
        label, names = printable(scores.label), [printable(called[a]) for a, _, _ in maps]
        pictures = [
            error_picture(read(a), _at_vertices(found, *read_pair(a, b))) for a, b, found in maps
        ]
        legend = f"0 to {SATURATION}% of the diameter"
        rows["errors.png"].append((label, side_by_side([*pictures, heat_bar()], [*names, legend])))
        for name, paint in PAINTED.items() if scores.refined is not False else ():
            pictures, captions = [], []
            for index, (a, b, found) in enumerate(maps):
                if index == 0 or b != maps[index - 1][1]:
                    pictures.append(key(b, paint))
                    captions.append(f"from {printable(called[b])}")
                pictures.append(map_picture(read(a), read(b), found, paint=paint))
                captions.append(names[index])
            rows[name].append((label, side_by_side(pictures, captions)))
    return {name: png_bytes(stacked(each)) for name, each in rows.items() if each}


def weights_figures(models: dict[str, Path]) -> dict[str, bytes]:
    if not models:  # saved maps need not wait for torch
        return {}
    from shapecorr.models.model import load_model
    from shapecorr.visualization.weights import has_weights, weights_figure

    loaded = {name: load_model(path) for name, path in models.items()}
    drawn = {name: model for name, model in loaded.items() if has_weights(model)}
    if not drawn:
        return {}
    content = io.BytesIO()
    weights_figure(drawn).savefig(content, format="png", dpi=150)
    return {"weights.png": content.getvalue()}


def _at_vertices(vertex_map: IntArray, source: Annotated, target: Annotated) -> FloatArray:
    """(n,) errors. Sparse ground truth speaks for the vertices beside it, and NaN for the rest."""
    vertices, (known, true) = source.shape.vertices, true_pairs(source, target)
    errors = np.full(len(vertices), np.nan)
    errors[known] = _of_the_diameter(vertex_map[known], true, target.shape)
    finite = np.abs(vertices).max(axis=1) < 1e50
    known, unknown = np.unique(known[finite[known]]), np.flatnonzero(np.isnan(errors) & finite)
    if len(unknown) and len(known) > 1:
        tree = KDTree(vertices[known])
        reach = 3 * np.median(tree.query(tree.data, [2])[0])
        gaps, nearest = tree.query(vertices[unknown])
        errors[unknown] = np.where(gaps < reach, errors[known[nearest]], np.nan)
    return errors


def _of_the_diameter(found: IntArray, true: IntArray, target: Shape) -> FloatArray:
    """(p,) errors. On a point cloud they are straight, and the diameter is that of its box."""
    if len(target.faces):
        return errors_of(found, true, GeodesicError(target, ErrorMetric(normalize="diameter")))
    points = np.vstack([target.vertices, [np.nan] * 3])  # the last serves for no match
    diagonal = np.linalg.norm(np.nanmax(points, axis=0) - np.nanmin(points, axis=0))
    return point_errors(points[found], points[true], 100 / float(diagonal))

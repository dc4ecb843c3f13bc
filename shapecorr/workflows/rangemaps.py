"""From a collection of whole shapes to a collection of their range maps."""

from collections.abc import Sequence
from numbers import Integral
from pathlib import Path

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.datasets.collection import open_collection
from shapecorr.datasets.ground_truth import Annotated, true_pairs
from shapecorr.errors import InputError, warn
from shapecorr.formats.meshes.depth_images import DEPTH_SUFFIX, write_depth_image
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.formats.output import PathLike, check_output, whole_file
from shapecorr.formats.tables.indices import write_indices
from shapecorr.geometry.ray_casting import UP_AXES, Sight, require_open3d, sights
from shapecorr.geometry.repair.cleaning import FEWEST_VERTICES, normalized
from shapecorr.geometry.triangles import face_areas
from shapecorr.inputs import check_choice
from shapecorr.progress import Progress, silent
from shapecorr.range_map import RangeMap
from shapecorr.record import Record
from shapecorr.shape import Shape

SIDES, VIEWS = range(8, 4097), range(1, 361)


class Rendered(Record):
    output: Path
    train: int  # the number of views in each split
    validation: int
    test: int
    skipped: list[str]  # the names of empty views


def rangemaps(
    folder: PathLike,
    *,
    output: PathLike = "rangemaps",
    resolution: tuple[int, int] = (100, 180),
    views: int = 10,
    up: str = "y",
    reference: PathLike | None = None,
    test: Sequence[str] = (),
    shapes: Sequence[str] = (),
    progress: Progress = silent,
) -> Rendered:
    """Render each shape of a collection from all round, as one that `train` and `evaluate` take.

    Args:
        output: a new or empty folder.
        resolution: width and height.
        views: how many, evenly spaced around `up`: "x", "y", "z", "-x", "-y" or "-z".
        reference, test, shapes: as in `train`. All views of a shape stay in its split.
    """
    check_choice("up", up, UP_AXES)
    if len(resolution) != 2 or not all(_is_in(side, SIDES) for side in resolution):
        raise InputError(f"resolution must be a width and a height from 8 to {SIDES[-1]}.")
    if not _is_in(views, VIEWS):
        raise InputError(f"views must be a whole number from 1 to {VIEWS[-1]}.")
    collection = open_collection(folder, reference=reference, test=test, shapes=shapes)
    output = check_output(output, folder=True)
    if any(output.glob("[!.]*")):  # hidden files are those of Finder, or of a run that was killed
        raise InputError(f"{output}: is not empty, and old views would mix in. Name a new folder.")
    require_open3d()

    splits = {name: getattr(collection, name) for name in ("train", "validation", "test")}
    jobs = [(split, path) for split, paths in splits.items() for path in paths]
    counts, skipped = dict.fromkeys(splits, 0), []
    with whole_file(output) as partial:
        whole = collection.reference.shape
        write_mesh(partial / "reference.ply", whole.vertices, whole.faces, whole.space)
        for done, (split, path) in enumerate(jobs):
            progress("rendering", done / len(jobs), path.stem)
            annotated = collection.read(path)
            faces = _solid_faces(annotated.shape)
            corner_labels = _labels(annotated, collection.reference)[faces]
            seen = sights(annotated.shape.vertices, faces, resolution, views, up)
            for number, sight in enumerate(seen):
                name = f"{path.stem}_view{number:0{len(str(views - 1))}}"
                if _write_view(partial / split / f"{name}{DEPTH_SUFFIX}", sight, corner_labels):
                    counts[split] += 1
                else:
                    skipped.append(name)
                    message = f"{path}: view {number} is empty, and is skipped."
                    warn(message)
        if not any(counts.values()):
            raise InputError(f"{folder}: every view is empty. Raise --resolution, or change --up.")
    return Rendered(output=output, **counts, skipped=skipped)


def _is_in(value: object, allowed: range) -> bool:
    return isinstance(value, Integral) and int(value) in allowed


def _solid_faces(shape: Shape) -> IntArray:
    vertices, usable, _, _ = normalized(shape.vertices)
    faces = shape.faces[usable[shape.faces].all(axis=1)]
    if not face_areas(vertices, faces).any():
        raise InputError(f"{shape.name}: has no surface for rays to hit. Range maps need meshes.")
    return faces


def _labels(annotated: Annotated, reference: Annotated) -> IntArray:
    """(n,), each vertex's own on the reference, or -1."""
    labels = np.full(len(annotated.shape.vertices), -1)
    known, shown = true_pairs(annotated, reference)
    labels[known] = shown
    return labels


def _write_view(path: Path, sight: Sight, corner_labels: IntArray) -> bool:
    """False, and nothing written, if it shows too little to match."""
    candidates = corner_labels[sight.faces]
    nearest = np.where(candidates >= 0, sight.weights, -1).argmax(axis=1)
    labels = candidates[np.arange(len(nearest)), nearest]
    if not (labels >= 0).any():
        return False
    view = RangeMap.of_image(sight.image, sight.camera, name=path.name)
    if len(np.unique(view.faces)) < FEWEST_VERTICES:
        return False
    write_depth_image(path, sight.image, sight.camera)
    write_mesh(path.with_suffix(".ply"), view.vertices, view.faces)
    write_indices(path.with_suffix(".txt"), labels)
    return True

"""The collection after Procrustes alignment: dense correspondences, landmarks and their means."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.landmarks.base import is_present
from shapecorr.formats.landmarks.specimen import Specimen
from shapecorr.formats.landmarks.tps import tps_record
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.formats.output import write_whole
from shapecorr.shape import Shape
from shapecorr.statistics.procrustes import alignment, mean_shape


def aligned_paths(folder: Path, targets: Sequence[Path]) -> list[Path]:
    """The mean shape, the landmarks, and then a mesh for each target."""
    meshes = [folder / "aligned" / "specimens" / f"{target.stem}.ply" for target in targets]
    return [folder / "aligned" / "mean.ply", folder / "aligned" / "landmarks.tps", *meshes]


def write_aligned(
    folder: Path,
    template: Shape,
    points: dict[Path, FloatArray],
    record: Callable[[Path], Specimen],
    curves: Sequence[int],
) -> list[Path]:
    """Write, and return the paths of, the mean shape and the aligned `points` of each specimen.

    A specimen with an unreliable map is aligned, but shapes the mean only if all are such.
    """
    trusted = [target for target in points if record(target).dense_reliable] or list(points)

    def shapes() -> Iterator[tuple[FloatArray, bool]]:
        return ((each.dense, each.mirrored) for each in map(record, trusted))

    mean_path, landmark_path, *mesh_paths = aligned_paths(folder, list(points))
    mean, records = mean_shape(shapes, template.vertices), []
    for target, path in zip(points, mesh_paths, strict=True):
        specimen = record(target)
        align = alignment(specimen.dense, mean, specimen.mirrored)
        _write_like(template, path, align(specimen.dense))
        records.append(tps_record(target.stem, align(points[target]), curves))
    _write_like(template, mean_path, mean)
    write_whole(landmark_path, "".join(records))
    return [mean_path, landmark_path]


def _write_like(template: Shape, path: Path, vertices: FloatArray) -> None:
    whole = np.all(is_present(vertices)[template.faces], axis=1)
    write_mesh(path, vertices, template.faces[whole], template.space)

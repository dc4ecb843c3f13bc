"""The collection after Procrustes alignment: dense correspondences, landmarks and their means."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.landmarks.base import is_present
from shapecorr.formats.landmarks.specimen import Specimen
from shapecorr.formats.landmarks.tps import tps_record
from shapecorr.formats.meshes.ply import PlyFile
from shapecorr.formats.names import stem_of
from shapecorr.formats.output_folder import OutputFolder
from shapecorr.shape import Shape
from shapecorr.statistics.procrustes import alignment, mean_shape

MEAN = "aligned/mean.ply"


def aligned_names(targets: Sequence[Path]) -> list[str]:
    """The mean shape, the landmarks, and then a mesh for each target."""
    meshes = [f"aligned/specimens/{stem_of(target)}.ply" for target in targets]
    return [MEAN, "aligned/landmarks.tps", *meshes]


def write_aligned(
    outputs: OutputFolder,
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

    mean_name, landmark_name, *mesh_names = aligned_names(list(points))
    mean, records = mean_shape(shapes, template.vertices), []
    for target, name in zip(points, mesh_names, strict=True):
        specimen = record(target)
        align = alignment(specimen.dense, mean, specimen.mirrored)
        outputs.write(name, _mesh_like(template, align(specimen.dense)))
        records.append(tps_record(stem_of(target), align(points[target]), curves))
    outputs.write(mean_name, _mesh_like(template, mean))
    outputs.write(landmark_name, "".join(records))
    return outputs.written[-2:]


def _mesh_like(template: Shape, vertices: FloatArray) -> bytes:
    whole = np.all(is_present(vertices)[template.faces], axis=1)
    return PlyFile.encode(vertices, template.faces[whole], template.space)

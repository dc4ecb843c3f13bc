"""Templates with their landmarks, checked against their surfaces and against each other."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError, warn
from shapecorr.formats.landmarks.base import LandmarkFile, is_present
from shapecorr.formats.landmarks.files import landmark_suffix, read_landmarks
from shapecorr.formats.landmarks.pairing import points_in_order
from shapecorr.formats.landmarks.spaces import converted, mesh_space
from shapecorr.formats.landmarks.specimen import Definitions
from shapecorr.formats.landmarks.wrap import WrapPoints
from shapecorr.formats.meshes.depth_images import Intrinsics
from shapecorr.formats.meshes.files import load
from shapecorr.formats.meshes.medical.label_images import Label
from shapecorr.formats.names import folded, listed, stem_of
from shapecorr.formats.output import PathLike
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Anchors
from shapecorr.transfer.template_landmarks import anchored


@dataclass(frozen=True)
class Template:
    path: Path
    shape: Shape
    landmark_path: Path
    file: LandmarkFile
    anchors: Anchors  # in the order of the first template's landmarks
    points: FloatArray  # (p, 3), likewise, where the file has them
    origin: "Template | None" = None  # where the user placed them, if they were carried here


def read_templates(
    meshes: list[Path],
    landmarks: PathLike | Sequence[PathLike],
    intrinsics: Intrinsics = None,
    label: Label = None,
) -> list[Template]:
    templates: list[Template] = []
    for path, landmark_path in _pairs(meshes, landmarks):
        first = templates[0] if templates else None
        templates.append(template := read_template(path, landmark_path, first, intrinsics, label))
        sharing = next(each for each in templates if each.landmark_path == landmark_path)
        if isinstance(template.file, WrapPoints) and not np.array_equal(
            template.shape.faces, sharing.shape.faces
        ):
            raise InputError(
                f"{landmark_path}: Wrap's points name triangles, and {path.name} has other ones "
                f"than {sharing.path.name}. Give each template the file that was picked on it."
            )
    warn_of_unplaced(templates)
    return templates


def warn_of_unplaced(templates: list[Template]) -> None:
    placed = np.any([is_present(template.anchors.points) for template in templates], axis=0)
    if not placed.all():
        first = templates[0]
        lacking = listed([first.file.names[index] for index in np.flatnonzero(~placed)])
        path = (first.origin or first).landmark_path
        warn(f"{path}: has no position for {lacking}, so no specimen will.")


def read_template(
    path: Path,
    landmark_path: Path,
    first: Template | None = None,
    intrinsics: Intrinsics = None,
    label: Label = None,
) -> Template:
    shape = load(path, intrinsics=intrinsics, label=label)
    file = read_landmarks(landmark_path, shape)
    points = points_like(first, file, landmark_path) if first else file.points
    points = converted(points, file.space, mesh_space(path))
    anchors = anchored(points, (first.file if first else file).names, shape, landmark_path)
    return Template(path, shape, landmark_path, file, anchors, points)


def definitions_of(templates: list[Template]) -> Definitions:
    origins = [each.origin or each for each in templates]
    meshes, points = [each.shape.fingerprint for each in origins], [each.points for each in origins]
    return Definitions(templates[0].file.labels, meshes, np.array(points))


def points_like(first: Template, file: LandmarkFile, path: Path) -> FloatArray:
    return points_in_order(file, path, first.file, first.landmark_path)


def _pairs(meshes: list[Path], landmarks: PathLike | Sequence[PathLike]) -> list[tuple[Path, Path]]:
    if isinstance(landmarks, str | os.PathLike):
        given = Path(landmarks)
        return [(path, _namesake(path, given) if given.is_dir() else given) for path in meshes]
    if len(landmarks) != len(meshes) or not meshes:
        raise InputError(
            f"there are {len(meshes)} templates and {len(landmarks)} landmark files. "
            "Give one for each."
        )
    return list(zip(meshes, map(Path, landmarks), strict=True))


def _namesake(mesh: Path, folder: Path) -> Path:
    found = [
        path
        for path in sorted(folder.glob("*"))
        if (suffix := landmark_suffix(path))
        and folded(path.name.removesuffix(suffix)) == folded(stem_of(mesh))
    ]
    if len(found) != 1:
        raise InputError(
            f"{folder}: holds {len(found) or 'no'} landmark files named like {mesh.name}. "
            f"Keep one for each template, such as {stem_of(mesh)}.csv."
        )
    return found[0]

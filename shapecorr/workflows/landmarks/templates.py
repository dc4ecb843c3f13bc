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
from shapecorr.formats.landmarks.spaces import HALF_TURN, converted, mesh_space
from shapecorr.formats.landmarks.wrap import WrapPoints
from shapecorr.formats.meshes.depth_images import Intrinsics
from shapecorr.formats.meshes.files import load
from shapecorr.formats.meshes.medical.label_images import Label
from shapecorr.formats.names import folded, stem_of
from shapecorr.formats.output import PathLike
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Anchors, Projector

# Shares of sqrt(area), which is about 260 mm on a femur.
FARTHEST_OFF = 0.05
NOTICEABLY_OFF = 0.01
ON_THE_SURFACE = 0.002
MUCH_CLOSER = 5  # times, at which another reading of the coordinates must be the right one
TRIED = 50  # landmarks on which other readings are tried
UNIT_RATIOS = (10, 25.4, 100, 1000)


@dataclass(frozen=True)
class Template:
    path: Path
    shape: Shape
    landmark_path: Path
    file: LandmarkFile
    anchors: Anchors  # in the order of the first template's landmarks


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

    placed = np.any([is_present(template.anchors.points) for template in templates], axis=0)
    if not placed.all():
        first = templates[0]
        lacking = listed([first.file.names[index] for index in np.flatnonzero(~placed)])
        message = f"{first.landmark_path}: has no position for {lacking}, so no specimen will."
        warn(message)
    return templates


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
    anchors = _anchored(points, (first.file if first else file).names, shape, landmark_path)
    return Template(path, shape, landmark_path, file, anchors)


def points_like(first: Template, file: LandmarkFile, path: Path) -> FloatArray:
    return points_in_order(file, path, first.file, first.landmark_path)


def listed(labels: Sequence[str], most: int = 5) -> str:
    return ", ".join(labels[:most]) + f" and {len(labels) - most} more" * (len(labels) > most)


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


def _anchored(points: FloatArray, names: list[str], shape: Shape, path: Path) -> Anchors:
    scale, project = clean(shape).scale, Projector(shape)
    # A cloud's surface is known only to about its spacing.
    slack = 0 if len(shape.faces) else len(shape.vertices) ** -0.5 / 2
    present = np.flatnonzero(is_present(points))
    tried = points[present[:: 1 + len(present) // TRIED]]

    def typical_gap(factor: FloatArray | float) -> float:
        gaps = np.linalg.norm(project(tried * factor).points - tried * factor, axis=1)
        return float(np.median(gaps)) / scale

    if (gap := typical_gap(1)) > ON_THE_SURFACE + slack:
        off = f"{path}: the landmarks lie about {gap * scale:.3g} off the surface of {shape.name}"
        close = min(gap / MUCH_CLOSER, NOTICEABLY_OFF)
        if typical_gap(HALF_TURN) < close:
            raise InputError(
                f"{off}, and on it with x and y negated: one file is in LPS and the other in RAS. "
                "Save both again from one 3D Slicer scene, or negate x and y."
            )
        if gap > FARTHEST_OFF:
            for factor in (*UNIT_RATIOS, *(1 / ratio for ratio in UNIT_RATIOS)):
                if typical_gap(factor) < close:
                    raise InputError(
                        f"{off}, and on it when multiplied by {factor:.4g}. "
                        "Save both in the same units."
                    )
            raise InputError(
                f"{off}. Check that they belong to this mesh, in its units, and that one file is "
                "not in LPS and the other in RAS."
            )

    anchors = project(points)
    gaps = np.nan_to_num(np.linalg.norm(anchors.points - points, axis=1))
    worst = gaps.argmax()
    off = f"{path}: landmark {names[worst]} lies {gaps[worst]:.3g} off the surface of {shape.name}."
    if gaps[worst] > (FARTHEST_OFF + slack) * scale:
        raise InputError(
            f"{off} Move it there or mark it as missing, and check the units, and LPS against RAS."
        )
    if gaps[worst] > (NOTICEABLY_OFF + slack) * scale:
        warn(f"{off} Its closest point is used.")
    return anchors

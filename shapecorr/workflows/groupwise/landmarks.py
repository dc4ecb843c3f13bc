"""Landmarks that were placed once: from wherever that was to the mean, and from there to all."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from shapecorr.errors import InputError, held_warnings, warn
from shapecorr.formats.landmarks.base import Placed
from shapecorr.formats.landmarks.files import is_wrap_file, landmark_suffix, read_landmarks
from shapecorr.formats.landmarks.spaces import converted, mesh_space
from shapecorr.formats.maps import map_name, read_map, write_map
from shapecorr.formats.meshes.medical.label_images import Label
from shapecorr.formats.meshes.writing import write_mesh
from shapecorr.formats.names import folded, stem_of
from shapecorr.formats.output import PathLike, write_whole
from shapecorr.formats.output_folder import OutputFolder
from shapecorr.groupwise.anchoring import between, on_the_fit
from shapecorr.groupwise.fits import OUTLIER
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.shape import Shape
from shapecorr.transfer.anchors import Anchors, Projector
from shapecorr.workflows.groupwise.fitting import SpecimenFiles
from shapecorr.workflows.landmarks.folder import (
    Landmarked,
    LandmarkFolder,
    adopt_earlier_files,
    check_names,
)
from shapecorr.workflows.landmarks.placement import Placement
from shapecorr.workflows.landmarks.templates import (
    Template,
    listed,
    read_template,
    warn_of_unplaced,
)
from shapecorr.workflows.options import MatchOptions, digest

EXACTLY_ON, OFF_THE_FIT = 1e-4, 0.02  # of sqrt(area)
NAME = "mean.ply"


def namesake(landmarks: Path, meshes: Sequence[Path], label: Label) -> Template | None:
    """The landmarks on the mesh that they are named like, if there is one."""
    stem = folded(landmarks.name.removesuffix(landmark_suffix(landmarks)))
    named = [mesh for mesh in meshes if folded(stem_of(mesh)) == stem]
    if not named and stem != stem_of(NAME) and is_wrap_file(landmarks):
        raise InputError(
            f"{landmarks}: Wrap's points do not show which mesh they were picked on. Name the file "
            f"like that mesh, such as {stem_of(meshes[0])}{landmarks.suffix} or "
            f"mean{landmarks.suffix}."
        )
    return read_template(named[0], landmarks, label=label) if named else None


def on_the_reference(
    group: Groupwise,
    landmarks: Path,
    named: Template | None,
    likenesses: Sequence[Path],
    label: Label,
) -> Template:
    """The landmarks on the shape that the maps start from, both as files among the records.

    `likenesses` are meshes with the mean's own vertices: a template, and the mean as it was.
    """
    folder, shape = group.records / "landmarks", group.reference.shape
    write_mesh(folder / NAME, shape.vertices, shape.faces, shape.space)
    host = named or _host(group, landmarks, likenesses, label)
    anchors = host.anchors
    if host.path in group.surveys:
        anchors = _from_specimen(group, host)
    anchors = Projector(shape)(between(shape.vertices, anchors))
    points = converted(anchors.points, mesh_space(folder / NAME), host.file.space)
    path = folder / f"mean{landmark_suffix(landmarks)}"
    write_whole(path, host.file.text_for(Placed("mean", points, anchors.faces, anchors.weights)))
    return Template(folder / NAME, shape, path, host.file, anchors, anchors.points, origin=host)


def landmark_outputs(
    outputs: OutputFolder, landmarks: PathLike | None, specimens: list[Path]
) -> OutputFolder:
    """The folder of the specimens' landmarks, checked. Without `landmarks`, ours leave it."""
    inner = outputs.subfolder("landmarks", outputs.command)
    if landmarks is not None:
        adopt_earlier_files(inner)
        inner.writable(Path(landmarks).name)
        check_names(inner, specimens, landmark_suffix(Path(landmarks)), dense=False)
    return inner


def place_on_all(
    group: Groupwise,
    files: SpecimenFiles,
    template: Template,
    outputs: OutputFolder,
    estimate_missing: bool,
) -> Landmarked:
    maps = template.path.with_name("maps")
    for path, fit in group.fits.items():  # the atlas's verdict counts, and not that on the pair
        verdict = {"reliable": fit.verdict != OUTLIER, "reason": fit.reason}
        write_map(maps / map_name(template.path, path), read_map(fit.job.record) | verdict)
    warn_of_unplaced([template])
    options, model = (
        MatchOptions(label=files.parts.label),
        group.model if estimate_missing else None,
    )
    placement = Placement(
        [template], outputs.folder, maps, options, False, estimate_missing, model=model
    )
    pending = [path for path in group.fits if not placement.is_done(path)]
    outcomes = files.batch.run(placement, pending, "placing landmarks", files.progress)
    return LandmarkFolder(outputs, placement, [*group.fits]).fill(outcomes)


def _host(group: Groupwise, landmarks: Path, likenesses: Sequence[Path], label: Label) -> Template:
    """The mesh that the landmarks lie closest to.

    A mean changes with each added specimen, so the one that they were placed on is kept.
    """
    mean, folder = group.mean.shape, group.records / "landmarks"
    kept, current = folder / f"{digest(landmarks)}.ply", folder / "current.ply"
    write_mesh(current, mean.vertices, mean.faces, mean.space)
    best: tuple[float, Template] | None = None
    hosts = [*filter(Path.exists, (kept, *likenesses, current, *group.fits))]
    # Wrap's points lie on any mesh, so only the mean that was shown counts.
    if is_wrap_file(landmarks):
        hosts = [next(filter(Path.exists, (kept, likenesses[-1], current)))]
    for path in hosts:
        with suppress(InputError), held_warnings():
            found = read_template(path, landmarks, label=label)
            own = converted(found.file.points, found.file.space, mesh_space(path))
            gap = float(np.nanmedian(np.linalg.norm(found.anchors.points - own, axis=1)))
            fits = path in group.fits or _has_the_vertices_of(mean, found.shape)
            if fits and (best is None or gap < best[0]):
                best = gap, found
        if best and best[0] < EXACTLY_ON * group.mean.scale:
            break
    if best is None:
        read_landmarks(landmarks, mean)  # a damaged file has a message of its own
        raise InputError(
            f"{landmarks}: its landmarks lie neither on the mean nor on a specimen. Name the file "
            "like the mesh that it belongs to, to learn more."
        )
    host = read_template(best[1].path, landmarks, label=label)  # with its warnings
    if host.path not in group.fits:
        write_mesh(kept, host.shape.vertices, host.shape.faces, host.shape.space)
    return host


def _has_the_vertices_of(mean: Shape, other: Shape) -> bool:
    return mean.vertices.shape == other.vertices.shape and np.array_equal(mean.faces, other.faces)


def _from_specimen(group: Groupwise, host: Template) -> Anchors:
    if host.path in group.errors:
        raise group.errors[host.path]
    anchors, gaps = on_the_fit(group, host.path, host.anchors.points)
    problems = []
    if group.fits[host.path].verdict == OUTLIER:
        problems.append(f"{host.path.name} is an outlier")
    if far := [host.file.names[index] for index in np.flatnonzero(gaps > OFF_THE_FIT)]:
        problems.append(f"the mean does not reach {listed(far)} on {host.path.name}")
    for problem in problems:
        message = f"{host.landmark_path}: {problem}. Check the result, or place them on {NAME}."
        warn(message)
    return anchors

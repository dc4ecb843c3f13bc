"""The checks that `atlas` and `validate` make of their arguments, before any work."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shapecorr.arrays import FloatArray
from shapecorr.datasets.folders import companions
from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.landmarks.files import LANDMARK_SUFFIXES
from shapecorr.formats.landmarks.pairing import most_typical, points_in_order
from shapecorr.formats.meshes.medical.label_images import Label
from shapecorr.formats.names import folded, stem_of
from shapecorr.formats.output import PathLike, check_output
from shapecorr.formats.output_folder import RECORDS
from shapecorr.groupwise.guides import Guides
from shapecorr.workflows.landmarks.templates import read_template
from shapecorr.workflows.match_many import target_files
from shapecorr.workflows.options import MatchOptions, check_options

OF_ONE_PAIR = ("pins", "initial", "intrinsics")


def specimens_in(folder: PathLike) -> list[Path]:
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: is not a folder. Name the folder that holds the specimens.")
    return target_files(folder, [])


def kept_among(paths: Sequence[Path], names: str | Sequence[str]) -> list[Path]:
    by_name = {folded(name): path for path in paths for name in (stem_of(path), path.name)}
    names = [names] if isinstance(names, str) else names
    for name in names:
        if folded(name) not in by_name:
            raise InputError(
                f"'{name}' is to be kept, but is not among the specimens. Check the name."
            )
    return [by_name[folded(name)] for name in names]


def records_in(output: PathLike, folder: PathLike) -> Path:
    """Where a run keeps what lets it go on."""
    if check_output(output, folder=True).exists() and Path(output).samefile(folder):
        raise InputError(f"{output}: holds the specimens. Choose another output folder.")
    return Path(output, RECORDS, "atlas")


def check_group_options(options: MatchOptions) -> None:
    check_options(options, None)
    for name in OF_ONE_PAIR:
        if options.get(name) is not None:
            raise InputError(f"'{name}' belongs to one pair of shapes, not to a folder. Drop it.")
    if options.get("mirror") == "yes":
        raise InputError(
            "not all specimens can be mirror images of their mean. Give their sides in a table."
        )


def own_landmarks(
    files: dict[Path, Path], label: Label
) -> tuple[list[str], dict[Path, FloatArray], dict[Path, ShapecorrError]]:
    """The labels that most files have, and all points in their order."""
    found, observed, errors = {}, {}, {}
    for mesh, path in files.items():
        try:
            template = read_template(mesh, path, label=label)
            found[mesh] = replace(template.file, points=template.anchors.points)
        except ShapecorrError as error:
            errors[mesh] = error
    if not found:
        return [], {}, errors
    typical = most_typical(found)
    for mesh, file in found.items():
        try:
            observed[mesh] = points_in_order(file, files[mesh], found[typical], files[typical])
        except InputError as error:
            errors[mesh] = error
    return found[typical].names, observed, errors


def guide_files(folder: PathLike | None, specimens: list[Path]) -> dict[Path, Path]:
    """The landmark files in a folder that are named like specimens."""
    if folder is None:
        return {}
    there = {Path(folder, mesh.name): mesh for mesh in specimens}
    if not (found := companions(Path(folder), [*there], LANDMARK_SUFFIXES)):
        raise InputError(
            f"{folder}: is no folder with landmark files that are named like the specimens, such "
            f"as {stem_of(specimens[0])}.csv. Check the path and the names."
        )
    return {there[mesh]: file for mesh, file in found.items()}


def read_guides(files: dict[Path, Path], label: Label) -> Guides:
    """A file that cannot be used is an error, since its specimen would be fitted otherwise."""
    labels, points, errors = own_landmarks(files, label)
    for error in errors.values():
        raise error
    return Guides(labels, points)

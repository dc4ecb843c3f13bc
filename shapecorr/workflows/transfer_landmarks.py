"""From a template's landmarks to those of every specimen, with files for statistics."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from shapecorr.errors import InputError, warn
from shapecorr.formats.landmarks.files import landmark_suffix
from shapecorr.formats.names import stem_of
from shapecorr.formats.output import PathLike, check_output
from shapecorr.formats.output_folder import OutputFolder
from shapecorr.formats.tables.specimens import read_specimen_table
from shapecorr.matching.given import MapLike
from shapecorr.progress import Progress, silent
from shapecorr.workflows.batch import Batch
from shapecorr.workflows.given_map import files_named, refuse_idle_options
from shapecorr.workflows.groupwise.atlas_folder import model_of
from shapecorr.workflows.landmarks.aligned import MEAN
from shapecorr.workflows.landmarks.folder import (
    Landmarked,
    LandmarkFolder,
    adopt_earlier_files,
    check_names,
)
from shapecorr.workflows.landmarks.placement import Placement
from shapecorr.workflows.landmarks.templates import read_templates
from shapecorr.workflows.match_many import target_files
from shapecorr.workflows.options import MatchOptions, check_options


def transfer_landmarks(
    template: PathLike | Sequence[PathLike],
    landmarks: PathLike | Sequence[PathLike],
    targets: PathLike | Sequence[PathLike],
    *,
    output: PathLike = "landmarks",
    dense: bool = False,
    estimate_missing: bool = False,
    specimens: PathLike | None = None,
    workers: int | None = 1,
    scheduler: str | None = None,
    map: MapLike | None = None,
    progress: Progress = silent,
    **options: Unpack[MatchOptions],
) -> Landmarked:
    """Place a template's landmarks on each target, and write them in the format that they came in.

    Specimens that an earlier run finished with the same input are not matched again, and
    corrections to their files are kept. Of several targets, a bad one costs only itself.

    Args:
        template: a mesh file. With several, or a folder, each landmark is their median.
        landmarks: a file for each template, or a folder of files that are named like them.
        targets: mesh files, or folders of them.
        output: the folder for a file a target, all.tps, all.csv and report.html.
        dense: also write the Procrustes-aligned specimens and their mean, to `output`/aligned.
        estimate_missing: estimate the landmarks on parts that a specimen lacks, and mark them.
            If the template is an atlas's mean.ply, its shape model makes the estimates.
        specimens: a table with the name and side of templates and targets, which settles `mirror`.
        workers, scheduler: as in `match_many`.
        map: in place of matching, a folder from `match_many`, or the map of a single pair.
        options: those of `match`.

    Raises:
        InputError: a template, its landmarks, an option, the output or the only target is unusable.
    """
    check_options(options, map)
    batch = Batch(workers, scheduler)
    folder = check_output(output, folder=True)
    templates = read_templates(
        target_files(template, []), landmarks, options.get("intrinsics"), options.get("label")
    )
    paths = target_files(targets, [each.path for each in templates])
    inputs = [*paths, *files_named(map, specimens, *options.values())]
    inputs += [path for each in templates for path in (each.path, each.landmark_path)]
    outputs = OutputFolder(folder, inputs, command="transfer landmarks")
    placement = Placement(templates, folder, map, options, dense, estimate_missing)
    if estimate_missing:
        placement.model = model_of([each.path for each in templates])
    _check(placement, paths, specimens)
    if specimens is not None:
        placement.sides = _sides(specimens, [each.path for each in templates], paths)
    adopt_earlier_files(outputs)
    placement.dense |= outputs.owns(MEAN)  # or it would go stale
    check_names(outputs, paths, landmark_suffix(templates[0].landmark_path), placement.dense)

    pending = [path for path in paths if not placement.is_done(path)]
    if pending and map is None:
        placement.matcher.check(elsewhere=bool(scheduler))
    outcomes = batch.run(placement, pending, "placing landmarks", progress)
    if len(paths) == 1 and pending and (error := outcomes[paths[0]].error):
        raise error
    with outputs:
        result = (landmarked := LandmarkFolder(outputs, placement, paths)).fill(outcomes)
        left_out = landmarked.keep_others()
    if left_out:
        warn(
            f"{result.files[0]} and the other combined files now leave out {len(left_out)} earlier "
            f"specimens, such as {left_out[0]}. Run the command on all specimens to include them."
        )
    return result


def _sides(table: PathLike, templates: list[Path], targets: list[Path]) -> dict[str, str]:
    found = read_specimen_table(table, [*targets, *templates]).sides
    sides = {stem_of(mesh): side for mesh, side in found.items()}
    if unknown := [each for each in templates if stem_of(each) not in sides]:
        raise InputError(
            f"{table}: does not give the side of the template {stem_of(unknown[0])}. Add a row for "
            "it, with left or right in a column 'side'."
        )
    return sides


def _check(placement: Placement, targets: list[Path], table: PathLike | None) -> None:
    templates, given, options = placement.templates, placement.given_map, placement.options
    if not targets:
        raise InputError("there are no specimens. Name mesh files, or a folder of them.")
    if len(templates) * len(targets) > 1:
        if options.get("pins") is not None:
            raise InputError("pins belong to one pair of shapes. Name one template and one target.")
        if options.get("initial") is not None:
            raise InputError(
                "an initial map belongs to one pair. Name one template and one target."
            )
        if given is not None and not any(map(Path.is_dir, files_named(given))):
            raise InputError(
                "a map belongs to one pair of shapes. For several, name the folder of their maps."
            )

    refuse_idle_options(given, options)
    if given is not None and table is not None:
        raise InputError("the sides in --specimens guide a match, and --map makes none. Drop one.")

"""From a template's landmarks to those of every specimen, with files for statistics."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError, ShapecorrError, warn
from shapecorr.formats.landmarks.combined import Configuration, combined_csv, combined_tps
from shapecorr.formats.names import stem_of
from shapecorr.formats.output import PathLike, check_output
from shapecorr.formats.output_folder import RECORDS, OutputFolder
from shapecorr.formats.tables.specimens import read_specimen_table
from shapecorr.matching.given import MapLike
from shapecorr.progress import Progress, silent
from shapecorr.record import Record
from shapecorr.visualization.landmark_report import Shown, State, preview, report_page
from shapecorr.visualization.report import Card
from shapecorr.workflows.batch import Batch
from shapecorr.workflows.given_map import files_named, refuse_idle_options
from shapecorr.workflows.landmarks.aligned import MEAN, aligned_names, write_aligned
from shapecorr.workflows.landmarks.placement import Placement
from shapecorr.workflows.landmarks.report import Row, shown, summary, worst_first
from shapecorr.workflows.landmarks.templates import Template, read_templates
from shapecorr.workflows.match_many import Failed, target_files
from shapecorr.workflows.options import MatchOptions, check_options
from shapecorr.workflows.scenes import smooth_normals

COMBINED = ("all.tps", "all.csv", "report.html")


class Landmarked(Record):
    labels: list[str]
    files: list[Path]  # those that cover all specimens
    specimens: list[Row]  # worst first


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
    outputs = OutputFolder(folder, inputs)
    if not outputs.has_ledger and (records := [*folder.glob(f"{RECORDS}/*.npz")]):
        for name in *COMBINED, *aligned_names(records):
            outputs.adopt(name, keep_a_copy=True)
    dense = dense or outputs.owns(MEAN)  # or it would go stale
    placement = Placement(templates, folder, map, options, dense, estimate_missing)
    _check(placement, paths, specimens)
    _check_outputs(outputs, placement, paths)
    if specimens is not None:
        placement.sides = _sides(specimens, [each.path for each in templates], paths)

    pending = [path for path in paths if not placement.is_done(path)]
    if pending and map is None:
        placement.matcher.check(elsewhere=bool(scheduler))
    outcomes = batch.run(placement, pending, "placing landmarks", progress)
    errors = {path: outcome.error for path, outcome in outcomes.items() if outcome.error}
    rows, pages, configurations = _gather(placement, paths, errors)
    if len(paths) == 1 and errors:
        raise errors[paths[0]]
    for row in rows:
        if not row["error"]:
            row["resumed"] = row["target"] not in outcomes

    first, rows = templates[0], worst_first(rows)
    files = [folder / name for name in COMBINED]
    contents = (
        combined_tps(configurations, first.file.curves),
        combined_csv(first.file.names, configurations),
        _report(placement, [pages[row["target"]] for row in rows]),
    )
    if left_out := placement.others(paths):
        warn(
            f"{files[0]} and the other combined files now leave out {len(left_out)} earlier "
            f"specimens, such as {left_out[0]}. Run the command on all specimens to include them."
        )
    with outputs:
        if dense and configurations:
            points = {row["target"]: row["points"] for row in rows if not row["error"]}
            in_order = {path: points[path] for path in paths if path in points}
            curves = first.file.curves
            files += write_aligned(outputs, first.shape, in_order, placement.record, curves)
        for name, content in zip(COMBINED, contents, strict=True):
            outputs.write(name, content)
    return Landmarked(labels=first.file.names, files=files, specimens=rows)


def _report(placement: Placement, specimens: list[Shown]) -> str:
    first, *others = placement.templates
    card = Card(first.path.name, "template", [f"With {each.path.name}." for each in others])
    states = [State("plain", label) for label in first.file.names]
    template = Shown(card, preview(first.shape, placement.view), first.anchors.points, states)
    return report_page(first.file.names, template, _outward(first), specimens)


def _outward(template: Template) -> FloatArray:
    """(p, 3), the normal at each landmark, however the faces are wound."""
    anchors, vertices = template.anchors, template.shape.vertices
    normals = smooth_normals(template.shape)[anchors.corners].sum(axis=1)
    radial = np.nan_to_num(anchors.points - np.nanmean(vertices, axis=0))
    return normals * np.sign(np.vdot(normals, radial)) if len(template.shape.faces) else radial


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


def _check_outputs(outputs: OutputFolder, placement: Placement, targets: list[Path]) -> None:
    for target in targets:
        if (path := placement.landmark_path(target)).name.casefold() in COMBINED:
            raise InputError(f"{target}: its landmarks would be written to {path}. Rename it.")
        outputs.writable(path.name)  # its record tells whether the user has corrected it
    outputs.check(*COMBINED, *(aligned_names(targets) if placement.dense else ()))


def _gather(
    placement: Placement, targets: list[Path], errors: dict[Path, ShapecorrError]
) -> tuple[list[Row], dict[Path, Shown], list[Configuration]]:
    """Each specimen's row, page and landmarks. Unreadable corrections join the `errors`."""
    rows: list[Row] = []
    pages, configurations = {}, []
    for target in targets:
        try:
            if target in errors:
                raise errors[target]
            specimen, corrected = placement.result(target)
        except ShapecorrError as error:
            errors[target] = error
            rows.append(Failed(target=target, error=str(error)))
            pages[target] = shown(rows[-1], None, [])
            continue
        output, labels = placement.landmark_path(target), placement.templates[0].file.names
        rows.append(summary(target, output, specimen, labels, corrected))
        pages[target] = shown(rows[-1], specimen, labels)
        configurations.append(
            Configuration(
                stem_of(target),
                specimen.points,
                specimen.confidence,
                specimen.mirrored,
                specimen.reliable,
                specimen.expected_error,
                specimen.doubtful,
                specimen.estimated if placement.estimate_missing else None,
            )
        )
    return rows, pages, configurations

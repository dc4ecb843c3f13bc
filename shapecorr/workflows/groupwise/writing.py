"""What an atlas leaves in its folder."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.landmarks.morphometrics import (
    curveslide_csv,
    slicermorph_json,
    surfslide_csv,
)
from shapecorr.formats.landmarks.spaces import converted, mesh_space
from shapecorr.formats.landmarks.tps import tps_record
from shapecorr.formats.names import stem_of
from shapecorr.formats.tables.specimens import SpecimenTable
from shapecorr.groupwise.analysis import Analysis
from shapecorr.groupwise.fits import FAILED
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.visualization.score_plot import Scatter, score_pdf
from shapecorr.workflows.groupwise.atlas_folder import (
    INHERITED,
    MODEL,
    NOTES,
    NOTES_VERSION,
    SCORE_HEADINGS,
)
from shapecorr.workflows.groupwise.configurations import Configurations
from shapecorr.workflows.groupwise.outputs import Cell, Outputs
from shapecorr.workflows.groupwise.report import shown_modes
from shapecorr.workflows.options import MatchOptions


def meshes(outputs: Outputs, group: Groupwise) -> None:
    model = group.model
    outputs.mesh("mean.ply", model.faces, model.mean, model.space)
    model.save(outputs.draft(MODEL))
    for number, moves in enumerate(shown_modes(model), 1):
        outputs.mesh(f"modes/pc{number}_minus.ply", model.faces, model.mean - moves, model.space)
        outputs.mesh(f"modes/pc{number}_plus.ply", model.faces, model.mean + moves, model.space)
    for path in group.fits:
        _on_specimen(outputs, "fitted", group, path)


def notes(outputs: Outputs, group: Groupwise, table: SpecimenTable, options: MatchOptions) -> None:
    """For `AtlasFolder`. They are no part of the model, which may be shared without the table."""
    columns = table.columns.items()
    study = {
        "version": NOTES_VERSION,
        "members": [*map(stem_of, group.members)],
        "rigid": bool(group.is_rigid),
        "typical": group.typical._asdict(),
        "options": {name: value for name, value in options.items() if name in INHERITED},
        "columns": {h: {stem_of(p): cell for p, cell in cells.items()} for h, cells in columns},
    }
    outputs.write(NOTES, json.dumps(study, indent=1, default=str))


def scores(
    outputs: Outputs,
    group: Groupwise,
    analysis: Analysis,
    paths: Sequence[Path],
    heading: str,
    column: Mapping[Path, str] | None,
) -> Scatter:
    """Returns the plot, which is coloured by the column, or else by side."""
    names, side = [f"PC{index + 1}" for index in range(len(group.model.shares))], group.side
    sides = {path: fit.side(side) for path, fit in group.fits.items()}
    rows: list[Sequence[Cell]] = [[*SCORE_HEADINGS, *names]]
    for path in paths:
        if fit := group.fits.get(path):
            size = analysis.sizes[path]
            rows.append([stem_of(path), size, sides[path], fit.verdict, *analysis.scores[path]])
        else:
            rows.append([stem_of(path), None, None, FAILED, *[None] * len(names)])
    outputs.table("scores.csv", rows)
    variances = zip(names, group.model.variances, group.model.shares, strict=True)
    outputs.table("variance.csv", [("component", "variance", "share"), *variances])

    members, cells = set(group.members), sides if column is None else column
    scatter = Scatter(
        [stem_of(path) for path in group.fits],
        np.array([analysis.scores[path] for path in group.fits]),
        group.model.shares,
        np.array([path not in members for path in group.fits]),
        heading,
        [cells.get(path, "") for path in group.fits],
    )
    outputs.write("scores.pdf", score_pdf(scatter))
    return scatter


def configurations(
    outputs: Outputs,
    points: Configurations,
    placed: Mapping[Path, FloatArray],
    guessed: Mapping[Path, Sequence[int]],
) -> str:
    """For geomorph and SlicerMorph. Returns a note if any points are estimates."""
    if not (scheme := points.scheme).labels:
        return ""
    on_the_mean = converted(points.on_the_mean, points.group.mean.shape.space, "LPS")
    outputs.write("mean_points.mrk.json", slicermorph_json(scheme, on_the_mean))
    records, estimates = [], []
    for path, own, estimated in points.of_members(placed, guessed):
        outputs.write(f"slicermorph/{stem_of(path)}.mrk.json", slicermorph_json(scheme, own))
        records.append(tps_record(stem_of(path), own))
        estimates += [
            (stem_of(path), int(at) + 1, scheme.labels[at]) for at in np.flatnonzero(estimated)
        ]
    outputs.write("geomorph/points.tps", "".join(records))
    if len(scheme.sliders):
        outputs.write("geomorph/curveslide.csv", curveslide_csv(scheme))
    if len(scheme.surface):
        outputs.write("geomorph/surfslide.csv", surfslide_csv(scheme))
    if not estimates:
        return ""
    outputs.table("estimated.csv", [("name", "point", "label"), *estimates])
    return (
        f"{len(estimates):,} of the {len(records) * len(scheme.labels):,} points for geomorph and "
        "SlicerMorph lie where a specimen has no surface, and are estimates. estimated.csv lists "
        "them."
    )


def asymmetry(
    outputs: Outputs, group: Groupwise, found: Iterable[tuple[Path, FloatArray, float]]
) -> dict[str, FloatArray]:
    """Returns the members' mean and standard deviation at each vertex."""
    mean, members = group.mean, set(group.members)
    count, total, squares = np.zeros((3, len(mean.vertices)))
    rows: list[Sequence[Cell]] = [("name", "asymmetry", "percent")]
    for path, values, to_own in found:
        _on_specimen(outputs, "asymmetry", group, path, asymmetry=to_own * values)
        size = np.sqrt(np.nanmean(values[mean.samples] ** 2))
        rows.append((stem_of(path), to_own * size, 100 * size / mean.scale))
        if path in members:
            count += np.isfinite(values)
            total += np.nan_to_num(values)
            squares += np.nan_to_num(values) ** 2
    count[count < 2] = np.nan
    variance = (squares - total**2 / count).clip(min=0) / (count - 1)
    maps = {"directional": total / count, "fluctuating": np.sqrt(variance)}
    outputs.mesh("asymmetry.ply", mean.shape.faces, mean.vertices, mean.shape.space, **maps)
    outputs.table("asymmetry.csv", rows)
    return maps


def _on_specimen(
    outputs: Outputs, folder: str, group: Groupwise, path: Path, **values: FloatArray
) -> None:
    """A mirror image's triangles are wound the other way, to face outward still."""
    faces = group.model.faces[:, ::-1] if group.fits[path].mirrored else group.model.faces
    points, estimated = group.completed(path)
    name, marks = f"{folder}/{stem_of(path)}.ply", estimated.astype(np.uint8)
    outputs.mesh(name, faces, points, mesh_space(path), estimated=marks, **values)

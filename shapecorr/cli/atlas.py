from collections import Counter
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import FAILED, UNRELIABLE, reporting, show, tell, warn
from shapecorr.formats.names import listed

if TYPE_CHECKING:
    from shapecorr.workflows.atlas import AtlasResult
    from shapecorr.workflows.groupwise.validation import Validation

Output = Annotated[Path, Option("-o", "--output", help="The folder to write.")]
Table = Annotated[
    Path | None,
    Option(
        metavar="TABLE",
        help="A CSV file with a row for each specimen: its name, perhaps its side (left or right), "
        "and any other columns.",
    ),
]
GO_ON = "Run the same command to go on."


@options.matching("pins", "initial", "intrinsics")
def atlas(
    folder: Annotated[Path, Argument(help="A folder of three or more meshes of one kind.")],
    output: Output = Path("atlas"),
    template: Annotated[
        Path | None,
        Option(metavar="MESH", help="Gives the mean its vertices. Default: an even mesh."),
    ] = None,
    vertices: Annotated[
        int | None, Option(help="About how many vertices the mean gets. Default: 5000.")
    ] = None,
    with_size: Annotated[
        bool, Option("--with-size", help="Keep size in the model and the scores.")
    ] = False,
    guide: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Landmark files, named like specimens, that pin their fits."),
    ] = None,
    landmarks: Annotated[
        Path | None,
        Option(metavar="FILE", help="Landmarks on the mean, the template or any one specimen."),
    ] = None,
    estimate_missing: Annotated[
        bool,
        Option("--estimate-missing", help="Estimate landmarks on lost parts, and mark them so."),
    ] = False,
    specimens: Table = None,
    color_by: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of the table that colours the plot.")
    ] = None,
    semilandmarks: Annotated[int, Option(help="How many to spread over the surface.")] = 200,
    curves: Annotated[
        list[str] | None,
        Option(
            "--curve",
            metavar="FIRST..LAST",
            help="Landmarks that slide along the curve between two that stay; repeatable.",
        ),
    ] = None,
    bilateral: Annotated[
        bool, Option("--bilateral", help="Map the asymmetry of specimens that have two sides.")
    ] = False,
    keep: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A specimen that shapes the mean even if flagged; repeatable."),
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    *,
    matching: options.Matching,
    strict: Annotated[
        bool,
        Option("--strict", help="Exit with status 3 if a specimen or a landmark is flagged."),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Find the mean shape of a folder of specimens, and how they vary. A second run goes on."""
    with reporting(GO_ON) as progress:
        from shapecorr.workflows.atlas import atlas

        result = atlas(
            folder,
            output=output,
            template=template,
            vertices=vertices,
            with_size=with_size,
            guide=guide,
            landmarks=landmarks,
            estimate_missing=estimate_missing,
            specimens=specimens,
            color_by=color_by,
            semilandmarks=semilandmarks,
            curves=curves or (),
            bilateral=bilateral,
            keep=keep or (),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            **matching,
        )
    for row in result.specimens:
        row.pop("landmarks", None)  # they are in the files, and JSON has no NaN
        if any(map(isnan, row.get("scores", ()))):
            row["scores"] = [None] * len(row["scores"])
        if row.error is not None:
            tell(f"error: {row.error}")
        elif row.reason:
            fate = "shapes the mean all the same" if row.in_mean else "is kept out of the mean"
            advice = "" if row.in_mean else " To overrule that, name it with --keep."
            warn(f"{row.target} ({row.verdict}) {fate}: {row.reason}{advice}")
        elif row.doubtful:
            warn(f"{row.target}: check {listed(row.doubtful)}, where the map is doubtful.")
    show({"output": output} | result, _atlas_described(result, output), as_json)
    if any(row.error for row in result.specimens):
        raise typer.Exit(FAILED)
    if strict and any(row["reason"] or row["doubtful"] for row in result.specimens):
        raise typer.Exit(UNRELIABLE)


@options.matching("pins", "initial", "intrinsics")
def validate(
    folder: Annotated[
        Path, Argument(help="A folder of meshes, each with a landmark file of the same stem.")
    ],
    output: Output = Path("validation"),
    specimens: Table = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    *,
    matching: options.Matching,
    as_json: options.Json = False,
) -> None:
    """Measure how far automatic landmarks lie from your own, leaving out one specimen at a time."""
    with reporting(GO_ON) as progress:
        from shapecorr.workflows.validate import validate

        result = validate(
            folder,
            output=output,
            specimens=specimens,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            **matching,
        )
    for row in result.failed:
        tell(f"error: {row.error}")
    show({"output": output} | result, _validation_described(result, output), as_json)
    if result.failed:
        raise typer.Exit(FAILED)


def _atlas_described(result: "AtlasResult", output: Path) -> str:
    done = [row for row in result.specimens if row.error is None]
    distinct = [row.target.name for row in done if row.distinct]
    shares = ", ".join(f"{share:.0%}" for share in result.variance_shares[:3])
    sides = Counter(row.side for row in done)
    counts = {
        "Left": sides["left"],
        "Right": sides["right"],
        "Mirror images of the mean": sides["mirrored"],
        "Matched through a neighbour": sum(row.through is not None for row in done),
        "Kept from an earlier run": sum(row.resumed for row in done),
    }
    return "\n".join(
        [
            f"Wrote the mean of {sum(row.in_mean for row in done):,} of "
            f"{len(result.specimens):,} specimens to {output}.",
            *(f"{what}: {count:,}." for what, count in counts.items() if count),
            *[f"Distinct, but in the mean: {listed(distinct, 10)}."] * bool(distinct),
            f"The first principal components hold {shares} of the variance.",
            *(f"Wrote {path}" for path in result.files),
        ]
    )


def _validation_described(result: "Validation", output: Path) -> str:
    def shown(value: float | None) -> str:
        return "unknown" if value is None else f"{value:.3g}"

    worst = max(result.landmarks, key=lambda row: row.bias_from_best_template or 0)
    return (
        f"Leave-one-out error on {len(result.specimens):,} specimens: {shown(result.error)}% of "
        f"sqrt(area), or {shown(result.error_in_units)} in the files' units.\n"
        f"Share of the observer's shape variance: {shown(result.variance_kept)}, with a "
        f"correlation of {shown(result.correlation)}.\n"
        f"Best template: {result.best_template}, with an error of "
        f"{shown(result.best_template_error)}%. Its largest bias is "
        f"{shown(worst.bias_from_best_template)}%, at {worst.label}.\n"
        f"Wrote {output / 'report.html'}, summary.json, specimens.csv and landmarks.csv."
    )

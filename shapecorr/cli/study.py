from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.atlas import GO_ON, Output
from shapecorr.cli.console import FAILED, UNRELIABLE, reporting, show, tell, warn

if TYPE_CHECKING:
    from shapecorr.workflows.compare import Comparison
    from shapecorr.workflows.fit import FitResult

Atlas = Annotated[Path, Argument(help="A folder that 'atlas' has written.")]
MOST_DESCRIBED = 20


@options.matching("pins", "initial", "intrinsics")
def fit(
    atlas: Atlas,
    specimens: Annotated[list[Path], Argument(help="One specimen, several, or a folder of them.")],
    output: Output = Path("fit"),
    keep: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Fit it even if it is an outlier; repeatable."),
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    *,
    matching: options.Matching,
    strict: Annotated[
        bool, Option("--strict", help="Exit with status 3 if a specimen is flagged.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Score new specimens in an atlas, say how unusual they are, and rebuild what they lack."""
    with reporting(GO_ON) as progress:
        from shapecorr.groupwise.fits import FRAGMENT
        from shapecorr.workflows.fit import fit

        result = fit(
            atlas,
            specimens,
            output=output,
            keep=keep or (),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            **matching,
        )
    flagged = False
    for row in result.specimens:
        if row.error is not None:
            tell(f"error: {row.error}")
        elif row.reason and row.verdict != FRAGMENT:
            flagged = True
            warn(f"{row.target} ({row.verdict}): {row.reason}")
    show({"output": output} | result, _fit_described(result, output), as_json)
    if any(row.error for row in result.specimens):
        raise typer.Exit(FAILED)
    if strict and flagged:
        raise typer.Exit(UNRELIABLE)


def compare(
    atlas: Atlas,
    by: Annotated[
        str, Option(metavar="COLUMN", help="The groups or the measure to test, from the table.")
    ],
    covariates: Annotated[
        list[str] | None,
        Option(
            "--covariate",
            metavar="COLUMN",
            help="A column, or 'size', whose effect is removed first; repeatable.",
        ),
    ] = None,
    output: Output = Path("comparison"),
    specimens: Annotated[
        Path | None, Option(metavar="TABLE", help="Default: the table that 'atlas' was given.")
    ] = None,
    permutations: Annotated[int, Option(help="How many the tests use.")] = 9999,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Test whether shape differs between groups or along a measure, and map where."""
    with reporting() as progress:
        from shapecorr.workflows.compare import compare

        result = compare(
            atlas,
            by=by,
            covariates=covariates or (),
            output=output,
            specimens=specimens,
            permutations=permutations,
            seed=seed,
            progress=progress,
        )
    show({"output": output} | result, _comparison_described(result), as_json)


def _fit_described(result: "FitResult", output: Path) -> str:
    done = [row for row in result.specimens if row.error is None]
    lines = [
        f"Fitted {len(done):,} of {len(result.specimens):,} specimens, the most unusual first:"
    ]
    for row in sorted(done, key=lambda row: -row.unusualness)[:MOST_DESCRIBED]:
        lines.append(
            f"  {row.target.name}: {row.unusualness:.2f} times as unusual as a typical member, and "
            f"more than {row.percentile:.0f}% of them"
            + f"; {row.rebuilt:.0f}% rebuilt" * (row.rebuilt >= 1)
            + "; distinct" * row.distinct
        )
    return "\n".join([*lines, *(f"Wrote {path}" for path in (*result.files, output / "completed"))])


def _comparison_described(result: "Comparison") -> str:
    groups = ", ".join(f"{count} in '{group}'" for group, count in result.groups.items())
    after = f", adjusted for {' and '.join(result.covariates)}" if result.covariates else ""
    return "\n".join(
        [
            f"{result.specimens:,} specimens by {result.by}{after}: {groups or 'a measure'}.",
            f"The whole shape: p = {result.p_value:.2g}, with {result.effect_size:.1%} of the "
            "variance.",
            f"Significant after correction: {result.significant_share:.1f}% of the surface.",
            *(f"Wrote {path}" for path in result.files),
        ]
    )

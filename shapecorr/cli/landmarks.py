from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import FAILED, UNRELIABLE, reporting, show, tell, tell_how_to_pin, warn
from shapecorr.formats.names import listed


@options.matching()
def landmarks(
    template: Annotated[
        Path, Argument(help="A mesh; or a folder of them, to take the median of their estimates.")
    ],
    landmarks: Annotated[
        Path,
        Argument(
            help="The template's .mrk.json, .fcsv, .csv, .tps, .pp or Wrap .json file; "
            "or a folder of files that are named like the templates."
        ),
    ],
    targets: Annotated[list[Path], Argument(help="One specimen, several, or a folder of them.")],
    output: Annotated[Path, Option("-o", "--output", help="The folder to write.")] = Path(
        "landmarks"
    ),
    dense: Annotated[
        bool,
        Option("--dense", help="Also write Procrustes-aligned dense meshes and their mean shape."),
    ] = False,
    estimate_missing: Annotated[
        bool,
        Option("--estimate-missing", help="Estimate landmarks on lost parts, and mark them so."),
    ] = False,
    specimens: Annotated[
        Path | None,
        Option(
            metavar="TABLE", help="A CSV file with the name and side of template and specimens."
        ),
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    saved_map: Annotated[
        Path | None,
        Option("--map", help="A map, or a folder of maps, from 'match', in place of matching."),
    ] = None,
    *,
    matching: options.Matching,
    strict: options.Strict = False,
    as_json: options.Json = False,
) -> None:
    """Place the landmarks of TEMPLATE on each specimen. A second run goes on where this stopped."""
    with reporting("Run the same command to go on.") as progress:
        from shapecorr.workflows.transfer_landmarks import transfer_landmarks

        result = transfer_landmarks(
            template,
            landmarks,
            targets,
            output=output,
            dense=dense,
            estimate_missing=estimate_missing,
            specimens=specimens,
            workers=workers,
            scheduler=scheduler,
            map=saved_map,
            progress=progress,
            **matching,
        )
    rows = result["specimens"]
    for row in rows:
        for name in "points", "expected_error":  # they are in the files, and JSON has no NaN
            row.pop(name, None)
        if row["error"]:
            tell(f"error: {row['error']}")
        elif not row["reliable"]:
            warn(f"the map to {row['target']} is unreliable: {row['reason']}")
        elif row["doubtful"]:
            warn(f"{row['target']}: check {listed(row['doubtful'])}, where the map is doubtful.")
    if len(rows) > 1 and any(row.get("reliable") is False for row in rows):
        tell_how_to_pin()
    show({"output": output} | result, _described(result, output), as_json)
    if any(row["error"] for row in rows):
        raise typer.Exit(FAILED)
    if strict and any(row["doubtful"] or not row["reliable"] for row in rows):
        raise typer.Exit(UNRELIABLE)


def _described(result: dict[str, Any], output: Path) -> str:
    rows = result["specimens"]
    done = [row for row in rows if not row["error"]]
    counts = {
        "Unreliable": sum(not row["reliable"] for row in done),
        "With doubtful landmarks": sum(bool(row["doubtful"]) for row in done),
        "With missing landmarks": sum(bool(row["missing"]) for row in done),
        "With estimated landmarks": sum(bool(row["estimated"]) for row in done),
        "Mirror images of the template": sum(row["mirrored"] for row in done),
        "Kept from an earlier run": sum(row["resumed"] for row in done),
        "Corrected since they were placed": sum(row["corrected"] for row in done),
    }
    return "\n".join(
        [
            f"Wrote {len(result['labels']):,} landmarks for {len(done):,} of {len(rows):,} "
            f"specimens to {output}.",
            *(f"{what}: {count:,}." for what, count in counts.items() if count),
            *(f"Wrote {path}" for path in result["files"]),
        ]
    )

import os
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import (
    FAILED,
    UNRELIABLE,
    is_doubted,
    reporting,
    show,
    tell,
    tell_how_to_pin,
    warn,
)


@options.matching()
def register(
    template: Annotated[Path, Argument(help="The mesh to deform.")],
    scan: Annotated[Path, Argument(help="The mesh or cloud to lay it on, or a folder of them.")],
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            help="FITTED.obj, .ply, .off or .glb. Default: SCAN_fitted.obj for an OBJ template, "
            "or else SCAN_fitted.ply. For a folder of scans it is a folder, by default 'fitted'.",
        ),
    ] = None,
    texture: Annotated[
        bool, Option("--texture", help="Also write FITTED_textured, with the scan's texture.")
    ] = False,
    saved_map: options.SavedMap = None,
    mask: Annotated[
        Path | None,
        Option(help="A copy of SCAN, painted black where the template is not to follow it."),
    ] = None,
    sequence: Annotated[
        bool,
        Option(
            "--sequence",
            help="Track the template through the folder's frames, and also write sequence.glb.",
        ),
    ] = False,
    fps: Annotated[float, Option(help="The frames in a second of sequence.glb.")] = 30,
    *,
    matching: options.Matching,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    strict: options.Strict = False,
    as_json: options.Json = False,
) -> None:
    """Deform TEMPLATE onto SCAN. It keeps its vertex order, and an OBJ its quads and UVs."""
    suffix = ".obj" if template.suffix.lower() == ".obj" else ".ply"
    is_folder = os.path.isdir(scan)  # noqa: PTH112, as Path's can raise
    with reporting("Run the same command to go on." * is_folder) as progress:
        from shapecorr.formats.output_folder import DefaultName
        from shapecorr.workflows.register import register

        facts = register(
            template,
            scan,
            output=output or (None if is_folder else DefaultName(f"{scan.stem}_fitted{suffix}")),
            texture=texture,
            map=saved_map,
            mask=mask,
            sequence=sequence,
            fps=fps,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            **matching,
        )
    if is_folder:
        rows, text = facts["scans"], _listed(facts)
    else:
        del facts["positions"], facts["distances"]
        rows, text = [facts], _described(facts)
    show({"template": template, "scan": scan} | facts, text, as_json)
    if any(row.get("error") for row in rows):
        raise typer.Exit(FAILED)
    if strict and any(map(is_doubted, rows)):
        raise typer.Exit(UNRELIABLE)


def _listed(facts: dict[str, Any]) -> str:
    """A line for each fit. What went wrong goes to standard error."""
    lines = []
    for row in facts["scans"]:
        if row["error"]:
            tell(f"error: {row['error']}")
            continue
        if row["reliable"] is False:
            warn(f"the map to {row['scan']} is unreliable: {row['reason']}")
        elif row["doubtful_regions"]:
            warn(f"the map to {row['scan']} has a doubtful region. Look at its fit.")
        files = ", ".join(map(str, [row["output"], *row["textured"]]))
        lines.append(
            f"{'Kept' if row['resumed'] else 'Wrote'} {files}: {row['on_scan']:,} of "
            f"{row['vertices']:,} vertices lie on the scan, and {row['folded']:,} triangles fold."
        )
    if any(row.get("reliable") is False for row in facts["scans"]):
        tell_how_to_pin()
    if facts["animation"]:
        lines.append(f"Wrote {facts['animation']}, which plays them.")
    return "\n".join(lines)


def _described(facts: dict[str, Any]) -> str:
    on_scan, vertices = facts["on_scan"], facts["vertices"]
    lines = [f"Wrote {facts['output']}: {on_scan:,} of {vertices:,} vertices lie on the scan."]
    if on_scan:
        lines.append(f"Their mean distance from it is {facts['mean_distance']:.3g}, in its units.")
    if on_scan < vertices:
        lines.append(f"The other {vertices - on_scan:,} keep the template's shape.")
    if facts["left_out"]:
        lines.append(
            f"{facts['left_out']:,} vertices of the scan were left out. Give --mask to choose them."
        )
    if facts["folded"]:
        lines.append(f"{facts['folded']:,} of {facts['triangles']:,} triangles are folded over.")
    if facts["textured"]:
        lines.append(f"Wrote {', '.join(map(str, facts['textured']))}.")
    return "\n".join(lines)

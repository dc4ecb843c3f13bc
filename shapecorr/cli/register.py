from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import UNRELIABLE, is_doubted, reporting, show


@options.matching()
def register(
    template: Annotated[Path, Argument(help="The mesh to deform.")],
    scan: Annotated[Path, Argument(help="The mesh or point cloud to lay it on.")],
    output: Annotated[
        Path | None,
        Option(
            "-o",
            "--output",
            help="FITTED.obj, .ply, .off or .glb. Default: SCAN_fitted.obj for an OBJ template, "
            "or else SCAN_fitted.ply.",
        ),
    ] = None,
    texture: Annotated[
        bool, Option("--texture", help="Also write FITTED_textured, with the scan's texture.")
    ] = False,
    saved_map: options.SavedMap = None,
    *,
    matching: options.Matching,
    strict: options.Strict = False,
    as_json: options.Json = False,
) -> None:
    """Deform TEMPLATE onto SCAN. It keeps its vertex order, and an OBJ its quads and UVs."""
    suffix = ".obj" if template.suffix.lower() == ".obj" else ".ply"
    with reporting():
        from shapecorr.formats.output_folder import DefaultName
        from shapecorr.workflows.register import register

        facts = register(
            template,
            scan,
            output=output or DefaultName(f"{scan.stem}_fitted{suffix}"),
            texture=texture,
            map=saved_map,
            **matching,
        )
    del facts["positions"], facts["distances"]
    show({"template": template, "scan": scan} | facts, _described(facts), as_json)
    if strict and is_doubted(facts):
        raise typer.Exit(UNRELIABLE)


def _described(facts: dict[str, Any]) -> str:
    on_scan, vertices = facts["on_scan"], facts["vertices"]
    lines = [f"Wrote {facts['output']}: {on_scan:,} of {vertices:,} vertices lie on the scan."]
    if on_scan:
        lines.append(f"Their mean distance from it is {facts['mean_distance']:.3g}, in its units.")
    if on_scan < vertices:
        lines.append(f"The other {vertices - on_scan:,} keep the template's shape.")
    if facts["folded"]:
        lines.append(f"{facts['folded']:,} of {facts['triangles']:,} triangles are folded over.")
    if facts["textured"]:
        lines.append(f"Wrote {', '.join(map(str, facts['textured']))}.")
    return "\n".join(lines)

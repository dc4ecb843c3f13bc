from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import UNRELIABLE, is_doubted, reporting, show

KINDS = {
    "color": "Colours",
    "field": "Interpolated",
    "label": "Labels, not blended",
    "skin": "Skin weights",
}


@options.matching("label")  # here --label names an attribute
def attributes(
    source: Annotated[Path, Argument(help="A mesh or point cloud with values at its vertices.")],
    target: Annotated[Path, Argument(help="The shape to put them on.")],
    output: Annotated[
        Path | None,
        Option("-o", "--output", help="OUT.ply, .glb or .npz. Default: TARGET_attributes.ply."),
    ] = None,
    data: Annotated[
        list[Path] | None,
        Option(
            help="A CSV, text, .npy or .npz file with a row for each source vertex; repeatable."
        ),
    ] = None,
    labels: Annotated[
        list[str] | None,
        Option("--label", help="An attribute never to blend, whatever it holds; repeatable."),
    ] = None,
    blend: Annotated[
        list[str] | None,
        Option(help="An attribute to interpolate although it holds whole numbers; repeatable."),
    ] = None,
    saved_map: options.SavedMap = None,
    *,
    matching: options.Matching,
    strict: options.Strict = False,
    as_json: options.Json = False,
) -> None:
    """Put the vertex data of SOURCE on TARGET. That is colours, fields, labels and skin weights."""
    with reporting():
        from shapecorr.formats.output_folder import DefaultName
        from shapecorr.workflows.transfer_attributes import transfer_attributes

        facts = transfer_attributes(
            source,
            target,
            output=output or DefaultName(f"{target.stem}_attributes.ply"),
            data=data or (),
            labels=labels or (),
            blend=blend or (),
            map=saved_map,
            **matching,
        )
    del facts["values"]
    lines = [f"Wrote {facts['output']}: {facts['matched']:,} of {facts['vertices']:,} vertices."]
    for kind, heading in KINDS.items():
        if names := [name for name in facts["kinds"] if facts["kinds"][name] == kind]:
            lines.append(f"{heading}: {', '.join(names)}")
    show({"source": source, "target": target} | facts, "\n".join(lines), as_json)
    if strict and is_doubted(facts):
        raise typer.Exit(UNRELIABLE)

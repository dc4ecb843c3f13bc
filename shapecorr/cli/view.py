from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import UNRELIABLE, is_doubted, reporting, show


@options.matching()
def view(
    source: Annotated[Path, Argument(help="A mesh or point cloud. The map starts here.")],
    target: Annotated[Path, Argument(help="The shape that it is matched to.")],
    output: Annotated[
        Path | None,
        Option("-o", "--output", help="PAGE.html or PICTURE.png. Default: SOURCE__TARGET.html."),
    ] = None,
    paint: Annotated[
        str,
        Option(
            help="What a picture shows, and a page at first: colors, checker, confidence, or "
            "texture for the source's own."
        ),
    ] = "colors",
    saved_map: options.SavedMap = None,
    *,
    matching: options.Matching,
    strict: options.Strict = False,
    as_json: options.Json = False,
) -> None:
    """Show a map in a page or a picture. The page works offline, and makes pins."""
    with reporting():
        from shapecorr.workflows.view import view

        facts = view(
            source,
            target,
            output=output,
            paint=paint,
            map=saved_map,
            **matching,
        )
    show({"source": source, "target": target} | facts, f"Wrote {facts['output']}", as_json)
    if strict and facts["method"] and is_doubted(facts):
        raise typer.Exit(UNRELIABLE)

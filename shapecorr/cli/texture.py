from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import UNRELIABLE, is_doubted, reporting, show

MODES = {
    "baked": "is baked into the target's own UVs",
    "carried": "is on the target, with the source's UVs",
}


@options.matching()
def texture(
    source: Annotated[Path, Argument(help="The textured mesh: OBJ, GLB, glTF or PLY.")],
    target: Annotated[Path, Argument(help="The mesh to put the texture on.")],
    output: Annotated[
        Path | None,
        Option("-o", "--output", help="OUT.obj or OUT.glb. Default: TARGET_textured.obj."),
    ] = None,
    size: Annotated[
        int | None,
        Option(help="The side of a baked image. Default: the source's, from 1024 to 4096."),
    ] = None,
    checker: Annotated[
        bool, Option("--checker", help="Use a checker pattern even if the source has a texture.")
    ] = False,
    replace_uvs: Annotated[
        bool, Option("--replace-uvs", help="Carry the source's UVs even if the target has its own.")
    ] = False,
    saved_map: options.SavedMap = None,
    *,
    matching: options.Matching,
    strict: options.Strict = False,
    as_json: options.Json = False,
) -> None:
    """Put the texture of SOURCE on TARGET. A source without one gets a checker pattern."""
    with reporting() as progress:
        from shapecorr.workflows.transfer_texture import transfer_texture

        facts = transfer_texture(
            source,
            target,
            output=output,
            size=size,
            checker=checker,
            replace_uvs=replace_uvs,
            map=saved_map,
            progress=progress,
            **matching,
        )
    what = "A checker pattern" if facts["checker"] else "The texture"
    text = f"Wrote {', '.join(map(str, facts['files']))}.\n{what} {MODES[facts['mode']]}."
    show({"source": source, "target": target} | facts, text, as_json)
    if strict and is_doubted(facts):
        raise typer.Exit(UNRELIABLE)

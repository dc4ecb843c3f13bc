from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import UNRELIABLE, is_doubted, reporting, show


@options.matching()
def morphs(
    source: Annotated[Path, Argument(help="The mesh with morph targets: GLB or glTF.")],
    target: Annotated[Path, Argument(help="The mesh to give them to.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help="OUT.glb. Default: TARGET_morphs.glb.")
    ] = None,
    saved_map: options.SavedMap = None,
    *,
    matching: options.Matching,
    strict: options.Strict = False,
    as_json: options.Json = False,
) -> None:
    """Put the morph targets of SOURCE, and their animations, on TARGET. It keeps its own rig."""
    with reporting():
        from shapecorr.workflows.carried_morphs import is_faulty
        from shapecorr.workflows.transfer_morphs import transfer_morphs

        facts = transfer_morphs(source, target, output=output, map=saved_map, **matching)
    lines = [
        f"Wrote {facts.output}, with morph targets: {len(facts.morph_targets)}, animations: "
        f"{len(facts.animations)}.",
        f"Wrote {facts.preview}, which shows some of them.",
    ]
    if facts.added_vertices:
        lines.append(
            f"Its lips were sealed, and are cut apart with {facts.added_vertices:,} new vertices. "
            "The mouth has no inside."
        )
    show({"source": source, "target": target} | facts, "\n".join(lines), as_json)
    if strict and (is_doubted(facts) or any(map(is_faulty, facts.checks))):
        raise typer.Exit(UNRELIABLE)

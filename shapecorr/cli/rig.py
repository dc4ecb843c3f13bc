from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import UNRELIABLE, is_doubted, reporting, show
from shapecorr.formats.names import listed


@options.matching()
def rig(
    source: Annotated[Path, Argument(help="The rigged character: GLB or glTF.")],
    target: Annotated[Path, Argument(help="The mesh to rig.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help="OUT.glb. Default: TARGET_rigged.glb.")
    ] = None,
    saved_map: options.SavedMap = None,
    joints: Annotated[
        Path | None,
        Option(
            help="Exact places of some joints on TARGET: rows of name,x,y,z, or any landmark file."
        ),
    ] = None,
    weights_only: Annotated[
        bool, Option("--weights-only", help="Keep TARGET's own skeleton, and give it only weights.")
    ] = False,
    *,
    matching: options.Matching,
    strict: options.Strict = False,
    as_json: options.Json = False,
) -> None:
    """Put the skeleton, weights, morph targets and animations of SOURCE on TARGET."""
    with reporting():
        from shapecorr.workflows.transfer_rig import transfer_rig

        facts = transfer_rig(
            source,
            target,
            output=output,
            map=saved_map,
            joints=joints,
            weights_only=weights_only,
            **matching,
        )
    kinds = "joints", "morph_targets", "animations"
    counts = ", ".join(f"{kind.replace('_', ' ')}: {len(facts[kind])}" for kind in kinds)
    counts = f"new weights for its {len(facts.joints)} joints" if weights_only else counts
    lines = [f"Wrote {facts.output}, with {counts}.", f"Wrote {facts.preview}, which shows it."]
    if pairs := [f"{ours} to {theirs}" for ours, theirs in facts.paired_by_place.items()]:
        lines.append(f"Paired by place: {listed(pairs)}. --json lists them all.")
    if facts["borrowed"]:
        lines.append(
            f"{facts['borrowed']:,} of {facts['vertices']:,} vertices have no sure match, and take "
            "their weights from their surroundings."
        )
    show({"source": source, "target": target} | facts, "\n".join(lines), as_json)
    if strict and is_doubted(facts):
        raise typer.Exit(UNRELIABLE)

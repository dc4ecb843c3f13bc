from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from shapecorr.cli import options
from shapecorr.cli.console import reporting, show

if TYPE_CHECKING:
    from shapecorr.workflows.info import Info


def info(
    file: Annotated[Path, Argument(help="A mesh, point cloud or label image.")],
    label: options.Label = None,
    as_json: options.Json = False,
) -> None:
    """Say what a file holds and what is wrong with it. Also what 'match' does about that."""
    with reporting():
        from shapecorr.workflows.info import info

        found = info(file, label=label)
    show(asdict(found), _described(found), as_json)


def _described(found: "Info") -> str:
    rows = {
        "vertices": f"{found.vertices:,}",
        "triangles": f"{found.triangles:,}",
        "extent": " x ".join(f"{side:.4g}" for side in found.extent),
        "area": None if found.area is None else f"{found.area:.4g}",
        "components": None if found.components is None else f"{found.components:,}",
        "closed": {True: "yes", False: "no", None: None}[found.closed],
    }
    lines = [f"{found.name}: {'triangle mesh' if found.triangles else 'point cloud'}"]
    lines += [f"  {label:<12}{value}" for label, value in rows.items() if value is not None]
    if found.problems:
        lines.append("Problems:")
        lines += [f"  {each.description}\n    {each.handling}" for each in found.problems]
    if found.refusal:
        lines.append(f"It cannot be matched. It {found.refusal}")
    elif not found.problems:
        lines.append("No problems found.")
    return "\n".join(lines)

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shapecorr.cli import options
from shapecorr.cli.console import reporting, show
from shapecorr.errors import InputError
from shapecorr.shell import command_line

RANGEMAPS = Path("rangemaps")


def rangemaps(
    folder: Annotated[Path, Argument(help="Meshes in one vertex order, or with ground truth.")],
    output: Annotated[Path, Option("-o", "--output", help="A new folder to write.")] = RANGEMAPS,
    resolution: Annotated[str, Option(help="WIDTHxHEIGHT, in pixels.")] = "100x180",
    views: Annotated[int, Option(help="How many of each shape, evenly spaced around it.")] = 10,
    up: Annotated[str, Option(help="The shapes' vertical: x, y, z, -x, -y or -z.")] = "y",
    reference: options.Reference = None,
    test: options.TestShapes = None,
    shapes: options.OnlyShapes = None,
    as_json: options.Json = False,
) -> None:
    """Render a collection as depth images. 'train' and 'evaluate' take the result."""
    with reporting() as progress:
        sides = re.fullmatch(r"\s*(\d{1,9})\s*[x, ]\s*(\d{1,9})\s*", resolution.lower())
        if sides is None:
            raise InputError(f"resolution '{resolution}' is not WIDTHxHEIGHT, such as 100x180.")
        from shapecorr.workflows.rangemaps import rangemaps

        made = rangemaps(
            folder,
            output=output,
            resolution=(int(sides[1]), int(sides[2])),
            views=views,
            up=up.lower(),
            reference=reference,
            test=test or (),
            shapes=shapes or (),
            progress=progress,
        )
    lines = [
        f"Wrote {output}: {made['train']} training, {made['validation']} validation and "
        f"{made['test']} test views.",
        "Next:",
        f"  {command_line('shapecorr', 'train', output)}",
    ]
    show(made, "\n".join(lines), as_json)

"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Device = Annotated[str, Option(help="Where networks run: auto, cpu, cuda or cuda:N.")]
Seed = Annotated[int, Option(help="The same input and seed give the same result.")]

ModelFile = Annotated[
    Path | None,
    Option("--model", help="A model from 'train'. Used alone, unless --method says otherwise."),
]
Method = Annotated[
    str, Option(help="Starts to try: auto, all, or some of network,rigid,pins,extremities,partial.")
]
Refine = Annotated[bool, Option(help="Refine the rough map.")]
Pins = Annotated[
    Path | None, Option(help="CSV rows ax,ay,az,bx,by,bz: point pairs that the map must honour.")
]
Workers = Annotated[
    int | None, Option(help="Processes that share the targets. Default: one a core, up to 8.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers take the targets.")
]
Strict = Annotated[bool, Option("--strict", help="Exit with status 3 if a map is unreliable.")]

Reference = Annotated[
    str | None, Option(help="The reference shape, by name or path. Default: the first shape.")
]
TestShapes = Annotated[
    list[str] | None,
    Option(
        "--test",
        help="A pattern such as 'cat1*' that names test shapes; repeatable. "
        "Default: the folders' split, or the last fifth by name.",
    ),
]
OnlyShapes = Annotated[
    list[str] | None,
    Option("--shapes", help="A pattern that names the only shapes to use; repeatable."),
]
SavedMap = Annotated[
    Path | None, Option("--map", help="A map that 'match' wrote, in place of matching again.")
]

"""Options that several commands take."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

Command = Callable[..., None]
Matching = dict[str, Any]  # keyword arguments for a workflow

Json = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]
Device = Annotated[str, Option(help="Where networks run: auto, cpu, cuda or cuda:N.")]
Seed = Annotated[int, Option(help="The same input and seed give the same result.")]

Intrinsics = Annotated[
    str | None,
    Option(
        help="The camera of depth images: a JSON file, or fx,fy,cx,cy[,depth scale]. "
        "Default: STEM.camera.json beside each."
    ),
]
Label = Annotated[
    str | None,
    Option(
        help="The structure to take from label images: a number or a segment's name, "
        "or several with commas."
    ),
]
Workers = Annotated[
    int | None, Option(help="Processes that share the targets. Default: one a core, up to 8.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers take the targets.")
]
Strict = Annotated[
    bool,
    Option("--strict", help="Exit with status 3 if a map is unreliable, or has a doubtful region."),
]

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
TruthBase = Annotated[
    int | None,
    Option(help="The truth files of pairs count from 0 or 1. Default: told from their numbers."),
]
SavedMap = Annotated[
    Path | None, Option("--map", help="A map to use as it is, in place of matching.")
]


def _matching(
    model: Annotated[
        Path | None,
        Option(help="A model from 'train'. Used alone, unless --method says otherwise."),
    ] = None,
    method: Annotated[
        str, Option(help="Starts to try: auto, all, or their names, such as network,rigid.")
    ] = "auto",
    refine: Annotated[bool, Option(help="Refine the rough map.")] = True,
    refiner: Annotated[
        str | None,
        Option(
            "--filter",
            "--refiner",
            help="Refine by zoomout; or a monet, gcnn or acnn map by the filter bayesian (default) "
            "or product-manifold.",
        ),
    ] = None,
    pins: Annotated[
        Path | None,
        Option(help="CSV rows ax,ay,az,bx,by,bz: point pairs that the map must honour."),
    ] = None,
    initial: Annotated[
        Path | None, Option(metavar="MAP", help="A map to refine, in place of searching for one.")
    ] = None,
    mirror: Annotated[
        str, Option(help="Whether the shapes are mirror images of each other: auto, yes or no.")
    ] = "auto",
    aligned: Annotated[
        bool, Option("--aligned", help="The files share a frame, and the shapes roughly a pose.")
    ] = False,
    color: Annotated[
        bool, Option(help="Follow vertex colours and textures, where both shapes' agree.")
    ] = True,
    include: Annotated[
        list[str] | None, Option(metavar="PART", help="Match only these named parts; repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(
            metavar="PART", help="A part to leave out, or a pattern such as 'hair*'; repeatable."
        ),
    ] = None,
    intrinsics: Intrinsics = None,
    label: Label = None,
    device: Device = "auto",
    seed: Seed = 0,
) -> None:
    """The options of every command that makes a match."""


def matching(*left_out: str) -> Callable[[Command], Command]:
    """Put the matching options in place of a command's parameter `matching`, which gets them."""
    shared = [p for p in inspect.signature(_matching).parameters.values() if p.name not in left_out]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def expanded(**given: Any) -> None:
            chosen = {each.name: given.pop(each.name) for each in shared}
            refiner = chosen.pop("refiner")
            chosen["refine"] = chosen["refine"] and (refiner or True)
            command(matching=chosen, **given)

        parameters = [
            each.replace(kind=each.KEYWORD_ONLY)
            for own in inspect.signature(command).parameters.values()
            for each in (shared if own.name == "matching" else [own])
        ]
        expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        expanded.__annotations__ = {each.name: each.annotation for each in parameters}
        return expanded

    return decorate

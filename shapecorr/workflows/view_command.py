"""The command that makes a page again, with the pins that were picked on it."""

import inspect
from collections.abc import Iterator, Mapping
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import Any

from shapecorr.shape import Shape
from shapecorr.shell import command_line
from shapecorr.workflows.match import match

DEFAULTS = {name: each.default for name, each in inspect.signature(match).parameters.items()}
DEFAULTS |= {"paint": "colors", "output": None}
REPEATED = "include", "exclude"  # the other lists are joined by commas


def rerun_command(shapes: tuple[Shape, Shape], options: Mapping[str, Any]) -> str:
    """Empty if a shape or an option is an object in memory, which no command can name."""

    words = [word for name in options if name != "pins" for word in _option(name, options[name])]
    if None in words or not all(Path(shape.name).is_file() for shape in shapes):
        return ""
    files = (_path(shape.name) for shape in shapes)
    return command_line("shapecorr", "view", *files, *words, "--pins", "pins.csv")


def _option(name: str, value: object) -> Iterator[str | None]:
    is_plain = isinstance(value, str | Number | None)
    if is_plain and value == DEFAULTS[name]:
        return
    if isinstance(value, bool):
        yield f"--{name}" if value else f"--no-{name}"
    elif isinstance(value, PathLike) or (is_plain and name in ("model", "initial", "output")):
        yield from (f"--{name}", _path(str(value)))
    elif is_plain:
        yield from ("--refiner" if name == "refine" else f"--{name}", str(value))
    elif isinstance(value, list | tuple) and name != "initial":
        for each in value if name in REPEATED else [",".join(map(str, value))]:
            yield from (f"--{name}", each)
    else:
        yield None


def _path(given: str) -> str:
    """From the current folder if it lies there, since a page may be passed around."""
    path = Path(given)
    path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"./{path}" if str(path).startswith("-") else str(path)

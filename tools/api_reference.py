"""Write docs/api.md from the docstrings of the public names: python -m tools.api_reference"""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from shapecorr.matching.fit.loop import Fitting

PAGE = Path(__file__).parents[1] / "docs/api.md"
PACKAGES = "shapecorr", "shapecorr.matching", "shapecorr.core", "shapecorr.visualization"
INTRODUCTION = """# API reference

`python -m tools.api_reference` writes this page from the docstrings. The [tutorial](tutorial.md)
shows the names at work, and the [bibliography](bibliography.md) has the papers."""
SECTION = re.compile(r"^(Args|Attributes|Returns|Raises):\n((?:    .*\n?)+)", re.MULTILINE)


class Bare(str):
    """A default that is shown by its name."""

    __repr__ = str.__str__


def signature(thing: Any) -> str:
    """Without annotations, whose spelling changes with the versions of Python and NumPy."""
    parameters = [
        each.replace(annotation=each.empty, default=_shown(each.default))
        for each in inspect.signature(thing).parameters.values()
        if each.name not in ("self", "cls")
    ]
    return str(inspect.Signature(parameters))


def _shown(default: Any) -> Any:
    return Bare(default.__name__) if inspect.isfunction(default) else default


def markdown(thing: Any) -> str:
    """Only what its author wrote: a docstring that is inherited or generated is left out."""
    text = inspect.cleandoc(thing.purpose if isinstance(thing, Fitting) else thing.__doc__ or "")
    generated = inspect.isclass(thing) and text.startswith(f"{thing.__name__}(")
    return "" if generated else SECTION.sub(_section, text).strip()


def _section(found: re.Match[str]) -> str:
    title, body = found.groups()
    if title == "Returns":
        return f"**Returns** {' '.join(body.split())}\n"
    entries = (" ".join(each.split()).partition(": ") for each in re.split(r"\n    (?=\S)", body))
    return f"**{title}**\n\n" + "".join(f"- `{name}`: {text}\n" for name, _, text in entries)


def members(owner: type) -> Iterator[str]:
    """Its documented methods and properties."""
    for name, member in vars(owner).items():
        member = getattr(member, "__func__", member)  # of a class method
        is_method = inspect.isfunction(member)
        public = not name.startswith("_") or name == "__call__"
        if public and (is_method or hasattr(member, "fget") or hasattr(member, "func")):
            call = signature(member) if is_method else ""
            if text := markdown(member):
                yield from (f"**`{owner.__name__}.{name}{call}`**", text)


def entry(name: str, thing: Any) -> Iterator[str]:
    yield f"### {name}"
    is_class = inspect.isclass(thing)
    if not (is_class and (issubclass(thing, Exception) or getattr(thing, "_is_protocol", False))):
        yield f"`{name}{signature(thing)}`"
    yield markdown(thing)
    if is_class:
        yield from members(thing)


def page() -> str:
    blocks = [INTRODUCTION]
    for package in map(import_module, PACKAGES):
        blocks.append(f"## `{package.__name__}`")
        for name in sorted(package.__all__, key=str.lower):
            blocks += entry(name, getattr(package, name))
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

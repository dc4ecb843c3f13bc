"""Which named parts of the shapes, and which structure of a label image, take part in a match."""

from collections.abc import Iterable, Mapping
from copy import copy
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from shapecorr.errors import InputError
from shapecorr.formats.meshes.files import load
from shapecorr.formats.meshes.medical.label_images import Label
from shapecorr.formats.names import folded
from shapecorr.inputs import Names
from shapecorr.shape import Shape


class PartChoice(NamedTuple):
    """Names are patterns, in any letter case."""

    include: Names = None
    exclude: Names = None
    label: Label = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "PartChoice":
        return cls(options.get("include"), options.get("exclude"), options.get("label"))

    def __call__(self, shape: Shape) -> Shape:
        """A shape with none of `include` stays whole."""
        names = set(shape.part_names)
        ignored = names - (_fitting(names, self.include) or names) | _fitting(names, self.exclude)
        if not ignored:
            return shape
        if ignored == names:
            raise InputError(f"{shape.name}: all of its parts are left out. Keep at least one.")
        shape = copy(shape)
        shape.ignored_parts = frozenset(ignored)
        return shape

    def load(self, path: Path) -> Shape:
        return self(load(path, label=self.label))

    def among(self, *shapes: Shape) -> list[Shape]:
        """Each name must be that of a part in one of them."""
        owners = " or ".join(shape.name for shape in shapes)
        self.check((name for shape in shapes for name in shape.part_names), owners)
        return [self(shape) for shape in shapes]

    def check(self, part_names: Iterable[str], owners: str) -> None:
        known = [*dict.fromkeys(part_names)]
        for pattern in (*_listed(self.include), *_listed(self.exclude)):
            if not _fitting(known, pattern):
                choices = f"Choose from: {', '.join(known)}." if known else "No part has a name."
                raise InputError(f"'{pattern}' is no part of {owners}. {choices}")


def _fitting(names: Iterable[str], patterns: Names) -> set[str]:
    pairs = ((n, folded(n), folded(each)) for n in names for each in _listed(patterns))
    return {name for name, text, rule in pairs if text == rule or fnmatchcase(text, rule)}


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [*(names or ())]

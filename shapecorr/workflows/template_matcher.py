"""The same templates against one target after another, in whichever process is asked."""

from functools import cached_property
from pathlib import Path
from typing import Any

from shapecorr.correspondence import Correspondence
from shapecorr.formats.meshes.files import load
from shapecorr.inputs import check_choice
from shapecorr.matching.matcher import Matcher
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.stages import MIRROR_CHOICES
from shapecorr.shape import Shape
from shapecorr.workflows.options import MatchOptions
from shapecorr.workflows.part_choice import PartChoice

HINTS = "pins", "initial", "mirror", "aligned"  # the options of a match, and not of its matcher
READING = "intrinsics", "label", "include", "exclude"


class TemplateMatcher:
    """Prepares the templates once in each process, when they are first needed."""

    def __init__(self, templates: list[Shape], options: MatchOptions) -> None:
        self.templates, self.options, self.parts = templates, options, PartChoice.of(options)

    def __reduce__(self) -> tuple[Any, ...]:
        return TemplateMatcher, (self.templates, self.options)

    def __call__(self, target: Shape, **own: Any) -> list[Correspondence]:
        """`own` are hints for this target alone."""
        return self.each(target, [own] * len(self.templates))

    def each(self, target: Shape, own: list[dict[str, Any]]) -> list[Correspondence]:
        """With hints for each template."""
        matcher, sources = self._ready
        hints: dict[str, Any] = {k: v for k, v in self.options.items() if k in HINTS}
        prepared = matcher.prepare(self.parts.among(target, *self.templates)[0])
        return [
            matcher.match(source, prepared, **hints | more)
            for source, more in zip(sources, own, strict=True)
        ]

    def load(self, path: Path) -> Shape:
        return load(
            path, intrinsics=self.options.get("intrinsics"), label=self.options.get("label")
        )

    def check(self, elsewhere: bool) -> None:
        """A bad template or option is one message, not one for each target."""
        if elsewhere:  # whose workers may have a device that this machine lacks
            TemplateMatcher(self.templates, self.options | {"device": "cpu"}).check(False)
        else:
            _ = self._ready

    @cached_property
    def _ready(self) -> tuple[Matcher, list[Prepared]]:
        options: dict[str, Any] = {
            k: v for k, v in self.options.items() if k not in (*HINTS, *READING)
        }
        check_choice("mirror", self.options.get("mirror", "auto"), MIRROR_CHOICES)
        matcher = Matcher(**options)
        return matcher, [matcher.prepare(self.parts(template)) for template in self.templates]

"""The files of a collection, read and matched in as many processes as the user allows."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from shapecorr.correspondence import Correspondence, load_map
from shapecorr.errors import ShapecorrError, held_warnings, warn
from shapecorr.formats.maps import write_map
from shapecorr.formats.names import listed
from shapecorr.groupwise.guides import bent_to_pins
from shapecorr.groupwise.jobs import Job
from shapecorr.groupwise.known_rigid import KNOWN_RIGID
from shapecorr.groupwise.rounds import require_enough
from shapecorr.groupwise.survey import Survey, survey
from shapecorr.groupwise.unfolding import unfolded
from shapecorr.progress import Progress
from shapecorr.shape import Shape
from shapecorr.workflows.batch import Batch
from shapecorr.workflows.options import MatchOptions, settings_key
from shapecorr.workflows.part_choice import PartChoice
from shapecorr.workflows.template_matcher import TemplateMatcher

GAP_BETWEEN_UNITS = 4  # what is left of a factor of ten between specimens that vary in size


class SpecimenFiles:
    """The `Specimens` of the rounds. Every file is read once on construction."""

    def __init__(
        self, paths: Sequence[Path], options: MatchOptions, batch: Batch, progress: Progress
    ) -> None:
        self.options, self.batch, self.progress = options, batch, progress
        self.folder = paths[0].parent
        self.method, self.mirror = options.get("method", "auto"), options.get("mirror", "auto")
        self.settings, self.parts = settings_key(options), PartChoice.of(options)
        outcomes = batch.run(partial(_survey, self.parts), paths, "reading", progress)
        self.errors = {path: error for path in paths if (error := outcomes[path].error)}
        self.surveys = {path: outcomes[path].result for path in paths if path not in self.errors}
        chosen = [(name, options.get(name)) for name in ("include", "exclude")]
        self.part_names = repr([each for each in chosen if each[1]])

    def check(self) -> str:
        """As the specimens of one atlas. Returns the warning of mixed units, if there is one."""
        require_enough(self.surveys, self.errors, self.folder)
        names = (name for each in self.surveys.values() for name in each.part_names)
        self.parts.check(names, f"any specimen in {self.folder}")
        return warn_of_units(self.surveys)

    def load(self, path: Path) -> Shape:
        return self.parts.load(path)

    def match(
        self, reference: Shape, jobs: Mapping[Path, Job], stage: str
    ) -> dict[Path, ShapecorrError]:
        # The fitter chooses the parts, since a specimen need not have all that are named.
        matcher = TemplateMatcher([reference], self.options | {"include": None, "exclude": None})
        matcher.check(elsewhere=bool(self.batch.scheduler))
        fitter = Fitter(matcher, self.parts, dict(jobs))
        outcomes = self.batch.run(fitter, list(jobs), stage, self.progress)
        return {path: outcome.error for path, outcome in outcomes.items() if outcome.error}


@dataclass
class Fitter:
    """Called with a specimen's path, does its job. The matcher's one template is the reference."""

    matcher: TemplateMatcher
    parts: PartChoice
    jobs: dict[Path, Job]

    def __call__(self, path: Path) -> None:
        job = self.jobs[path]
        # The first search has warned of the same flaws in its file.
        with held_warnings() if job.earlier or job.neighbor else nullcontext():
            found = self._map(job, specimen := self.parts.load(path))
        more: dict[str, Any] = {"settings": job.key}
        if job.final:
            found, more["quality"] = unfolded(found, self.matcher.templates[0], specimen)
        entries = {each.name: getattr(found, each.name) for each in fields(found)}
        write_map(job.record, entries | more)

    def _map(self, job: Job, specimen: Shape) -> Correspondence:
        (reference,) = self.matcher.templates
        matcher = self._warper if job.rigid else self.matcher
        if job.neighbor:
            neighbor = self.parts.load(job.neighbor[0])
            onward = TemplateMatcher([neighbor], matcher.options)(specimen, mirror=job.mirror)
            return load_map(job.neighbor[1]).between(reference, neighbor).then(onward[0])
        source, pins = reference, job.pins
        if job.earlier:
            earlier = load_map(job.earlier)
        else:
            earlier = matcher(specimen, mirror=job.mirror, pins=pins)[0]
            if pins is None or not job.final:
                return earlier
        if pins is not None:
            source, pins = bent_to_pins(reference, pins, earlier)
        if source is not reference:
            matcher = TemplateMatcher([source], matcher.options)
        # All references have the same vertices, at other places.
        earlier = replace(earlier, source_fingerprint=source.fingerprint)
        found = matcher(specimen, initial=earlier, mirror="auto", aligned=False, pins=pins)[0]
        return replace(found, source_fingerprint=reference.fingerprint)

    @cached_property
    def _warper(self) -> TemplateMatcher:
        """One refiner for all specimens, since a choice among several would show in the scores."""
        own = self.matcher.options
        options: Any = {k: v for k, v in own.items() if k in ("refine", "aligned", "color")}
        return TemplateMatcher(self.matcher.templates, options | {"starts": [KNOWN_RIGID]})


def _survey(parts: PartChoice, path: Path) -> Survey:
    return survey(parts.load(path))


def warn_of_units(surveys: Mapping[Path, Survey]) -> str:
    """Returns the warning, if there is one. Sizes may truly differ this much, so it is no error."""
    paths = sorted(surveys, key=lambda path: surveys[path].scale)
    scales = np.array([surveys[path].scale for path in paths])
    cut = int(np.argmax(scales[1:] / scales[:-1])) + 1
    if scales[cut] < GAP_BETWEEN_UNITS * scales[cut - 1]:
        return ""
    ratio = float(f"{np.median(scales[cut:]) / np.median(scales[:cut]):.2g}")
    odd, word = (paths[:cut], "smaller") if 2 * cut < len(paths) else (paths[cut:], "larger")
    message = (
        f"{listed([path.name for path in odd])}: about {ratio:,g} times {word} than the other "
        "specimens, as if the units were mixed. That leaves the shapes right and the centroid "
        "sizes wrong. Save all in the same units."
    )
    warn(message)
    return message

"""The work on one specimen: a map to it from a reference, unless an earlier run has made that."""

import hashlib
import warnings
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from shapecorr.correspondence import Correspondence, load_map
from shapecorr.errors import InputError, ShapecorrWarning
from shapecorr.formats.maps import read_map, stored_settings, write_map
from shapecorr.matching.starts.rigid import KnownRigidStart
from shapecorr.shape import Shape
from shapecorr.workflows.part_choice import PartChoice
from shapecorr.workflows.template_matcher import TemplateMatcher


class Job(NamedTuple):
    """With neither `earlier` nor `neighbor`, the map is searched for."""

    record: Path  # where the map goes
    facts: tuple[str, ...]  # all else that it depends on
    mirror: str = "auto"
    earlier: Path | None = None  # the record of a map to this specimen, to start from
    rigid: bool = False  # only a pose is kept of that map, or searched for
    neighbor: tuple[Path, Path] | None = None  # a specimen to go through, and its record

    @property
    def key(self) -> str:
        facts = self.facts, self.mirror, self.earlier is None, self.rigid, self.neighbor is None
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def is_done(self) -> bool:
        with suppress(InputError):  # missing or damaged
            read_map(self.record)
            return stored_settings(self.record) == self.key
        return False


@dataclass
class Fitter:
    """Called with a specimen's path, does its job. The matcher's one template is the reference."""

    matcher: TemplateMatcher
    parts: PartChoice
    jobs: dict[Path, Job]

    def __call__(self, path: Path) -> None:
        job = self.jobs[path]
        with warnings.catch_warnings():
            if job.earlier or job.neighbor:  # the search has warned of the same flaws in its file
                warnings.simplefilter("ignore", ShapecorrWarning)
            found = self._map(job, self.parts.load(path))
        entries = {each.name: getattr(found, each.name) for each in fields(found)}
        write_map(job.record, entries | {"settings": job.key})

    def _map(self, job: Job, specimen: Shape) -> Correspondence:
        (reference,) = self.matcher.templates
        matcher = self._warper if job.rigid else self.matcher
        if job.neighbor:
            neighbor = self.parts.load(job.neighbor[0])
            onward = TemplateMatcher([neighbor], matcher.options)(specimen, mirror=job.mirror)
            return load_map(job.neighbor[1]).between(reference, neighbor).then(onward[0])
        if job.earlier is None:
            return matcher(specimen, mirror=job.mirror)[0]
        # All references have the same vertices, at other places.
        earlier = replace(load_map(job.earlier), source_fingerprint=reference.fingerprint)
        return matcher(specimen, initial=earlier, mirror="auto", aligned=False)[0]

    @cached_property
    def _warper(self) -> TemplateMatcher:
        """One refiner for all specimens, since a choice among several would show in the scores."""
        own = self.matcher.options
        options: Any = {name: value for name, value in own.items() if name in ("refine", "aligned")}
        return TemplateMatcher(self.matcher.templates, options | {"starts": [KnownRigidStart()]})

"""What the rounds ask for: a map to one specimen, and someone who makes such maps."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.maps import read_map, stored_note
from shapecorr.groupwise.survey import Survey
from shapecorr.shape import Shape


class Job(NamedTuple):
    """With neither `earlier` nor `neighbor`, the map is searched for."""

    record: Path  # where the map goes
    facts: tuple[str, ...]  # all else that it depends on
    mirror: str = "auto"
    earlier: Path | None = None  # the record of a map to this specimen, to start from
    rigid: bool = False  # only a pose is kept of that map, or searched for
    neighbor: tuple[Path, Path] | None = None  # a specimen to go through, and its record
    pins: FloatArray | None = None  # (p, 6)
    final: bool = False  # its folds are taken out, and its quality is measured

    @property
    def key(self) -> str:
        facts = self.facts, self.mirror, self.earlier is None, self.rigid, self.neighbor is None
        pins = None if self.pins is None else self.pins.tolist()
        return hashlib.sha256(repr((facts, pins, self.final)).encode()).hexdigest()

    def anew(self, folder: Path, mirror: str) -> "Job":
        """A search on this side, which owes nothing to the earlier maps."""
        record = folder / self.record.name
        return Job(record, (self.key,), mirror, rigid=self.rigid, final=True)

    def is_done(self) -> bool:
        with suppress(InputError):  # missing or damaged
            read_map(self.record)
            return stored_note(self.record, "settings") == self.key
        return False


class Specimens(Protocol):
    """A collection, of which only one specimen need be in memory.

    Attributes:
        surveys, errors: of the files that could be read, and of those that could not.
        method, mirror: the user's options of these names.
        settings: a key of all the options that decide a map.
        part_names: a key of the choice of named parts.
    """

    surveys: dict[Path, Survey]
    errors: dict[Path, ShapecorrError]
    method: str
    mirror: str
    settings: str
    part_names: str

    def load(self, path: Path) -> Shape: ...

    def match(
        self, reference: Shape, jobs: Mapping[Path, Job], stage: str
    ) -> dict[Path, ShapecorrError]:
        """Write each job's record, and return the errors of those that failed."""

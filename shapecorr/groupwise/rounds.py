"""Fit a reference to every specimen, take their mean as the next reference, and repeat.

This is the iteration of Guimond, Meunier and Thirion (2000). Only the first round searches for each
pose and side. A specimen that still fits badly at the end is tried through its neighbours.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.names import stem_of
from shapecorr.formats.output import PathLike
from shapecorr.groupwise.fits import RELIABLE, Fit, flagged, members_of, typical_strain
from shapecorr.groupwise.jobs import Job, Specimens
from shapecorr.groupwise.references import Reference, read_reference, write_reference
from shapecorr.groupwise.survey import (
    Survey,
    seed_among,
    seed_mesh,
)
from shapecorr.shape import Shape
from shapecorr.statistics.mean_surface import MeanSurface
from shapecorr.statistics.procrustes import mean_shape

FEWEST_SPECIMENS = 3
ROUNDS = 3
NEAR_RIGID = 0.5  # a collection is so if this share of its first fits are
# Multiples of the typical strain. A tooth on the wrong side can have a reliable map, and under 2.
SEARCH_AGAIN, TRY_NEIGHBORS = 1.25, 1.6
OTHER_SIDE = {"left": "right", "right": "left"}


@dataclass
class Groupwise:
    """A collection that `fit` brings into correspondence.

    Attributes:
        records: the folder of each round's reference and maps.
        sides: "left" or "right", where the user has said.
        kept: specimens that shape the mean whatever their verdict.
        reference: what the last round fitted. The maps start on it.
        mean: of the last round's fits, at the place, size and side of the first reference.
    """

    records: Path
    specimens: Specimens
    sides: Mapping[Path, str] = field(default_factory=dict)
    kept: Collection[Path] = ()

    surveys: dict[Path, Survey] = field(init=False)
    fits: dict[Path, Fit] = field(init=False, default_factory=dict)
    errors: dict[Path, ShapecorrError] = field(init=False)
    matched: set[Path] = field(init=False, default_factory=set)  # by this run
    is_rigid: bool = field(init=False, default=False)
    typical: float = field(init=False)  # strain
    reference: Reference = field(init=False)
    mean: MeanSurface = field(init=False)

    def __post_init__(self) -> None:
        self.surveys, self.errors = self.specimens.surveys, dict(self.specimens.errors)

    def fit(self, template: Shape | None = None) -> None:
        home = next(iter(self.surveys)).parent
        for number in range(1, ROUNDS + 1):
            folder = self.records / f"round{number}"
            stored = folder / ".reference.npz"  # no specimen's name starts with a dot
            self.reference = self._next(stored) if self.fits else self._first(stored, template)
            jobs = dict(self._jobs(folder, search_again=number == 2))
            fits, errors = self._run(jobs, f"fitting, round {number} of {ROUNDS}")
            require_enough(fits, self.errors | errors, home)
            self.typical = typical_strain(fits.values())
            self.fits = {path: flagged(fit, self.typical) for path, fit in fits.items()}
            self.errors |= errors
            if number == 1 and self.specimens.method in ("auto", "all", "rigid"):
                rigid = [self.fits[path].is_rigid for path in self.members]
                self.is_rigid = sum(rigid) >= NEAR_RIGID * len(rigid)
        self._retry()
        self.mean = MeanSurface(self._mean_of(self.members))

    @property
    def members(self) -> list[Path]:
        """The specimens that shape the mean."""
        return members_of(self.fits, self.kept)

    @property
    def side(self) -> str:
        """Of the mean, by a vote of the specimens whose side is known; empty if there are none."""
        votes = [
            (side == "left") != self.fits[path].mirrored
            for path, side in self.sides.items()
            if path in self.fits
        ]
        return "" if not votes else "left" if 2 * sum(votes) >= len(votes) else "right"

    def side_of(self, path: Path, side: str) -> str:
        """Left or right if the mean's `side` is known, and otherwise as against the mean."""
        if self.fits[path].mirrored:
            return OTHER_SIDE.get(side, "mirrored")
        return side or "same"

    def _first(self, stored: Path, template: Shape | None) -> Reference:
        key = self.specimens.settings
        if template is not None:
            return Reference(template, key, frozenset([template.fingerprint]))
        earlier = read_reference(stored, key)
        if earlier and earlier.makers <= {each.fingerprint for each in self.surveys.values()}:
            return earlier
        seed = seed_among(self.surveys)
        makers = frozenset([self.surveys[seed].fingerprint])
        return write_reference(stored, Reference(seed_mesh(self.specimens.load(seed)), key, makers))

    def _next(self, stored: Path) -> Reference:
        key = self.reference.shape.fingerprint + self.specimens.settings
        side = self.side
        members = [path for path in self.members if self._is_on_its_side(path, side)]
        members = members or self.members
        makers = frozenset(self.surveys[path].fingerprint for path in members)
        if (earlier := read_reference(stored, key)) and earlier.suits(makers):
            return earlier
        return write_reference(stored, Reference(self._mean_of(members), key, makers))

    def _mean_of(self, members: list[Path]) -> Shape:
        def shapes() -> Iterator[tuple[FloatArray, bool]]:
            """Completed, or the mean would have a step wherever one of them ends."""
            fits = (self.fits[path] for path in members)
            return ((before.completed(fit.points), fit.mirrored) for fit in fits)

        before = MeanSurface(self.reference.shape)
        mean = Shape(mean_shape(shapes, before.vertices), before.shape.faces, name="the mean")
        mean.space = before.shape.space
        return mean

    def _jobs(self, folder: Path, search_again: bool) -> Iterator[tuple[Path, Job]]:
        """A search may succeed from the first mean where it failed from a single specimen."""
        side, rigid, settings = self.side, self.is_rigid, self.specimens.settings
        for path in self.fits or self.surveys:
            facts = self.reference.shape.fingerprint, self.surveys[path].fingerprint, settings
            record, fit = folder / f"{stem_of(path)}.npz", self.fits.get(path)
            again = search_again and self._needs_a_search(path)
            if fit and self._is_on_its_side(path, side) and not again:
                yield path, Job(record, (*facts, fit.job.key), earlier=fit.job.record, rigid=rigid)
            else:
                yield path, Job(record, facts, self._mirror(path, side), rigid=rigid)

    def _needs_a_search(self, path: Path) -> bool:
        """Only the pose search tries both sides, so no other start settles a specimen's."""
        unposed = self.is_rigid and self.fits[path].method != "rigid"
        return unposed or self._is_suspect(path, SEARCH_AGAIN)

    def _retry(self) -> None:
        """Through the good specimen that is nearest by its fit, and then by its distribution.

        The first helps where a shape is extreme, and the second where the fit itself misleads.
        """
        suspects = dict.fromkeys(p for p in self.fits if self._is_suspect(p, TRY_NEIGHBORS))
        good = [p for p, fit in self.fits.items() if fit.verdict == RELIABLE and p not in suspects]
        sketches = {path: fit.sketch for path, fit in self.fits.items()}
        distributions = {path: each.distribution for path, each in self.surveys.items()}
        side, tried = self.side, set()
        for number, features in enumerate((sketches, distributions) if good else (), 1):
            jobs, theirs = {}, np.array([features[path].ravel() for path in good])
            for path in suspects:
                gaps = np.nan_to_num(theirs - features[path].ravel())
                neighbor = good[np.linalg.norm(gaps, axis=1).argmin()]
                if (path, neighbor) not in tried:
                    tried.add((path, neighbor))
                    jobs[path] = self._detour(path, neighbor, self.records / f"retry{number}", side)
            for path, fit in self._run(jobs, "trying through neighbours")[0].items():
                fit = flagged(fit, self.typical)
                if fit.verdict == RELIABLE and fit.rank < self.fits[path].rank:
                    self.fits[path] = fit
                    del suspects[path]

    def _is_suspect(self, path: Path, ratio: float) -> bool:
        return self.fits[path].is_doubtful or self.fits[path].stands_out(self.typical, ratio)

    def _detour(self, path: Path, neighbor: Path, folder: Path, side: str) -> Job:
        fit = self.fits[neighbor]
        mirror = self._mirror(path, side)
        if fit.mirrored:
            mirror = {"yes": "no", "no": "yes"}.get(mirror, mirror)
        facts = fit.job.key, self.surveys[path].fingerprint
        record, through = folder / f"{stem_of(path)}.npz", (neighbor, fit.job.record)
        return Job(record, facts, mirror, rigid=self.is_rigid, neighbor=through)

    def _mirror(self, path: Path, side: str) -> str:
        if side and path in self.sides:
            return "no" if self.sides[path] == side else "yes"
        return self.specimens.mirror

    def _is_on_its_side(self, path: Path, side: str) -> bool:
        return self._mirror(path, side) in ("auto", "yes" if self.fits[path].mirrored else "no")

    def _run(
        self, jobs: dict[Path, Job], stage: str
    ) -> tuple[dict[Path, Fit], dict[Path, ShapecorrError]]:
        if not jobs:
            return {}, {}
        pending = {path: job for path, job in jobs.items() if not job.is_done()}
        errors = self.specimens.match(self.reference.shape, pending, stage) if pending else {}
        self.matched.update(pending)
        surface, share = MeanSurface(self.reference.shape), self.reference.share_of
        return {
            path: Fit.of(job, surface, share(self.surveys[path].fingerprint))
            for path, job in jobs.items()
            if path not in errors
        }, errors


def require_enough(
    usable: Collection[Path], errors: Mapping[Path, ShapecorrError], folder: PathLike
) -> None:
    if len(usable) < FEWEST_SPECIMENS:
        raise InputError(
            f"{folder}: has too few usable specimens for a mean: {len(usable)}, where it takes at "
            f"least {FEWEST_SPECIMENS}. Add more, or use 'shapecorr transfer landmarks' for a pair."
            + "".join(f"\n{error}" for error in list(errors.values())[:FEWEST_SPECIMENS])
        )

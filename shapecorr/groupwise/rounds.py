"""Fit a reference to every specimen, take their mean as the next reference, and repeat.

This is the iteration of Guimond, Meunier and Thirion (2000). Only the first round searches for each
pose and side. A specimen whose map disagrees with the collection is tried by other routes.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.names import stem_of
from shapecorr.formats.output import PathLike
from shapecorr.groupwise.fits import RELIABLE, Fit
from shapecorr.groupwise.guides import UNGUIDED, Guides
from shapecorr.groupwise.jobs import Job, Specimens
from shapecorr.groupwise.references import (
    NO_LANDMARKS,
    Reference,
    parts_of,
    read_reference,
    write_reference,
)
from shapecorr.groupwise.survey import (
    VERTICES,
    Survey,
    seed_among,
    seed_mesh,
    usual_openings,
)
from shapecorr.groupwise.verdicts import Typical, is_better, is_suspect, judged, members_of
from shapecorr.shape import Shape
from shapecorr.statistics.mean_surface import MeanSurface
from shapecorr.statistics.posterior import posterior
from shapecorr.statistics.shape_model import ShapeModel, build_shape_model

FEWEST_SPECIMENS = 3
ROUNDS = 3
NEAR_RIGID = 0.5  # a collection is so if this share of its first fits are

Route = Callable[[Path, Path], Job | None]  # from a specimen, and the folder for its record


@dataclass
class Groupwise:
    """A collection that `fit` brings into correspondence.

    Attributes:
        records: the folder of each round's reference and maps.
        sides: "left" or "right", where the user has said.
        kept: specimens that shape the mean whatever their verdict.
        with_size: whether size stays in the model.
        reference: what the last round fitted. The maps start on it.
        model, mean: of the last round's fits, at the place and side of the first reference.
    """

    records: Path
    specimens: Specimens
    sides: Mapping[Path, str] = field(default_factory=dict)
    kept: Collection[Path] = ()
    guides: Guides = UNGUIDED
    with_size: bool = False

    surveys: dict[Path, Survey] = field(init=False)
    fits: dict[Path, Fit] = field(init=False, default_factory=dict)
    errors: dict[Path, ShapecorrError] = field(init=False)
    matched: set[Path] = field(init=False, default_factory=set)  # by this run
    is_rigid: bool = field(init=False, default=False)
    typical: Typical = field(init=False)
    reference: Reference = field(init=False)
    model: ShapeModel = field(init=False)
    mean: MeanSurface = field(init=False)
    _members: frozenset[Path] = field(init=False)
    _fitted: MeanSurface = field(init=False)  # the reference

    def __post_init__(self) -> None:
        self.surveys, self.errors = self.specimens.surveys, dict(self.specimens.errors)

    def fit(self, template: Shape | None = None, vertices: int | None = None) -> None:
        """Without a count of `vertices`, the mean keeps those of an earlier run."""
        home = next(iter(self.surveys)).parent
        for number in range(1, ROUNDS + 1):
            folder = self.records / f"round{number}"
            stored = folder / ".reference.npz"  # no specimen's name starts with a dot
            if self.fits:
                self.reference = self._next(stored)
            elif template:
                self.reference = Reference(template, "", frozenset([template.fingerprint]))
            else:
                self.reference = self._seed(stored, vertices)
            self._fitted = MeanSurface(self.reference.shape)
            jobs = dict(self._jobs(folder, search_again=number == 2, final=number == ROUNDS))
            fits, errors = self._run(jobs, f"fitting, round {number} of {ROUNDS}")
            require_enough(fits, self.errors | errors, home)
            self.typical = Typical.of(fits.values())
            self.fits = {path: judged(fit, self.typical) for path, fit in fits.items()}
            self.errors |= errors
            if number == 1 and self.specimens.method in ("auto", "all", "rigid"):
                rigid = [self.fits[path].is_rigid for path in self.members]
                self.is_rigid = sum(rigid) >= NEAR_RIGID * len(rigid)
        self._retry()
        self._members = frozenset(self.members)
        self.model = self._model_of(self.members, with_size=self.with_size)
        self.mean = MeanSurface(self.model.mean_mesh())

    def completed(self, path: Path) -> tuple[FloatArray, BoolArray]:
        """The mean's (n, 3) vertices on a specimen, and (n,) those that it lacks and are estimates.

        A member's come from a spline, since the model was made with them.
        """
        fit = self.fits[path]
        lacking = np.isnan((points := fit.points)[:, 0])
        if path in self._members or not lacking.any():
            return self._fitted.completed(points), lacking
        return posterior(self.model, points, fit.mirrored).points, lacking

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

    def _seed(self, stored: Path, vertices: int | None) -> Reference:
        """An earlier run's is kept if it can be, so that landmarks on the mean stay valid."""
        earlier, key = read_reference(stored), self.specimens.part_names
        makers = earlier.makers if earlier and parts_of(earlier) == key else ()
        kept = [path for path, each in self.surveys.items() if each.fingerprint in makers]
        seed = kept[0] if kept else seed_among(self.surveys, self.guides.points)
        if earlier and kept and vertices is None:
            shape = earlier.shape
        else:
            count, openings = vertices or VERTICES, usual_openings(self.surveys)
            shape = seed_mesh(self.specimens.load(seed), count, openings)
        landmarks = self.guides.points.get(seed, NO_LANDMARKS)
        makers = frozenset([self.surveys[seed].fingerprint])
        return write_reference(stored, Reference(shape, key, makers, landmarks))

    def _next(self, stored: Path) -> Reference:
        key = repr((self.reference.shape.fingerprint, self.specimens.settings, *self.guides.labels))
        side = self.side
        members = [path for path in self.members if self._is_on_its_side(path, side)]
        members = members or self.members
        makers = frozenset(self.surveys[path].fingerprint for path in members)
        if (earlier := read_reference(stored)) and earlier.key == key and earlier.suits(makers):
            return earlier
        mean = self._model_of(members, most_modes=0).mean_mesh()
        landmarks = self.guides.on_the_mean(mean, self.fits)
        return write_reference(stored, Reference(mean, key, makers, landmarks))

    def _model_of(
        self, members: list[Path], with_size: bool = False, most_modes: int | None = None
    ) -> ShapeModel:
        def shapes() -> Iterator[tuple[FloatArray, bool]]:
            """Completed, or the mean would have a step wherever one of them ends."""
            fits = (self.fits[path] for path in members)
            return ((self._fitted.completed(fit.points), fit.mirrored) for fit in fits)

        like, samples = self._fitted.shape, self._fitted.samples
        return build_shape_model(shapes, like, samples, with_size=with_size, most_modes=most_modes)

    def _jobs(
        self, folder: Path, search_again: bool, final: bool = False
    ) -> Iterator[tuple[Path, Job]]:
        """A search may succeed from the first mean where it failed from a single specimen."""
        side, rigid, settings = self.side, self.is_rigid, self.specimens.settings
        for path in self.fits or self.surveys:
            facts = self.reference.shape.fingerprint, self.surveys[path].fingerprint, settings
            record, fit = folder / f"{stem_of(path)}.npz", self.fits.get(path)
            pins = self.guides.pins(self.reference.landmarks, path)
            job = Job(record, facts, rigid=rigid, pins=pins, final=final)
            again = search_again and self._needs_a_search(path)
            if fit and self._is_on_its_side(path, side) and not again:
                yield path, job._replace(facts=(*facts, fit.job.key), earlier=fit.job.record)
            else:
                yield path, job._replace(mirror=self._mirror(path, side))

    def _needs_a_search(self, path: Path) -> bool:
        """Only the pose search tries both sides, so no other start settles a specimen's."""
        unposed = self.is_rigid and self.fits[path].method != "rigid"
        unguided = path in self.guides.points and self.fits[path].job.pins is None
        return unposed or unguided or is_suspect(self.fits[path], self.typical)

    def _retry(self) -> None:
        """Each route is tried by those that are still suspect, and the clearly better map stays."""
        side, tried = self.side, set()
        suspects = [path for path, fit in self.fits.items() if is_suspect(fit, self.typical)]
        good = [p for p, fit in self.fits.items() if fit.verdict == RELIABLE and p not in suspects]

        def from_the_other_side(path: Path, folder: Path) -> Job | None:
            if self._mirror(path, side) != "auto":
                return None
            fit = self.fits[path]
            return fit.job.anew(folder, "no" if fit.mirrored else "yes")

        def through_the_nearest(features: Mapping[Path, FloatArray]) -> Route:
            theirs = np.array([features[path].ravel() for path in good])

            def route(path: Path, folder: Path) -> Job | None:
                gaps = np.nan_to_num(theirs - features[path].ravel())
                neighbor = good[np.linalg.norm(gaps, axis=1).argmin()]
                if (path, neighbor) in tried:
                    return None
                tried.add((path, neighbor))
                return self._detour(path, neighbor, folder, side)

            return route

        # The fit finds the neighbour of an extreme shape, and the distribution that of a wrong map.
        sketches = {path: fit.sketch for path, fit in self.fits.items()}
        distributions = {path: each.distribution for path, each in self.surveys.items()}
        detours = map(through_the_nearest, (sketches, distributions) if good else ())
        for number, route in enumerate([from_the_other_side, *detours]):
            jobs = {
                path: job
                for path in suspects
                if self.fits[path].job.pins is None and is_suspect(self.fits[path], self.typical)
                if (job := route(path, self.records / f"retry{number}"))
            }
            for path, fit in self._run(jobs, "trying other routes")[0].items():
                if is_better(rival := judged(fit, self.typical), self.fits[path]):
                    self.fits[path] = rival

    def _detour(self, path: Path, neighbor: Path, folder: Path, side: str) -> Job:
        fit = self.fits[neighbor]
        mirror = self._mirror(path, side)
        if fit.mirrored:
            mirror = {"yes": "no", "no": "yes"}.get(mirror, mirror)
        facts = fit.job.key, self.surveys[path].fingerprint
        record, through = folder / f"{stem_of(path)}.npz", (neighbor, fit.job.record)
        return Job(record, facts, mirror, rigid=self.is_rigid, neighbor=through, final=True)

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
        surface, share = self._fitted, self.reference.share_of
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

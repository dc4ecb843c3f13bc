"""Fit a finished atlas to specimens that had no part in it."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.names import stem_of
from shapecorr.groupwise.fits import OUTLIER, Fit
from shapecorr.groupwise.jobs import Job, Specimens
from shapecorr.groupwise.verdicts import Typical, is_better, is_suspect, judged
from shapecorr.statistics.mean_surface import MeanSurface
from shapecorr.statistics.posterior import Posterior, posterior
from shapecorr.statistics.shape_model import ShapeModel


class FinishedAtlas(NamedTuple):
    model: ShapeModel
    is_rigid: bool
    typical: Typical


def fit_new_specimens(
    atlas: FinishedAtlas, specimens: Specimens, records: Path, kept: Collection[Path] = ()
) -> Iterator[tuple[Path, tuple[Fit, Posterior] | ShapecorrError]]:
    """In the way that the atlas's own were fitted, so that their scores can be compared."""
    mean = MeanSurface(atlas.model.mean_mesh())
    jobs, errors = dict[Path, Job](), dict(specimens.errors)
    for number in 1, 2:
        for path in specimens.surveys.keys() - errors.keys():
            facts = mean.shape.fingerprint, specimens.surveys[path].fingerprint, specimens.settings
            job = Job(records / f"round{number}/{stem_of(path)}.npz", facts, rigid=atlas.is_rigid)
            if first := jobs.get(path):
                jobs[path] = job._replace(facts=(first.key,), earlier=first.record, final=True)
            else:
                jobs[path] = job._replace(mirror=specimens.mirror)
        pending = {
            p: jobs[p] for p in specimens.surveys if p not in errors and not jobs[p].is_done()
        }
        if pending:
            errors |= specimens.match(mean.shape, pending, f"fitting, round {number} of 2")

    def fit_of(job: Job) -> Fit:
        return judged(Fit.of(job, mean, 0), atlas.typical)

    fits = {path: fit_of(jobs[path]) for path in specimens.surveys if path not in errors}
    jobs = {
        path: fit.job.anew(records / "retry", "no" if fit.mirrored else "yes")
        for path, fit in fits.items()
        if specimens.mirror == "auto" and is_suspect(fit, atlas.typical)
    }
    pending = {path: job for path, job in jobs.items() if not job.is_done()}
    failed = specimens.match(mean.shape, pending, "trying the other side") if pending else {}
    for path in jobs.keys() - failed.keys():
        if is_better(rival := fit_of(jobs[path]), fits[path]):
            fits[path] = rival

    yield from errors.items()
    for path, fit in fits.items():
        whole = posterior(atlas.model, fit.points, fit.mirrored)
        if not np.isfinite(whole.points).all():
            message = f"{path}: has no match for the mean. Check it with shapecorr info."
            yield path, InputError(message)
        elif fit.verdict == OUTLIER and path not in kept:
            message = (
                f"{path}: seems to be another kind of object than the atlas's, or damaged: "
                f"{fit.reason} If it is sound, add --keep {stem_of(path)}."
            )
            yield path, InputError(message)
        else:
            yield path, (fit, whole)

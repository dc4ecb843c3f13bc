"""Fit a finished atlas to specimens that had no part in it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.names import stem_of
from shapecorr.groupwise.fits import OUTLIER, Fit, flagged
from shapecorr.groupwise.jobs import Job, Specimens
from shapecorr.statistics.mean_surface import MeanSurface
from shapecorr.statistics.posterior import Posterior, posterior
from shapecorr.statistics.shape_model import ShapeModel

LEAST_COVERAGE = 0.1


class FinishedAtlas(NamedTuple):
    model: ShapeModel
    is_rigid: bool
    typical_strain: float


def fit_new_specimens(
    atlas: FinishedAtlas, specimens: Specimens, records: Path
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

    yield from errors.items()
    for path in (path for path in specimens.surveys if path not in errors):
        own = Fit.of(jobs[path], mean, 0)
        fit = flagged(own, atlas.typical_strain)
        if evidence := _evidence_of_another_kind(own, fit):
            remedy = "Check that it is the same structure as the atlas's specimens, and its label."
            yield (
                path,
                InputError(f"{path}: seems to be another kind of object: {evidence}. {remedy}"),
            )
        else:
            yield path, (fit, posterior(atlas.model, fit.points, fit.mirrored))


def _evidence_of_another_kind(own: Fit, fit: Fit) -> str:
    if own.coverage < LEAST_COVERAGE or np.isnan(own.strain):
        return f"only {own.coverage:.0%} of the mean has a match on it"
    if own.is_doubtful and fit.verdict == OUTLIER:
        return f"the mean must be strained by {own.strain:.2f} to fit it, and the map is unreliable"
    return ""

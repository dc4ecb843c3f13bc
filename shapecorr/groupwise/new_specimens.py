"""Fit a finished atlas to specimens that had no part in it."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.names import stem_of
from shapecorr.groupwise.fits import Fit, flagged
from shapecorr.groupwise.jobs import Job, Specimens
from shapecorr.statistics.mean_surface import MeanSurface
from shapecorr.statistics.posterior import Posterior, posterior
from shapecorr.statistics.procrustes import centroid_size
from shapecorr.statistics.shape_model import ShapeModel

# An unreliable map beyond these is of another kind of object. They lie between what broken molars
# and bears' heel bones give, and what teeth, bones and brain structures give in a wrong atlas.
LEAST_COVERAGE = 0.3
FARTHEST = 0.015  # of sqrt(area), from the specimen to the fitted mesh
MOST_UNUSUAL, MOST_DISTANT = 2.0, 0.2  # the second is a Procrustes distance, and both must hold


class FinishedAtlas(NamedTuple):
    model: ShapeModel
    is_rigid: bool
    typical_strain: float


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

    yield from errors.items()
    for path in (path for path in specimens.surveys if path not in errors):
        fit = Fit.of(jobs[path], mean, 0)
        whole = posterior(atlas.model, fit.points, fit.mirrored)
        if not np.isfinite(whole.points).all():
            yield (
                path,
                InputError(f"{path}: has no match for the mean. Check it with shapecorr info."),
            )
            continue
        scale = specimens.surveys[path].scale
        evidence = fit.is_doubtful and _evidence_of_another_kind(fit, whole, mean, scale)
        if evidence and path not in kept:
            message = (
                f"{path}: seems to be another kind of object than the atlas's. Its map is "
                f"unreliable, and {evidence}. If it is the right one, add --keep {stem_of(path)}."
            )
            yield path, InputError(message)
        else:
            yield path, (flagged(fit, atlas.typical_strain), whole)


def _evidence_of_another_kind(fit: Fit, whole: Posterior, mean: MeanSurface, scale: float) -> str:
    """Strain is none, since any blob can be matched to another with little of it."""
    if fit.coverage < LEAST_COVERAGE:
        return f"it matches only {fit.coverage:.0%} of the mean"
    if fit.quality.distance > FARTHEST * scale:
        return "much of its surface has no counterpart on the mean"
    samples = mean.vertices[mean.samples]
    moves = mean.alignment(whole.points, fit.mirrored)(whole.points)[mean.samples] - samples
    distance = np.linalg.norm(moves) / centroid_size(samples)
    if whole.unusualness > MOST_UNUSUAL and distance > MOST_DISTANT:
        return f"it is {whole.unusualness:.1f} times as far from the model as its specimens are"
    return ""

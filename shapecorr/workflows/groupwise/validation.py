"""What a validation found, as numbers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import ShapecorrError
from shapecorr.formats.names import listed, stem_of
from shapecorr.groupwise.cross_validation import Trial
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.groupwise.swaps import swapped
from shapecorr.record import Record
from shapecorr.workflows.match_many import Failed

Figure = float | None


class SpecimenErrors(Record):
    name: str
    verdict: str
    error: Figure
    error_in_units: Figure
    error_as_template: Figure  # on all the others; None if it does not shape the mean


class LandmarkErrors(Record):
    label: str
    error: Figure
    bias: Figure  # the length of the mean of the misses
    error_from_best_template: Figure
    bias_from_best_template: Figure


class Swap(Record):
    """Landmarks in a specimen's own file that lie at each other's places."""

    name: str
    labels: list[str]


class Validation(Record):
    """Lengths are means, in percent of sqrt(area), unless their names say otherwise."""

    error: Figure
    median_error: Figure
    error_in_units: Figure
    spread: Figure  # of each landmark around its own centre, once carried to the mean
    variance_kept: Figure  # the Procrustes variance of automatic landmarks over the observer's
    correlation: Figure  # between the two sets of Procrustes residuals
    best_template: str
    best_template_error: Figure
    specimens: list[SpecimenErrors]  # worst first
    landmarks: list[LandmarkErrors]
    swaps: list[Swap]
    failed: list[Failed]


def summarised(
    group: Groupwise,
    trial: Trial,
    labels: Sequence[str],
    observed: Mapping[Path, FloatArray],
    errors: Mapping[Path, ShapecorrError],
) -> Validation:
    lengths, members = np.linalg.norm(trial.misses, axis=2), group.members
    in_units = lengths * [[group.surveys[path].scale / 100] for path in group.fits]
    as_template = dict(zip(members, map(_figure, trial.template_errors), strict=True))
    # One that lacks its hardest landmarks must not win by that.
    lacking = np.isnan(trial.template_errors).sum(axis=1)
    best = min(range(len(members)), key=lambda at: (lacking[at], as_template[members[at]] or 0))
    specimens = [
        SpecimenErrors(
            name=stem_of(path),
            verdict=fit.verdict,
            error=_figure(lengths[index]),
            error_in_units=_figure(in_units[index]),
            error_as_template=as_template.get(path),
        )
        for index, (path, fit) in enumerate(group.fits.items())
    ]
    biases, centers = _mean_of(trial.misses), _mean_of(trial.on_the_mean)
    landmarks = [
        LandmarkErrors(
            label=label,
            error=_figure(lengths[:, index]),
            bias=_figure(np.linalg.norm(biases[index])),
            error_from_best_template=_figure(trial.template_errors[best, index]),
            bias_from_best_template=_figure(np.linalg.norm(trial.template_biases[best, index])),
        )
        for index, label in enumerate(labels)
    ]
    return Validation(
        error=_figure(lengths),
        median_error=_figure(lengths, np.median),
        error_in_units=_figure(in_units),
        spread=_figure(
            np.linalg.norm(trial.on_the_mean - centers, axis=2) * 100 / group.mean.scale
        ),
        variance_kept=_figure(trial.variance_kept),
        correlation=_figure(trial.correlation),
        best_template=members[best].name,
        best_template_error=as_template[members[best]],
        specimens=sorted(specimens, key=lambda row: -(row.error or 0)),
        landmarks=landmarks,
        swaps=[*_swaps(group, trial, labels, observed)],
        failed=[Failed(target=path, error=str(error)) for path, error in errors.items()],
    )


def swap_described(swap: Swap) -> str:
    return (
        f"{swap.name}: its landmarks {listed(swap.labels, 10)} look swapped, since each lies where "
        "the other specimens put another of them. Check its landmark file. If that is right, its "
        "map is wrong."
    )


def _swaps(
    group: Groupwise, trial: Trial, labels: Sequence[str], observed: Mapping[Path, FloatArray]
) -> Iterator[Swap]:
    lengths = np.linalg.norm(trial.misses, axis=2)
    usual = np.array([_figure(each, np.median) for each in lengths.T], float) / 100
    for path, foretold in trial.foretold.items():
        for cycle in swapped(observed[path], foretold, usual * group.surveys[path].scale):
            yield Swap(name=stem_of(path), labels=[labels[at] for at in cycle])


def _figure(
    values: FloatArray | np.floating | float, average: Callable[..., np.floating] = np.mean
) -> Figure:
    known = np.ravel(values)[np.isfinite(values).ravel()]
    return float(average(known)) if len(known) else None


def _mean_of(rows: FloatArray) -> FloatArray:
    with np.errstate(invalid="ignore"):  # all may be NaN, of which `nanmean` would warn
        return np.nansum(rows, axis=0) / np.sum(~np.isnan(rows), axis=0)

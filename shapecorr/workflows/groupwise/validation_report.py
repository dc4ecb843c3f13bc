"""What a validation found, as numbers and as a page."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import ShapecorrError
from shapecorr.formats.names import stem_of
from shapecorr.groupwise.cross_validation import Trial
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.record import Record
from shapecorr.visualization.landmark_picture import landmark_picture, legend
from shapecorr.visualization.report import Card, article, document, heading, paragraph, table
from shapecorr.visualization.viewpoint import default_view
from shapecorr.workflows.match_many import Failed

Figure = float | None

MOST_SHOWN = 200  # specimens in the picture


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
    failed: list[Failed]


def summarised(
    group: Groupwise, trial: Trial, labels: Sequence[str], errors: Mapping[Path, ShapecorrError]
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
        failed=[Failed(target=path, error=str(error)) for path, error in errors.items()],
    )


def validation_page(group: Groupwise, trial: Trial, result: Validation) -> str:
    mean, labels = group.mean.shape, [row.label for row in result.landmarks]
    view = default_view(mean.vertices, mean.faces)
    picture = landmark_picture(mean, trial.on_the_mean[:MOST_SHOWN], view)
    remark = "Every specimen's own landmarks, carried to the mean. A tight cloud is a good one."
    headline = [
        ("Figure", "Value"),
        ("Leave-one-out error, mean", _shown(result.error)),
        ("Leave-one-out error, median", _shown(result.median_error)),
        ("Leave-one-out error, mean, in the files' units", _shown(result.error_in_units)),
        ("Share of the observer's shape variance", _shown(result.variance_kept)),
        ("Correlation with the observer's shape differences", _shown(result.correlation)),
        ("Best template", result.best_template),
        ("Error from that template alone", _shown(result.best_template_error)),
    ]
    return document(
        f"Validation: {len(labels)} landmarks on {len(result.specimens)} specimens",
        paragraph(
            "Each specimen got its landmarks from all the others, through their mean shape. Errors "
            "are distances to its own, in percent of sqrt(area). They include the observer's "
            "error: compare them with the distance between two placements on one specimen."
        ),
        *(paragraph(f"Failed: {row.error}") for row in result.failed),
        table(headline),
        heading("Landmarks"),
        f"<main>{article(Card('The mean', 'template', [remark], picture))}{legend(labels)}</main>",
        paragraph("Bias is the part of the error that is the same on all specimens."),
        _table(result.landmarks),
        heading("Specimens, worst first"),
        _table(result.specimens),
    )


def _table(rows: Sequence[Record]) -> str:
    headings = [name.replace("_", " ").capitalize() for name in rows[0]]
    return table([headings, *([*map(_shown, row.values())] for row in rows)])


def _shown(value: str | Figure) -> str:
    return value if isinstance(value, str) else "" if value is None else f"{value:#.3g}"


def _figure(
    values: FloatArray | np.floating | float, average: Callable[..., np.floating] = np.mean
) -> Figure:
    known = np.ravel(values)[np.isfinite(values).ravel()]
    return float(average(known)) if len(known) else None


def _mean_of(rows: FloatArray) -> FloatArray:
    with np.errstate(invalid="ignore"):  # all may be NaN, of which `nanmean` would warn
        return np.nansum(rows, axis=0) / np.sum(~np.isnan(rows), axis=0)

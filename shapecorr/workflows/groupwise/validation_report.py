"""The validation's page: what each figure means, and which landmarks and specimens need a look."""

from collections.abc import Iterator, Sequence

from shapecorr.arrays import FloatArray
from shapecorr.groupwise.fits import FAILED
from shapecorr.shape import Shape
from shapecorr.visualization.landmark_picture import landmark_pictures
from shapecorr.visualization.report import (
    Card,
    Column,
    Statistic,
    cards,
    document,
    heading,
    notice,
    paragraph,
    statistics,
    table,
)
from shapecorr.visualization.viewpoint import default_view
from shapecorr.workflows.groupwise.validation import Figure, Validation, swap_described

MOST_SHOWN, MOST_NUMBERED, MOST_NAMED = 200, 40, 3  # specimens in the picture; worst landmarks
GOOD_ERROR, FAIR_ERROR = 2, 5  # percent of sqrt(area)
GOOD_SHARE, FAIR_SHARE = 0.8, 0.5  # of the variance, and as a correlation
SKEWED = 1.5  # the mean error over the median; in a Gaussian cloud it is about 1.04
METHOD = (
    "Each specimen got its landmarks from all the others, through their mean shape, and these were "
    "compared with its own. Lengths are in percent of its size, the square root of its area. The "
    "grades are rules of thumb: the fairest yardstick is how far apart your own landmarks lie when "
    "you place them twice on one specimen, since the errors include yours."
)
OF_PICTURE = (
    "Every specimen's own landmarks, carried to the mean. A tight cloud is a good one. The numbers "
    "are those of the table, and faint ones lie on the far side."
)
OF_LANDMARKS = (
    "Bias is the part of the error that is the same on all specimens. A large one from the best "
    "template says that the landmark should be moved on that template."
)
OF_SPECIMENS = (
    "Error as template is that of all the others, if they get their landmarks from this one alone."
)


def validation_page(
    mean: Shape, on_the_mean: FloatArray, result: Validation, warnings: Sequence[object]
) -> str:
    """`on_the_mean` (s, p, 3) are the specimens' own landmarks."""
    return document(
        f"Validation: {len(result.landmarks)} landmarks on {len(result.specimens)} specimens",
        notice("Failed", [row.error for row in result.failed], FAILED),
        notice("Landmarks that look swapped", map(swap_described, result.swaps)),
        notice("Warnings", dict.fromkeys(map(str, warnings))),
        paragraph(METHOD),
        statistics(_statistics(result)),
        heading("Landmarks, worst first"),
        *_landmarks(mean, on_the_mean, result),
        heading("Specimens, worst first"),
        paragraph(OF_SPECIMENS),
        _specimens(result),
    )


def _statistics(result: Validation) -> Iterator[Statistic]:
    error, median, kept = result.error, result.median_error, result.variance_kept
    errors = f"Under {GOOD_ERROR}% is good, and over {FAIR_ERROR}% poor."
    shares = f"Over {GOOD_SHARE} is good, and under {FAIR_SHARE} poor."
    is_skewed = bool(error and median and error > SKEWED * median)
    yield Statistic(
        "Mean error",
        _shown(error, "%"),
        _error_grade(error),
        "How far an automatic landmark lies from yours, on average. In the files' units that is "
        f"{_shown(result.error_in_units)}. {errors}",
    )
    yield Statistic(
        "Median error",
        _shown(median, "%"),
        _error_grade(median),
        "Half of the landmarks lie closer than this."
        + " The mean is much larger, so a few are far off: see the worst specimens." * is_skewed,
    )
    yield Statistic(
        "Spread",
        _shown(result.spread, "%"),
        _error_grade(result.spread),
        "How far your landmarks lie from their centres, once carried to the mean: the size of the "
        "clouds in the picture. It is what no single placement on the mean can remove.",
    )
    yield Statistic(
        "Share of your shape variance",
        _shown(kept),
        _share_grade(kept and min(kept, 1 / kept)),
        "How much the specimens differ by the automatic landmarks, against how much by yours. "
        "Below 1 they look more alike than they are, and above it the maps add noise. "
        f"From {GOOD_SHARE} to {1 / GOOD_SHARE} is good.",
    )
    yield Statistic(
        "Correlation with your shape differences",
        _shown(result.correlation),
        _share_grade(result.correlation),
        "Whether the specimens differ in the same ways by both, so that an analysis would find the "
        f"same. At 1 they do. {shares}",
    )
    yield Statistic(
        "Error from the best template",
        _shown(result.best_template_error, "%"),
        _error_grade(result.best_template_error),
        "The mean error if you place landmarks on one specimen alone, as with atlas --landmarks. "
        f"The best one for that is {result.best_template}.",
    )


def _landmarks(mean: Shape, on_the_mean: FloatArray, result: Validation) -> Iterator[str]:
    order = sorted(range(len(result.landmarks)), key=lambda at: -(result.landmarks[at].error or 0))
    rows = [result.landmarks[at] for at in order]
    worst = ", ".join(f"{row.label} ({_shown(row.error, '%')})" for row in rows[:MOST_NAMED])
    yield paragraph(f"The largest errors are those of {worst}.")

    view, remarks = default_view(mean.vertices, mean.faces), [OF_PICTURE]
    pictures = landmark_pictures(mean, on_the_mean[:MOST_SHOWN], view, order[:MOST_NUMBERED])
    if len(order) > MOST_NUMBERED:
        remarks.append(f"Only the {MOST_NUMBERED} worst have a number.")
    yield cards([Card("The mean", "template", remarks, pictures)])
    yield paragraph(OF_LANDMARKS)
    yield table(
        Column("Landmark", [row.label for row in rows]),
        Column("Number", [at + 1 for at in order], "d"),
        Column("Error, %", [row.error for row in rows], ".2f"),
        Column("Bias, %", [row.bias for row in rows], ".2f"),
        Column(
            "Error from best template, %", [row.error_from_best_template for row in rows], ".2f"
        ),
        Column("Bias from best template, %", [row.bias_from_best_template for row in rows], ".2f"),
        kinds=[_error_grade(row.error) for row in rows],
    )


def _specimens(result: Validation) -> str:
    rows = result.specimens
    return table(
        Column("Specimen", [row.name for row in rows]),
        Column("Verdict", [row.verdict for row in rows]),
        Column("Error, %", [row.error for row in rows], ".2f"),
        Column("Error in its file's units", [row.error_in_units for row in rows], "#.3g"),
        Column("Error as template, %", [row.error_as_template for row in rows], ".2f"),
        kinds=[_error_grade(row.error) for row in rows],
    )


def _error_grade(error: Figure) -> str:
    if error is None:
        return ""
    return "good" if error < GOOD_ERROR else "fair" if error <= FAIR_ERROR else "poor"


def _share_grade(share: Figure) -> str:
    if share is None:
        return ""
    return "good" if share > GOOD_SHARE else "fair" if share >= FAIR_SHARE else "poor"


def _shown(value: Figure, unit: str = "") -> str:
    return "unknown" if value is None else f"{value:#.3g}".rstrip(".") + unit

"""The atlas's page: its scores, its modes, and the specimens that need a look."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.names import listed
from shapecorr.formats.tables.specimens import SpecimenTable
from shapecorr.groupwise.analysis import Analysis
from shapecorr.groupwise.fits import FAILED, RELIABLE
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.statistics.mean_surface import MeanSurface
from shapecorr.statistics.model_quality import model_quality
from shapecorr.statistics.shape_model import ShapeModel
from shapecorr.visualization.landmark_picture import landmark_pictures
from shapecorr.visualization.quality_plot import quality_image
from shapecorr.visualization.report import (
    Card,
    Column,
    cards,
    document,
    heading,
    image,
    notice,
    paragraph,
)
from shapecorr.visualization.score_chart import SCRIPTS, score_chart
from shapecorr.visualization.score_plot import Scatter
from shapecorr.visualization.shape_changes import mode_picture, painted_sides
from shapecorr.visualization.viewpoint import default_view

MODES, DEVIATIONS = 5, 2  # that are shown and written, and at how many standard deviations
MARKERS = 12
MOST_FLAGGED, WORST_RELIABLE = 40, 3  # that get a picture
OF_MODES = (
    f"The mean at {DEVIATIONS} standard deviations either way. Then the mean itself from both "
    "sides, red where a higher score moves its surface outward, and blue where inward."
)
OF_QUALITY = (
    "Compactness is the variance that the first modes hold. Generalisation is how far a specimen "
    "lies from its best fit by a model of the others, and specificity how far a random shape lies "
    "from the nearest specimen. Where generalisation levels off, further modes add little. "
    "Do not choose a method by these: one that misplaces points can win on all three."
)
OF_SCORES = (
    "Each dot is a specimen, and those that lie close are alike in shape. Point at a dot, or tap "
    "it, to see which it is. The table starts with those that fit the mean worst."
)
OF_STRAIN = (
    "Strain says how unlike the mean a specimen is. Join each point of the mean to its neighbours "
    "by short rods, and fit it to the specimen: a strain of 0.10 means that the rods' ends shift "
    "against each other by 10% of their length, through stretching or bending. Size does not "
    "count. The usual strain here is {typical:.2f}. A much higher one comes from a distinct shape, "
    "from damage or from a wrong map."
)
OF_TABLE = (
    "Mismatch is 0 if a specimen has the mean's ridges and hollows, and 1 if it has none of them. "
    "An outlier has no scores, since what sets it apart is in no component. "
    "Surface matched is the share of the mean that the specimen has. Surface distance is the "
    "average from the specimen to its fitted mesh, and like centroid size is in its file's units. "
    "Folded is the share of that mesh's triangles that face inward. scores.csv has all components."
)
OF_THE_DISTINCT = "Distinct, but in the mean: {}. Check the numbers in their pictures."
OF_ASYMMETRY = (
    "How far the surface lies outside the symmetric shape, in red, or inside it, in blue. "
    "Directional is the specimens' mean, and fluctuating their standard deviation."
)
OF_SPECIMENS = (
    "Each is turned, and if need be mirrored, to look like the mean, and shown from both sides. "
    "A number should mark the same point on all. Faint ones lie on the far side."
)


def atlas_page(
    group: Groupwise,
    analysis: Analysis,
    plot: Scatter,
    table: SpecimenTable,
    errors: Iterable[object],
    notes: Sequence[str],
    asymmetry: Mapping[str, FloatArray],
) -> str:
    view = default_view(group.mean.vertices, group.mean.shape.faces)
    ranked = sorted(group.fits, key=lambda path: group.fits[path].rank, reverse=True)
    verdicts = [group.fits[path].verdict for path in ranked[::-1]] + [FAILED] * len(group.errors)
    counts = ", ".join(f"{verdicts.count(each)} {each}" for each in dict.fromkeys(verdicts))
    members, fits = set(group.members), group.fits
    left_out = [f"{path.name}: {fits[path].reason}" for path in ranked if path not in members]
    distinct = [path.name for path in ranked if fits[path].is_distinct]
    return document(
        f"Atlas: {counts}",
        notice("Failed", errors, FAILED),
        notice("Left out of the mean", left_out),
        notice("Notes", [*notes, OF_THE_DISTINCT.format(listed(distinct, 20)) * bool(distinct)]),
        heading("Scores"),
        paragraph(OF_SCORES),
        _scores(group, analysis, plot, table, ranked),
        paragraph(OF_STRAIN.format(typical=group.typical.strain)),
        paragraph(OF_TABLE),
        *_modes(group.mean, group.model, view),
        heading("Quality of the model"),
        paragraph(OF_QUALITY),
        image(quality_image(model_quality(group.model), group.mean.scale), "The three curves"),
        *_asymmetry(group.mean, asymmetry, view),
        heading("The mean, and the specimens that fit it worst"),
        paragraph(OF_SPECIMENS),
        cards(_cards(group, ranked, view)),
        scripts=SCRIPTS,
    )


def shown_modes(model: ShapeModel) -> FloatArray:
    """(j, n, 3), how the first modes move the mean's vertices."""
    return DEVIATIONS * np.sqrt(model.variances[:MODES, None, None]) * model.modes[:MODES]


def _modes(mean: MeanSurface, model: ShapeModel, view: FloatArray) -> Iterator[str]:
    yield heading("Modes") + paragraph(OF_MODES)
    for index, mode in enumerate(shown_modes(model)):
        title = f"PC{index + 1}: {model.shares[index]:.1%} of the variance"
        picture = mode_picture(mean.shape, mode, mean.normals, view, f"{DEVIATIONS} SD")
        yield heading(title, 3) + image(picture, title)


def _asymmetry(
    mean: MeanSurface, maps: Mapping[str, FloatArray], view: FloatArray
) -> Iterator[str]:
    if maps:
        yield heading("Asymmetry") + paragraph(OF_ASYMMETRY)
    for name, values in maps.items():
        yield heading(name.capitalize(), 3) + image(painted_sides(mean.shape, values, view), name)


def _cards(group: Groupwise, ranked: list[Path], view: FloatArray) -> Iterator[Card]:
    mean, members, side = group.mean, group.members, group.side
    marked, numbered = mean.samples[:MARKERS], [*range(MARKERS)]
    makers = f"Of {len(members)} specimens" + f", as a {side} one" * bool(side) + "."
    pictures = landmark_pictures(mean.shape, mean.vertices[None, marked], view, numbered)
    yield Card("mean.ply", "template", [makers], pictures)
    flagged = sum(fit.verdict != RELIABLE or fit.is_distinct for fit in group.fits.values())
    for path in ranked[: min(flagged, MOST_FLAGGED)] + ranked[flagged:][:WORST_RELIABLE]:
        fit = group.fits[path]
        points, remarks = fit.points, [f"Strain {fit.strain:.2f}, mismatch {fit.mismatch:.2f}."]
        remarks += ["Distinct, but in the mean."] * fit.is_distinct
        if fit.reason:
            fate = "It shapes the mean." if path in members else "Kept out of the mean."
            remarks = [f"{fit.verdict.capitalize()}: {fit.reason}", fate]
        if fit.job.neighbor:
            remarks.append(f"Matched through {fit.job.neighbor[0].name}.")
        turned = view @ mean.alignment(points, fit.mirrored).rotation
        shape = group.specimens.load(path)
        pictures = landmark_pictures(shape, points[None, marked], turned, numbered)
        yield Card(path.name, fit.verdict, remarks, pictures)


def _scores(
    group: Groupwise, analysis: Analysis, plot: Scatter, table: SpecimenTable, ranked: list[Path]
) -> str:
    fits, side = [group.fits[path] for path in ranked], group.side
    qualities = [fit.quality for fit in fits]
    figures = [
        Column("Side", [fit.side(side) for fit in fits]),
        Column("Strain", [fit.strain for fit in fits], ".2f"),
        Column("Mismatch", [fit.mismatch for fit in fits], ".2f"),
        Column("Surface matched", [fit.coverage for fit in fits], ".0%"),
        Column("Surface distance", [each.distance for each in qualities], "#.2g"),
        Column("Folded", [each.folded / 100 for each in qualities], ".2%"),
        Column("Centroid size", [analysis.sizes[path] for path in ranked], ".5g"),
    ]
    own = [
        Column(title, [cells.get(path, "") for path in ranked])
        for title, cells in table.columns.items()
    ]
    rows = {path: row for row, path in enumerate(group.fits)}
    in_order = plot.of([rows[path] for path in ranked])
    return score_chart(in_order, [fit.verdict for fit in fits], figures, own)

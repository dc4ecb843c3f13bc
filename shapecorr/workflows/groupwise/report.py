"""The atlas's page: its scores, its modes, and the specimens that need a look."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.names import stem_of
from shapecorr.groupwise.analysis import Analysis
from shapecorr.groupwise.fits import FAILED, RELIABLE
from shapecorr.groupwise.rounds import Groupwise
from shapecorr.statistics.mean_surface import MeanSurface
from shapecorr.statistics.model_quality import model_quality
from shapecorr.statistics.shape_model import ShapeModel
from shapecorr.visualization.landmark_picture import landmark_picture
from shapecorr.visualization.quality_plot import quality_image
from shapecorr.visualization.report import Card, cards, document, heading, image, paragraph, table
from shapecorr.visualization.shape_changes import mode_picture, painted_sides
from shapecorr.visualization.viewpoint import default_view

MODES, DEVIATIONS = 5, 2  # that are shown and written, and at how many standard deviations
MARKERS = 20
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
OF_TABLE = (
    "Strain is how much the mean must be stretched and bent to fit, as a relative change in the "
    "vectors between near points. Surface distance is the average from the specimen to its fitted "
    "mesh, in its own units. Folded is the share of that mesh's triangles that face inward."
)
OF_ASYMMETRY = (
    "How far the surface lies outside the symmetric shape, in red, or inside it, in blue. "
    "Directional is the specimens' mean, and fluctuating their standard deviation."
)
OF_SPECIMENS = (
    "Each is turned, and if need be mirrored, to look like the mean, and shown from both sides. "
    "A dot should mark the same point on all. Faint dots lie on the far side."
)


def atlas_page(
    group: Groupwise,
    analysis: Analysis,
    plot: bytes,
    notes: Sequence[str],
    asymmetry: Mapping[str, FloatArray],
) -> str:
    view = default_view(group.mean.vertices, group.mean.shape.faces)
    ranked = sorted(group.fits, key=lambda path: group.fits[path].rank, reverse=True)
    verdicts = [group.fits[path].verdict for path in ranked[::-1]] + [FAILED] * len(group.errors)
    counts = ", ".join(f"{verdicts.count(each)} {each}" for each in dict.fromkeys(verdicts))
    return document(
        f"Atlas: {counts}",
        *map(paragraph, notes),
        heading("Scores"),
        image(plot, "The scores on the first two principal components"),
        *_modes(group.mean, group.model, view),
        heading("Quality of the model"),
        paragraph(OF_QUALITY),
        image(quality_image(model_quality(group.model), group.mean.scale), "The three curves"),
        *_asymmetry(group.mean, asymmetry, view),
        heading("The mean, and the specimens that fit it worst"),
        paragraph(OF_SPECIMENS),
        cards(_cards(group, ranked, view)),
        heading("All specimens, worst first"),
        paragraph(OF_TABLE),
        _table(group, analysis, ranked),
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
    marked = mean.samples[:MARKERS]
    makers = f"Of {len(members)} specimens" + f", as a {side} one" * bool(side) + "."
    picture = landmark_picture(mean.shape, mean.vertices[marked], view)
    yield Card("mean.ply", "template", [makers], picture)
    for path, error in group.errors.items():
        yield Card(path.name, FAILED, [f"Failed: {error}"])
    flagged = sum(fit.verdict != RELIABLE for fit in group.fits.values())
    for path in ranked[: min(flagged, MOST_FLAGGED)] + ranked[flagged:][:WORST_RELIABLE]:
        fit = group.fits[path]
        points, remarks = fit.points, [f"Strain {fit.strain:.2f}."]
        if fit.reason:
            fate = "It shapes the mean." if path in members else "Kept out of the mean."
            remarks = [f"{fit.verdict.capitalize()}: {fit.reason}", fate]
        if fit.job.neighbor:
            remarks.append(f"Matched through {fit.job.neighbor[0].name}.")
        turned = view @ mean.alignment(points, fit.mirrored).rotation
        picture = landmark_picture(group.specimens.load(path), points[marked], turned)
        yield Card(path.name, fit.verdict, remarks, picture)


def _table(group: Groupwise, analysis: Analysis, ranked: list[Path]) -> str:
    headings = "Specimen", "Verdict", "Side", "Centroid size", "Strain", "Surface matched"
    rows, side = [(*headings, "Surface distance", "Folded")], group.side
    for path in ranked:
        fit = group.fits[path]
        folded, distance = fit.quality
        numbers = f"{analysis.sizes[path]:.5g}", f"{fit.strain:.2f}", f"{fit.coverage:.0%}"
        rows.append(
            (
                stem_of(path),
                fit.verdict,
                fit.side(side),
                *numbers,
                f"{distance:#.2g}",
                f"{folded:.2f}%",
            )
        )
    return table(rows)

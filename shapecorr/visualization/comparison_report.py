"""The page of a comparison: the map, the groups' means, the allometry and the methods."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.statistics.comparison import LEVEL, ShapeComparison
from shapecorr.statistics.mean_surface import MeanSurface
from shapecorr.statistics.permutation_tests import Hypothesis, ShapeTest
from shapecorr.statistics.predictors import Predictor
from shapecorr.statistics.shape_model import ShapeModel
from shapecorr.version import __version__
from shapecorr.visualization.report import Column, document, heading, image, paragraph, table
from shapecorr.visualization.score_plot import allometry_image
from shapecorr.visualization.shape_changes import painted_views
from shapecorr.visualization.viewpoint import default_view, view_from

MOST_MEANS = 8  # that get a picture


class Study(NamedTuple):
    model: ShapeModel
    names: Sequence[str]
    sizes: FloatArray
    term: Predictor
    covariates: Sequence[Predictor]
    hypothesis: Hypothesis
    found: ShapeComparison


def comparison_page(study: Study, notes: Sequence[str]) -> str:
    term, found = study.term, study.found
    counts = ", ".join(f"{term.cells.count(group)} in '{group}'" for group in term.groups)
    verb = (
        "differs with" if found.whole.p_value <= LEVEL else "shows no significant difference with"
    )
    tests = {term.heading + _after(study): found.whole}
    if found.allometry:
        tests["Allometry: log centroid size alone"] = found.allometry.test
    return document(
        f"Comparison: shape by {term.heading}",
        paragraph(
            f"{len(study.names)} specimens{': ' * bool(counts)}{counts}. The whole shape {verb} "
            f"{term.heading}{_after(study)} (p = {found.whole.p_value:.2g}). The effect is "
            f"{found.whole.r_squared:.1%} of the variance. The difference is significant on "
            f"{found.significant_share:.1f}% of the surface."
        ),
        *map(paragraph, notes),
        _table(tests),
        *_maps(study),
        *_allometry(study),
        heading("Methods"),
        paragraph(methods_paragraph(study)),
    )


def methods_paragraph(study: Study) -> str:
    model, term, hypothesis, found = study.model, study.term, study.hypothesis, study.found
    removed = "position and orientation" if model.with_size else "position, orientation and size"
    kind = f"a factor with {len(term.groups)} levels" if term.groups else "a continuous predictor"
    return (
        f"Dense correspondence among {len(study.names)} specimens was established with shapecorr "
        f"{__version__}, by fitting their iteratively estimated mean surface of "
        f"{len(model.mean):,} vertices to each. Mirror images were reflected, and {removed} were "
        f"removed by generalised Procrustes analysis of {len(np.unique(model.samples)):,} evenly "
        f"spread vertices. The effect of {term.heading} ({kind}) on these coordinates"
        f"{_after(study)}{',' * bool(study.covariates)} was tested by Procrustes ANOVA "
        "(Goodall 1991), with "
        f"{hypothesis.permutations:,} permutations of the residuals of the reduced model (Freedman "
        f"and Lane 1983): F({hypothesis.degrees}, {hypothesis.residual_degrees}) = "
        f"{found.whole.f:.3g}, R\N{SUPERSCRIPT TWO} = {found.whole.r_squared:.3g}, p = "
        f"{found.whole.p_value:.2g}. To locate the effect, each specimen was realigned to the mean "
        "by least absolute distances, and the same model was fitted at every vertex to the "
        "displacement along the mean's normal. The family-wise error rate was held at "
        f"{LEVEL:.0%} by the permutation distribution of the largest F (Westfall and Young 1993), "
        f"which left {found.significant_share:.1f}% of the surface significant."
    )


def _maps(study: Study) -> Iterator[str]:
    model, term, found = study.model, study.term, study.found
    if len(term.groups) == 2:
        what = f"How far the surface of '{term.groups[1]}' lies outside that of '{term.groups[0]}'"
    elif term.groups:
        what = "The distance between the outermost and the innermost of the groups' surfaces"
    else:
        what = f"How far the surface moves outward with one standard deviation of {term.heading}"
    views, limit = _views(model, int(found.f.argmax())), np.abs(found.difference).max()

    def picture(vertices: FloatArray, values: FloatArray, limit: float, description: str) -> str:
        return image(painted_views(vertices, model.faces, values, views, limit), description)

    yield heading("Where the shapes differ")
    yield paragraph(f"{what}, in the units of the mean. The first view faces the largest F.")
    yield picture(model.mean, found.difference, limit, "The difference")
    yield heading(f"Significant at {LEVEL:.0%}, corrected for the whole surface", 3)
    if (significant := found.p_values <= LEVEL).any():
        yield paragraph("The same map, dark where the difference is not significant.")
        shown = np.where(significant, found.difference, np.nan)
        yield picture(model.mean, shown, limit, "The significant part of the difference")
    else:
        yield paragraph(f"No vertex is. The smallest corrected p is {found.p_values.min():.2g}.")

    ends = (f"{term.heading} = {end:.4g}" for end in (term.columns.min(), term.columns.max()))
    yield heading("The groups' means" if term.groups else "The shapes at the two ends")
    yield paragraph(
        "Red lies outside the mean of all, and blue inside it."
        + " The covariates are held at their average." * bool(study.covariates)
        + f" means/ has all {len(term.groups)}." * (len(term.groups) > MOST_MEANS)
    )
    titles = [f"{term.heading} = {group}" for group in term.groups[:MOST_MEANS]] or ends
    for title, shape, offsets in zip(titles, found.shapes, found.offsets, strict=False):
        yield heading(title, 3) + picture(shape, offsets, np.abs(found.offsets).max(), title)


def _allometry(study: Study) -> Iterator[str]:
    if allometry := study.found.allometry:
        yield heading("Allometry")
        yield paragraph(
            f"Size alone accounts for {allometry.test.r_squared:.1%} of the variance (p = "
            f"{allometry.test.p_value:.2g}). The plot shows each specimen along the change that "
            "goes with size, which is chosen to fit, so it rises even where p is large. Groups "
            "that differ in size may differ in shape "
            "for that reason alone, unless size is a covariate."
        )
        plot = allometry_image(study.sizes, allometry.scores, study.term.heading, study.term.cells)
        yield image(plot, "The regression score against centroid size")


def _views(model: ShapeModel, vertex: int) -> list[FloatArray]:
    """From above a vertex, and then from four sides."""
    right, up, back = default_view(model.mean, model.faces)
    normal = MeanSurface(model.mean_mesh()).normals[vertex]
    facing = view_from(normal, up if abs(normal @ up) < 0.9 else back)
    return [facing, *(view_from(side, up) for side in (back, right, -back, -right))]


def _after(study: Study) -> str:
    headings = " and ".join(each.heading for each in study.covariates)
    return f", adjusted for {headings}" if headings else ""


def _table(tests: dict[str, ShapeTest]) -> str:
    return table(
        Column("Test of the whole shape", [*tests]),
        Column("R\N{SUPERSCRIPT TWO}", [each.r_squared for each in tests.values()], ".3f"),
        Column("F", [each.f for each in tests.values()], ".3g"),
        Column("Z", [each.z for each in tests.values()], ".2f"),
        Column("p", [each.p_value for each in tests.values()], ".2g"),
    )

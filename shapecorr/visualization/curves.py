"""Cumulative error curves, as in Figure 4 of MoNet's paper: refined solid, raw dotted."""

import io
from collections.abc import Sequence

from matplotlib import colormaps, style
from matplotlib.figure import Figure

from shapecorr.evaluation.scores import CURVE_ERRORS, Scores
from shapecorr.evaluation.tables import printable

STYLE = {
    "text.parse_math": False,  # names come from users' files
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "axes.spines.top": False,
    "axes.spines.right": False,
}
LONGEST_LABEL = 48  # characters that the legend holds without covering the curves


def curves_image(results: Sequence[Scores], *, error_unit: str, title: str, kind: str) -> bytes:
    """The content of a file of `kind` "png" or "pdf"."""
    content = io.BytesIO()
    with style.context(["default", STYLE]):
        figure = draw_curves(results, error_unit=error_unit, title=title)
        undated = {"CreationDate": None} if kind == "pdf" else None
        figure.savefig(content, format=kind, dpi=200, metadata=undated)
    return content.getvalue()


def draw_curves(results: Sequence[Scores], *, error_unit: str, title: str) -> Figure:
    figure = Figure(figsize=(6, 4.2), layout="constrained")
    axes = figure.subplots()
    names = list(dict.fromkeys(scores.name for scores in results))
    palette = colormaps["tab10" if len(names) <= 10 else "tab20"]
    for scores in results:
        color = palette(names.index(scores.name) % palette.N)
        dashes = ":" if scores.refined is False else "-"
        # Unclipped, so that a curve along 0% or 100% keeps its width.
        axes.plot(CURVE_ERRORS, scores.curve, dashes, color=color, linewidth=2, clip_on=False)
    axes.set(xlim=(0, CURVE_ERRORS[-1]), ylim=(0, 100), title=printable(title))
    axes.set(xlabel=f"Geodesic error ({error_unit})", ylabel="Correspondences (%)")
    axes.grid(alpha=0.3)
    # Labels are set afterwards because a legend drops those that start with an underscore.
    legend = axes.legend(axes.lines, ["?"] * len(results), loc="lower right")
    for text, scores in zip(legend.get_texts(), results, strict=True):
        label = printable(scores.label)
        text.set_text(label if len(label) <= LONGEST_LABEL else f"…{label[1 - LONGEST_LABEL :]}")
    return figure

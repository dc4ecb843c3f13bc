"""Scatter plots of the specimens' scores, coloured by a column of the user's table."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.evaluation.tables import printable
from shapecorr.formats.tables.rows import number
from shapecorr.visualization.curves import STYLE

MOST_NAMES = 100  # beside their points
MOST_GROUPS, LEGEND_ROWS, LONGEST_LABEL = 54, 24, 24
FEW_NUMBERS = 5  # a column with no more values numbers groups, and measures nothing
SYMBOLS = "os^DvP"
GROUP_COLORS = [colormaps["tab10"](index) for index in (0, 1, 2, 3, 4, 5, 6, 8, 9)]  # no grey
RAMP = "viridis"
WORD = r"[^\W_]+"
UNKNOWN = {"color": "#bbb"}


class Scatter(NamedTuple):
    names: Sequence[str]
    scores: FloatArray  # (s, k)
    shares: FloatArray  # (k,)
    flagged: BoolArray  # (s,)
    heading: str  # of the column
    cells: Sequence[str]  # empty where unknown

    def of(self, rows: list[int]) -> "Scatter":
        """These specimens, in this order."""
        names, cells = ([each[row] for row in rows] for each in (self.names, self.cells))
        return Scatter(
            names, self.scores[rows], self.shares, self.flagged[rows], self.heading, cells
        )


def score_pdf(scatter: Scatter) -> bytes:
    with style.context(["default", STYLE]):
        draw_scores(scatter).savefig(
            pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None}
        )
    return pdf.getvalue()


def short_names(names: Sequence[str]) -> list[str]:
    """Long names lose the words that all of them have, and then their middles."""
    if max(map(len, names)) > LONGEST_LABEL:
        words = [set(re.findall(WORD, name)) for name in names]
        shared = set.intersection(*words)
        own = [
            re.sub(rf"({WORD})[\W_]*", lambda at: at[0] * (at[1] not in shared), name).strip("_- ")
            for name in names
        ]
        names = own if all(own) and len({*own}) == len({*names}) else names
    return [*map(_short, names)]


def allometry_image(
    sizes: FloatArray, scores: FloatArray, heading: str, cells: Sequence[str]
) -> bytes:
    """A PNG of regression scores against centroid size, coloured by a column."""

    def draw() -> Figure:
        figure = Figure(figsize=(8, 4.8), layout="constrained")
        axes = figure.subplots()
        _legend(figure, _scatter(axes, np.log(sizes), scores, heading, cells), heading)
        axes.set(xlabel="log centroid size", ylabel="regression score, in the mean's units")
        axes.grid(alpha=0.3)
        return figure

    return figure_png(draw)


def figure_png(draw: Callable[[], Figure]) -> bytes:
    with style.context(["default", STYLE]):
        draw().savefig(png := io.BytesIO(), format="png", dpi=110)
    return png.getvalue()


def draw_scores(scatter: Scatter) -> Figure:
    """The first two components, to one scale. Flagged specimens are ringed."""
    figure = Figure(figsize=(10, 6.4), layout="constrained")
    axes = figure.subplots()
    x, y = np.pad(scatter.scores, [(0, 0), (0, 1)]).T[:2]
    entries = _scatter(axes, x, y, scatter.heading, scatter.cells)
    if (out := scatter.flagged).any():
        rings = axes.scatter(x[out], y[out], s=170, facecolors="none", edgecolors="#c8313b")
        entries.append((rings, "kept out of the mean"))
    for at, name in enumerate(short_names(scatter.names) if len(x) <= MOST_NAMES else ()):
        axes.annotate(name, (x[at], y[at]), (5, 4), textcoords="offset points", size=7, c="#666")
    first, second, *_ = *scatter.shares, 0
    axes.set(xlabel=f"PC1 ({first:.1%})", ylabel=f"PC2 ({second:.1%})")
    axes.set_aspect("equal", adjustable="datalim")
    axes.grid(alpha=0.3)
    _legend(figure, entries, scatter.heading if any(scatter.cells) else "")
    return figure


def _scatter(
    axes: Axes, x: FloatArray, y: FloatArray, heading: str, cells: Sequence[str]
) -> list[tuple[Any, str]]:
    """Returns the entries for a legend."""
    entries = []
    for label, chosen, look in _groups(cells):
        drawn = axes.scatter(x[chosen], y[chosen], s=42, **look)
        if "c" in look:
            axes.figure.colorbar(drawn, label=_short(heading), shrink=0.7)
        elif any(cells):
            entries.append((drawn, label))
    return entries


def _legend(figure: Figure, entries: list[tuple[Any, str]], title: str) -> None:
    if not entries:
        return
    handles, labels = zip(*entries, strict=True)
    legend = figure.legend(
        handles,
        ["?"] * len(handles),  # since it would drop a label that starts with an underscore
        title=_short(title),
        loc="outside right upper",
        ncols=-(-len(handles) // LEGEND_ROWS),
        frameon=False,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(_short(label))


def _groups(cells: Sequence[str]) -> Iterator[tuple[str, BoolArray, dict[str, Any]]]:
    """Each one's label, its specimens, and how to draw them. The smallest of many are pooled."""
    column, numbers = np.array(cells), np.array([number(cell) for cell in cells])
    labels, counts = np.unique(column[column != ""], return_counts=True)
    if len(labels) > FEW_NUMBERS and np.isfinite(numbers[column != ""]).all():
        yield "", column != "", {"c": numbers[column != ""], "cmap": RAMP}
    else:
        largest = np.sort(labels[np.argsort(-counts, kind="stable")[:MOST_GROUPS]])
        looks = product(SYMBOLS, GROUP_COLORS)
        for label, (symbol, color) in zip(largest, looks, strict=False):
            yield label, column == label, {"color": color, "marker": symbol}
        if len(labels) > MOST_GROUPS:
            yield "others", ~np.isin(column, [*largest, ""]), UNKNOWN | {"marker": "x"}
    if "" in column:
        yield "not given", column == "", UNKNOWN if len(labels) else {}


def _short(label: str) -> str:
    half = LONGEST_LABEL // 2
    return printable(f"{label[: half - 1]}…{label[-half:]}" if label[LONGEST_LABEL:] else label)

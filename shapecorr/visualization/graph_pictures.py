"""Graphs as in MoNet's paper: images as graphs (Figure 2), and predicted classes (Figure 3)."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps, style
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.evaluation.tables import printable

STYLE = {"text.parse_math": False}  # names come from users' files
MOST_IN_LEGEND = 20
LONGEST_LABEL = 24


class ImageGraph(NamedTuple):
    title: str
    image: FloatArray  # (side, side) in [0, 1]
    positions: FloatArray  # (n, 2), column and row in pixels from the top left corner
    edges: IntArray  # (e, 2)


def image_graphs_picture(panels: Sequence[ImageGraph]) -> bytes:
    """A PNG file's content."""
    with style.context(["default", STYLE]):
        figure = Figure(figsize=(3 * len(panels), 3.25), layout="constrained")
        for axes, panel in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            side = len(panel.image)
            axes.imshow(panel.image, cmap="gray", vmin=0, vmax=1, extent=(0, side, side, 0))
            axes.add_collection(_lines(panel.positions, panel.edges, "red", 0.4))
            axes.scatter(*panel.positions.T, s=(1000 / len(panel.positions)), c="red", linewidths=0)
            axes.set(title=panel.title, xticks=[], yticks=[])
        return _png(figure)


def predictions_picture(
    positions: FloatArray,
    edges: IntArray,
    predicted: IntArray,
    labels: IntArray,
    classes: Sequence[str],
) -> bytes:
    """A PNG file's content. A node's fill is its predicted class, and its outline its label."""
    if len(classes) <= MOST_IN_LEGEND:
        colors = colormaps["tab10" if len(classes) <= 10 else "tab20"](np.arange(len(classes)))
    else:
        colors = colormaps["turbo"](np.linspace(0, 1, len(classes)))
    diameter = float(np.clip(200 / len(positions) ** 0.5, 1.5, 10))
    with style.context(["default", STYLE]):
        figure = Figure(figsize=(8, 7), layout="constrained")
        axes = figure.subplots()
        axes.add_collection(_lines(positions, edges, "0.75", diameter / 20))
        axes.scatter(
            positions[:, 0],
            positions[:, 1],
            s=diameter**2,
            c=colors[predicted],
            edgecolors=np.where(labels[:, None] >= 0, colors[labels], 0.0).tolist(),
            linewidths=diameter / 4,
            clip_on=False,
        )
        axes.set(aspect="equal", title="Fill: predicted class. Outline: given label")
        axes.set_axis_off()
        if len(classes) <= MOST_IN_LEGEND:
            dots = [Line2D([], [], color=color, marker="o", linestyle="") for color in colors]
            legend = figure.legend(dots, ["?"] * len(dots), loc="outside right center")
            # Set afterwards, because a legend drops labels that start with an underscore.
            for text, name in zip(legend.get_texts(), classes, strict=True):
                text.set_text(printable(name)[:LONGEST_LABEL])
        return _png(figure)


def _lines(positions: FloatArray, edges: IntArray, color: str, width: float) -> LineCollection:
    return LineCollection(list(positions[edges]), colors=color, linewidths=width, zorder=0.5)


def _png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=150)
    return content.getvalue()

"""Pictures of a mean shape with a number at each vertex: a mode, an asymmetry or a difference."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.shape import Shape
from shapecorr.visualization.landmark_picture import FROM_BEHIND
from shapecorr.visualization.paints import NO_MATCH
from shapecorr.visualization.score_plot import figure_png
from shapecorr.visualization.still import Picture, png_bytes, render, side_by_side

SIZE = 360
FULL_COLOR = 0.98  # the quantile of the values from which the colour is the deepest


def mode_picture(
    mean: Shape, moves: FloatArray, normals: FloatArray, view: FloatArray, step: str
) -> bytes:
    """A PNG of the mean less and plus the (n, 3) moves, and of their outward part on the mean."""
    ends = [
        render(mean.vertices + way * moves, mean.faces, view=view, size=SIZE) for way in (-1, 1)
    ]
    sides, captions = _painted(mean, np.einsum("ni,ni->n", moves, normals), view)
    return png_bytes(side_by_side(ends + sides, [f"\N{MINUS SIGN}{step}", f"+{step}", *captions]))


def painted_sides(mean: Shape, values: FloatArray, view: FloatArray) -> bytes:
    """A PNG of both sides, red where the (n,) values are positive and blue where negative."""
    return png_bytes(side_by_side(*_painted(mean, values, view)))


def painted_views(
    vertices: FloatArray,
    faces: IntArray,
    values: FloatArray,
    views: Sequence[FloatArray],
    limit: float,
) -> bytes:
    """A PNG of the shape from each view, with a scale from -`limit` in blue to `limit` in red."""
    limit = limit or 1
    colors = _colors(values / limit)
    picture = side_by_side(
        [render(vertices, faces, colors=colors, view=v, size=SIZE) for v in views]
    )

    def draw() -> Figure:
        height, width = np.divide(picture.shape[:2], 110)
        figure = Figure(figsize=(width, height + 0.7))
        figure.figimage(picture, yo=77)
        scale = ScalarMappable(
            Normalize(-limit, limit), ListedColormap(_colors(np.linspace(-1, 1)))
        )
        place = figure.add_axes((0.25, 0.4 / (height + 0.7), 0.5, 0.16 / (height + 0.7)))
        figure.colorbar(scale, place, orientation="horizontal")
        return figure

    return figure_png(draw)


def _colors(values: FloatArray) -> FloatArray:
    """(n, 3), for values from -1 to 1; grey for NaN."""
    colors = colormaps["RdBu_r"](0.5 + 0.42 * np.nan_to_num(values).clip(-1, 1))[:, :3]
    colors[np.isnan(values)] = NO_MATCH
    return colors


def _painted(mean: Shape, values: FloatArray, view: FloatArray) -> tuple[list[Picture], list[str]]:
    limit = np.quantile(np.abs(np.nan_to_num(values)), FULL_COLOR) or 1
    colors = _colors(values / limit)
    sides = [
        render(mean.vertices, mean.faces, colors=colors, view=each, size=SIZE)
        for each in (view, FROM_BEHIND @ view)
    ]
    return sides, [f"deepest colour: {limit:.2g} units", "from behind"]

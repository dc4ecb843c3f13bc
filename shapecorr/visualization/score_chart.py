"""A table of specimens under a plot of any two of its columns, which viewer/scores.js draws."""

from collections.abc import Sequence
from string import Template

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from shapecorr.formats.tables.rows import number
from shapecorr.visualization.page import embedded, part
from shapecorr.visualization.report import Column, table
from shapecorr.visualization.score_plot import FEW_NUMBERS, GROUP_COLORS, RAMP, Scatter, short_names

SCRIPTS = "scatter.js", "coloring.js", "scores.js"
MOST_COMPONENTS = 10


def score_chart(
    scatter: Scatter, verdicts: Sequence[str], figures: Sequence[Column], own: Sequence[Column]
) -> str:
    """The scores stand between the `figures` and the user's `own` columns.

    The last column with the scatter's heading, in any letter case, colours the plot at first.
    """
    shares = scatter.shares[:MOST_COMPONENTS]
    scores = [Column(f"PC{at + 1}", scatter.scores[:, at], "z.4f") for at in range(len(shares))]
    if np.nanmax(np.abs(scatter.scores), initial=0) > 10:  # with size, in the files' units
        scores = [each._replace(format="z.2f") for each in scores]
    columns = [Column("Specimen", scatter.names), Column("Verdict", verdicts), *figures]
    first = len(columns)
    columns += [*scores, *map(_typed, own)]
    by_heading = {each.heading.casefold(): at for at, each in enumerate(columns)}
    settings = {
        "shortNames": short_names(scatter.names),
        "flagged": scatter.flagged.tolist(),
        "components": {first + at: f"PC{at + 1} ({share:.1%})" for at, share in enumerate(shares)},
        "across": first,
        "up": first + 1 if len(scores) > 1 else first - 1,
        "color": by_heading[scatter.heading.casefold()],
        "fewNumbers": FEW_NUMBERS,
        "colors": [*map(to_hex, GROUP_COLORS)],
        "ramp": [*map(to_hex, colormaps[RAMP](np.linspace(0, 1, 32)))],
    }
    return Template(part("scores.html")).substitute(
        table=table(*columns, kinds=verdicts), settings=embedded(settings)
    )


def _typed(column: Column) -> Column:
    """As numbers, if it holds nothing else and they measure something."""
    numbers = {cell: number(cell) for cell in column.cells if cell}
    if len(numbers) <= FEW_NUMBERS or not np.isfinite([*numbers.values()]).all():
        return column
    return Column(column.heading, [*map(numbers.get, column.cells)], ".12g")

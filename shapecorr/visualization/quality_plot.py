"""A shape model's compactness, generalisation and specificity, by the number of modes."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shapecorr.statistics.model_quality import ModelQuality
from shapecorr.visualization.score_plot import figure_png


def quality_image(quality: ModelQuality, scale: float) -> bytes:
    """A PNG, with lengths in percent of `scale`."""

    def draw() -> Figure:
        figure = Figure(figsize=(10, 3), layout="constrained")
        curves = (
            ("Compactness", "% of the variance", 100 * quality.compactness),
            ("Generalisation", "% of sqrt(area)", 100 * quality.generalisation / scale),
            ("Specificity", "% of sqrt(area)", 100 * quality.specificity / scale),
        )
        for axes, (title, unit, values) in zip(figure.subplots(1, 3), curves, strict=True):
            axes.plot(1 + np.arange(len(values)), values, marker="o", markersize=3)
            axes.set(title=title, xlabel="modes", ylabel=unit, ylim=(0, 1.08 * values.max() or 1))
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
            axes.grid(alpha=0.3)
        return figure

    return figure_png(draw)

"""Still pictures of landmarks, each in a colour that a legend explains."""

from collections.abc import Sequence

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.shape import Shape
from shapecorr.visualization.report import text
from shapecorr.visualization.still import png_bytes, render, side_by_side

PICTURE_SIZE = 440
COLORS = np.array(
    [
        (220, 40, 50), (30, 110, 220), (40, 160, 70), (250, 150, 20), (140, 60, 190),
        (20, 190, 200), (240, 110, 190), (130, 80, 30), (235, 220, 30), (40, 40, 50),
    ],
    np.uint8,
)  # fmt: skip
FROM_BEHIND = np.diag([-1.0, 1.0, -1.0])
LONGEST_LEGEND = 100


def landmark_picture(shape: Shape, points: FloatArray, view: FloatArray) -> bytes:
    """A PNG of both sides, in which each landmark has the colour that the page gives its label.

    The points are (p, 3), or (s, p, 3) for the same landmarks from several sources.
    """
    count, points = points.shape[-2], points.reshape(-1, 3)
    present = np.flatnonzero(np.isfinite(points).all(axis=1))
    sides = [
        render(
            shape.vertices,
            shape.faces,
            markers=points[present],
            marker_colors=COLORS[present % count % len(COLORS)],
            marker_radius=0.011 if len(points) <= LONGEST_LEGEND else 0.005,
            view=each,
            size=PICTURE_SIZE,
        )
        for each in (view, FROM_BEHIND @ view)
    ]
    return png_bytes(side_by_side(sides))


def legend(labels: Sequence[str]) -> str:
    items = "".join(
        f'<li><span style="color: #{COLORS[index % len(COLORS)].tobytes().hex()}">&#9679;</span> '
        f"{text(label)}</li>"
        for index, label in enumerate(labels[:LONGEST_LEGEND])
    )
    return f"<ol>{items}</ol>"

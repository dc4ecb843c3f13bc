"""Still pictures of numbered landmarks."""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.shape import Shape
from shapecorr.visualization.still import png_bytes, render

PICTURE_SIZE = 440
COLORS = np.array(
    [
        (220, 40, 50), (30, 110, 220), (40, 160, 70), (250, 150, 20), (140, 60, 190),
        (20, 190, 200), (240, 110, 190), (130, 80, 30), (235, 220, 30), (40, 40, 50),
    ],
    np.uint8,
)  # fmt: skip
FROM_BEHIND = np.diag([-1.0, 1.0, -1.0])
MOST_LARGE_DOTS = 100


def landmark_pictures(
    shape: Shape, points: FloatArray, view: FloatArray, numbered: list[int]
) -> list[bytes]:
    """PNGs of both sides. The colours only tell neighbours apart, so some have a number too.

    The points are (s, p, 3), the same p landmarks from s sources. Those `numbered` count from 0.
    """
    sources, landmarks = np.nonzero(np.isfinite(points).all(axis=2))
    dots, labels = points[sources, landmarks], {}
    for landmark in numbered:
        if len(cloud := np.flatnonzero(landmarks == landmark)):
            offsets = np.linalg.norm(dots[cloud] - np.median(dots[cloud], axis=0), axis=1)
            labels[cloud[offsets.argmin()]] = str(landmark + 1)
    sides = (
        render(
            shape.vertices,
            shape.faces,
            markers=dots,
            marker_colors=COLORS[landmarks % len(COLORS)],
            marker_radius=0.011 if len(dots) <= MOST_LARGE_DOTS else 0.005,
            marker_labels=labels,
            view=each,
            size=PICTURE_SIZE,
        )
        for each in (view, FROM_BEHIND @ view)
    )
    return [*map(png_bytes, sides)]

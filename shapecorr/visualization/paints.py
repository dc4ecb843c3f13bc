"""The ways to show a map. Each colours a point by its place on the target, or by its confidence.

viewer/shaders.js holds the same formulas, and takes these constants from the page.
"""

from collections.abc import Sequence

import numpy as np

from shapecorr.arrays import FloatArray

PAINTS = ("colors", "checker", "confidence", "texture")  # the last is that of skins.py
NO_MATCH = (0.3, 0.3, 0.3)
CHECKS = 14  # to the target's radius
# From doubtful to sure: red to blue through yellow, which the colour-blind can tell apart.
RAMP = ((0.8, 0.15, 0.15), (0.98, 0.6, 0.3), (1.0, 0.93, 0.6), (0.6, 0.8, 0.9), (0.25, 0.5, 0.8))


def painted(paint: str, places: FloatArray, confidence: FloatArray, box: FloatArray) -> FloatArray:
    """(p, 3) colours for (p, 3) places on a target that reaches from -`box` to `box` (3,)."""
    if paint == "confidence":
        stops = np.linspace(0, 1, len(RAMP))
        colors = np.column_stack([np.interp(confidence, stops, each) for each in np.array(RAMP).T])
    else:
        colors = 0.58 + 0.42 * np.sin(np.pi / 2 * (places / box).clip(-1, 1))
        colors /= colors.max(axis=1, keepdims=True) ** 0.6  # so that none is as dark as NO_MATCH
    if paint == "checker":
        # With no border through the middle, where rounding would decide a whole row of pixels.
        odd = np.rint(places[:, :2] * CHECKS).sum(axis=1, keepdims=True) % 2
        colors = np.where(odd, 0.8 * colors, 0.88 + 0.12 * colors)
    return np.where(np.isnan(places[:, :1]), NO_MATCH, colors)


def palette(box: FloatArray, unpainted: Sequence[float]) -> dict[str, object]:
    """For a page's shaders."""
    return {"box": box.tolist(), "checks": CHECKS, "noMatch": unpainted, "ramp": RAMP}


def box_around(points: FloatArray) -> FloatArray:
    """(3,), half the sides of a centred box; none is so thin that noise would span the colours."""
    return np.abs(points).max(axis=0).clip(min=0.1)

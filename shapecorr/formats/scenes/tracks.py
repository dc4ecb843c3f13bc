"""Key frames, with the three kinds of interpolation that glTF has."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray


class Track(NamedTuple):
    times: FloatArray  # (k,), in seconds
    values: FloatArray  # (k, d); for "CUBICSPLINE" (3k, d), each between its two tangents
    interpolation: str = "LINEAR"  # or "STEP"

    @property
    def is_cubic(self) -> bool:
        return self.interpolation == "CUBICSPLINE"

    @property
    def keys(self) -> slice:
        """The rows of `values` that are no tangents."""
        return slice(1, None, 3) if self.is_cubic else slice(None)


def side_by_side(tracks: Sequence[Track]) -> Track:
    """One track with the columns of all these, which plays each of them exactly.

    A line is also a cubic, and a step is a ramp between two adjacent float32 times.
    """
    kinds = {track.interpolation for track in tracks if len(track.times) > 1}
    kind = next((each for each in ("CUBICSPLINE", "LINEAR") if each in kinds), "STEP")
    every = [track.times.astype(np.float32) for track in tracks]
    if kind != "STEP":
        steps = (own[1:] for own, t in zip(every, tracks, strict=True) if t.interpolation == "STEP")
        every += [np.nextafter(own, np.float32(0)) for own in steps]
    times = np.unique(np.concatenate(every)).astype(float)
    columns = []
    for track in tracks:
        (_, arriving), (values, leaving) = _at(track, times, "left"), _at(track, times, "right")
        rows = np.stack([arriving, values, leaving], axis=1) if kind == "CUBICSPLINE" else values
        columns.append(rows.reshape(-1, values.shape[1]))
    return Track(times, np.hstack(columns), kind)


def _at(
    track: Track, times: FloatArray, side: Literal["left", "right"]
) -> tuple[FloatArray, FloatArray]:
    """Its values and slopes just to that side of these times. It is constant beyond its ends."""
    knots, keys = track.times.astype(np.float32).astype(float), track.values[track.keys]
    after = np.searchsorted(knots, times, side)
    first, second = (after - 1).clip(0), after.clip(max=len(knots) - 1)
    if track.interpolation == "STEP":
        return keys[first], np.zeros_like(keys[first])
    inside = (first < second)[:, None]
    span = np.where(inside, (knots[second] - knots[first])[:, None], 1)
    start = end = chord = (keys[second] - keys[first]) / span
    if track.is_cubic:
        start, end = inside * track.values[3 * first + 2], inside * track.values[3 * second]
    t = (times - knots[first])[:, None] / span
    square, cube = 3 * chord - 2 * start - end, start + end - 2 * chord  # Hermite's, over the span
    values = keys[first] + span * t * (start + t * (square + t * cube))
    return values, start + t * (2 * square + 3 * t * cube)

"""The user's point pairs, placed on two prepared shapes."""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.matching.prepared import SPACING, Prepared

FARTHEST_OFF = 0.05  # of sqrt(area); a pin farther from the surface is in another frame or unit
MARKS, MARK_WIDTH, MARK_WEIGHT = 32, 0.1, 0.3


class Pinned(NamedTuple):
    """One end of each pin."""

    positions: FloatArray  # (p, 3), in the frame of the user's file
    points: IntArray  # (p,), the nearest points of the cleaned surface
    samples: IntArray  # (p,)


class Pins(NamedTuple):
    source: Pinned
    target: Pinned

    def reversed(self) -> "Pins":
        return Pins(self.target, self.source)


def place_pins(rows: FloatArray, name: str, source: Prepared, target: Prepared) -> Pins:
    """From (p, 6) rows of a position on the source and one on the target."""
    pins = Pins(_place(rows[:, :3], source, name), _place(rows[:, 3:], target, name))
    for shape, other, (here, there) in ((source, target, pins), (target, source, pins.reversed())):
        for first, second in sorted(KDTree(shape.inward(here.positions)).query_pairs(1e-4)):
            if np.linalg.norm(np.subtract(*other.inward(there.positions[[first, second]]))) > 0.01:
                raise InputError(
                    f"{name}: pins {first + 1} and {second + 1} take one point of "
                    f"{shape.cleaned.shape.name} to two places. Remove one of them."
                )
    return pins


def _place(positions: FloatArray, prepared: Prepared, name: str) -> Pinned:
    cleaned = prepared.cleaned
    gaps, points = KDTree(cleaned.surface.points).query(cleaned.inward(positions))
    if gaps.max() > SPACING:
        worst = cleaned.inward(positions[gaps.argmax()])
        if (np.abs(cleaned.vertices - worst).max(axis=1) < gaps.max() / 4).any():
            raise InputError(
                f"{name}: pin {gaps.argmax() + 1} lies on a loose or hidden piece of "
                f"{cleaned.shape.name}, which is not matched. Move it to the main surface."
            )
    if gaps.max() > FARTHEST_OFF:
        raise InputError(
            f"{name}: pin {gaps.argmax() + 1} lies {gaps.max() * cleaned.scale:.3g} off the "
            f"surface of {cleaned.shape.name}. Check the units, and that the source's columns "
            "come first."
        )
    return Pinned(positions, points, prepared.sampling.cell[points])


def pins_within(pins: Pins | None, source: Prepared, target: Prepared) -> Pins | None:
    """Those that lie on both of two crops."""
    if pins is None:
        return None
    ends: list[tuple[Any, ...]] = []
    inside = np.ones(len(pins.source.samples), bool)
    for crop, (positions, *_) in zip((source, target), pins, strict=True):
        gaps, points = KDTree(crop.cleaned.surface.points).query(crop.cleaned.inward(positions))
        ends.append((positions, points, crop.sampling.cell[points]))
        inside &= gaps < FARTHEST_OFF
    here, there = (Pinned(*[column[inside] for column in end]) for end in ends)
    return Pins(here, there) if inside.any() else None


def pinned_scale(source: Prepared, target: Prepared, pins: Pins) -> float | None:
    """Length on the target for each length on the source, unless the pins lie too close to say."""
    ours, theirs = (
        source.distances_among(pins.source.samples),
        target.distances_among(pins.target.samples),
    )
    return float(theirs.sum() / ours.sum()) if min(ours.max(), theirs.max()) > 2 * SPACING else None


def pin_coordinates(
    source: Prepared, target: Prepared, pins: Pins | None, scale: float
) -> tuple[FloatArray, FloatArray]:
    """(n, p) for each shape, its samples' nearness to some pins: equal where they correspond."""
    if pins is None:
        return source.distances[:, :0], target.distances[:, :0]
    ours, theirs = (end.samples[:: 1 + len(end.samples) // MARKS] for end in pins)
    return (
        MARK_WEIGHT * np.exp(-scale * source.distances[ours].T / MARK_WIDTH),
        MARK_WEIGHT * np.exp(-target.distances[theirs].T / MARK_WIDTH),
    )


def with_pins(pairs: tuple[IntArray, IntArray], pins: Pins | None) -> tuple[IntArray, IntArray]:
    """Add each pin to some pairs of samples, so many times that it outweighs its surroundings."""
    if pins is None:
        return pairs
    times = max(1, len(pairs[0]) // max(40, 4 * len(pins.source.samples)))
    here, there = (np.repeat(end.samples, times) for end in pins)
    return np.concatenate([pairs[0], here]), np.concatenate([pairs[1], there])

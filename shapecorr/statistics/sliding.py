"""Semilandmarks that slide along their curves, by least bending energy (Gunz et al. 2005)."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.statistics.thin_plate import ThinPlateSpline

ROUNDS = 20
LONGEST_STEP = 0.4  # of the way to a neighbour, so that no two pass each other


def slid(points: FloatArray, spline: ThinPlateSpline, curves: Sequence[IntArray]) -> FloatArray:
    """(p, 3), the points once they bend the spline, whose knots are their means, the least.

    Each curve lists points in their order along it. Its ends stay, and the others move along the
    cubic spline through them all. No point may be inside two curves.
    """
    points, energy = points.copy(), spline.bending_energy
    places = [_chord_lengths(points[curve]) for curve in curves]
    tracks = [CubicSpline(at, points[curve]) for at, curve in zip(places, curves, strict=True)]
    free = np.concatenate([curve[1:-1] for curve in curves])
    bounds = np.cumsum([len(curve) - 2 for curve in curves])[:-1]
    for _ in range(ROUNDS):
        tangents = np.vstack([track(at[1:-1], 1) for track, at in zip(tracks, places, strict=True)])
        stiffness = energy[np.ix_(free, free)] * (tangents @ tangents.T)
        forces = np.einsum("fi,fi->f", tangents, -energy[free] @ (points - points.mean(axis=0)))
        steps = np.split(np.linalg.lstsq(stiffness, forces, 1e-10)[0], bounds)
        for curve, track, at, step in zip(curves, tracks, places, steps, strict=True):
            room = LONGEST_STEP * np.diff(at)
            at[1:-1] += step.clip(-room[:-1], room[1:])
            points[curve[1:-1]] = track(at[1:-1])
    return points


def _chord_lengths(points: FloatArray) -> FloatArray:
    """(c,), strictly rising even where two points coincide."""
    chords = np.linalg.norm(np.diff(points, axis=0), axis=1)
    return np.concatenate([[0], np.cumsum(chords + 1e-6 * (chords.sum() or 1))])

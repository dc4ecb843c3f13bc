"""Deform each shape onto the other in a growing eigenbasis (after Eisenberger et al. 2020).

Starting with few eigenfunctions, it pulls a very rough map into place.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.matching.pins import Pins, with_pins
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import SampleMap

RIDGE = 0.0003  # times each eigenvalue
NORMAL_WEIGHT = 0.1
SPECTRAL_WEIGHT = 0.12


def shells(rough: SampleMap, sizes: Iterable[int], count: int, pins: Pins | None) -> SampleMap:
    """One step at each of the basis `sizes`, on the leading `count` samples of whole shapes."""
    source, target, current = rough.source, rough.target, rough
    for size in sizes:
        here, there = with_pins(current.pairs, pins)
        moved = _deformed(source, size, here, target.points[there])
        returned = _deformed(target, size, there, source.points[here])
        phi, psi = (shape.basis.functions[:, :size] for shape in (source, target))
        left, _, right = np.linalg.svd(phi[here].T @ psi[there])
        weight = SPECTRAL_WEIGHT / size**0.5
        guides = weight * phi @ (left @ right), weight * psi
        current = current.rematched(
            np.hstack([_oriented(source, moved), source.oriented(NORMAL_WEIGHT), guides[0]])[:count],
            np.hstack([target.oriented(NORMAL_WEIGHT), _oriented(target, returned), guides[1]])[:count],
        )
        current = replace(current, moved=None, guides=guides)
    return current


def _deformed(shape: Prepared, size: int, samples: IntArray, goals: FloatArray) -> FloatArray:
    """A similarity, plus a displacement in the first `size` eigenfunctions."""
    placed = best_similarity(shape.points[samples], goals)(shape.points)
    functions = shape.basis.functions[:, :size]
    rows = functions[samples]
    gram = rows.T @ rows + np.diag(len(rows) * (RIDGE * shape.basis.eigenvalues[:size] + 1e-6))
    return placed + functions @ np.linalg.solve(gram, rows.T @ (goals - placed[samples]))


def _oriented(shape: Prepared, moved: FloatArray) -> FloatArray:
    return np.hstack([moved, NORMAL_WEIGHT * shape.normals_after(moved)])

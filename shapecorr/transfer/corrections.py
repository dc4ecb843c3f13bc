"""Join a user's corrections to landmarks that were placed again, perhaps from other templates."""

from collections import defaultdict
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.formats.landmarks.base import is_present
from shapecorr.formats.landmarks.specimen import Baseline, Definitions
from shapecorr.formats.names import folded

ROUNDING = 1e-3  # of a specimen's RMS radius, which an editor's rounding stays within
TEMPLATE_ROUNDING = 1e-4  # of the extent of a template's landmarks


class Merged(NamedTuple):
    points: FloatArray  # (p, 3)
    corrected: BoolArray  # (p,), those that the user has moved, or marked as missing
    renewed: BoolArray  # (p,), those that are placed anew, since the file's no longer hold
    unused: BoolArray  # (q,), corrections of landmarks that no longer exist


def coincide(a: FloatArray, b: FloatArray, tolerance: float) -> BoolArray:
    """(p,). Two missing points coincide."""
    return (np.linalg.norm(a - b, axis=1) <= tolerance) | ~(is_present(a) | is_present(b))


def merge(saved: FloatArray, baseline: Baseline, placed: FloatArray, size: float) -> Merged:
    """`saved` (q, 3) are the points of the user's file, and `placed` (p, 3) the latest estimates.

    Whoever corrects one landmark has seen the others, so those stay too. Only one that the file
    lacks, or that has since been moved on the template, is taken from `placed`.
    """
    edited = ~coincide(saved, baseline.points, ROUNDING * size)
    rows, known = baseline.rows, baseline.rows >= 0
    corrected = known & edited[rows]
    found_since = is_present(placed) & ~is_present(saved[rows])
    renewed = ~corrected & (~known | baseline.moved | found_since)
    unused = edited & ~np.isin(np.arange(len(saved)), rows)
    return Merged(np.where(renewed[:, None], placed, saved[rows]), corrected, renewed, unused)


def track(old: Definitions, new: Definitions) -> tuple[IntArray, BoolArray]:
    """For each new landmark, (p,) the old one that it is, or -1; and (p,) whether it was moved.

    A landmark is known by its place, so that it may be renamed or renumbered, or else by its label.
    On another template it has not moved: it is the same feature of another individual.
    """
    in_place: list[list[int]] = [[] for _ in new.labels]  # the old landmarks at each new one
    comparable = []
    for (old_mesh, before), (new_mesh, after) in product(_templates(old), _templates(new)):
        tolerance = TEMPLATE_ROUNDING * np.linalg.norm(np.nanmax(before, 0) - np.nanmin(before, 0))
        ours, theirs = np.flatnonzero(is_present(before)), np.flatnonzero(is_present(after))
        near = KDTree(before[ours]).query_ball_point(after[theirs], tolerance)
        # A mesh that was cleaned, or a mean that has gained specimens, has another fingerprint.
        if old_mesh == new_mesh or any(near):
            comparable.append((before, after, tolerance))
            for at, found in zip(theirs, near, strict=True):
                in_place[at] += ours[found].tolist()

    namesakes = _with_the_label(old.labels, new.labels)
    by_row = len(old.labels) == len(new.labels) and not {*old.labels} & {*new.labels} - {""}
    rows, taken = np.full(len(new.labels), -1), set()
    for candidates in (
        [sorted({*a} & {*b}) for a, b in zip(in_place, namesakes, strict=True)],
        in_place,
        namesakes,
        _with_the_label([*map(folded, old.labels)], [*map(folded, new.labels)]),
        [[at] * by_row for at in range(len(rows))],
    ):
        for at in np.flatnonzero(rows < 0):
            rows[at] = next((row for row in candidates[at] if row not in taken), -1)
            taken.add(rows[at])

    moved = np.zeros(len(rows), bool)
    for before, after, tolerance in comparable:
        moved |= ~coincide(before[rows], after, tolerance)
    return rows, moved & (rows >= 0)


def _templates(definitions: Definitions) -> list[tuple[str, FloatArray]]:
    return [*zip(definitions.meshes, definitions.points, strict=True)]


def _with_the_label(old: list[str], new: list[str]) -> list[list[int]]:
    rows = defaultdict(list)
    for row, label in enumerate(old):
        rows[label].append(row)
    return [rows[label] if label else [] for label in new]

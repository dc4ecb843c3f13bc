"""The start that knows a copy: the same vertices, in any order, frame and units."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.spatial import KDTree

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.procrustes import best_similarity, nearest_rotations
from shapecorr.geometry.repair.welding import distinct_rows
from shapecorr.geometry.triangles import sum_by
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.sample_map import SampleMap
from shapecorr.matching.stages import Hints, Proposal

TOLERANCE = 2e-4  # of the RMS radius; text formats round to six digits, or to six places
PROBES = 32
MOST_TURNS = 2_000  # on a sphere, any vertex may be the twin of any other
SEAM_WEIGHT = 1e-3


def exact_copy(source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
    ours, theirs = source.cleaned.shape, target.cleaned.shape
    if len(ours.vertices) != len(theirs.vertices) and len(ours.faces) != len(theirs.faces):
        return
    here, there = source.inward(ours.vertices), target.inward(theirs.vertices)
    usable = np.abs(here).max(axis=1) < 1e9, np.abs(there).max(axis=1) < 1e9
    if np.array_equal(*usable) and _in_one_order(here[usable[0]], there[usable[1]]):
        vertex_map = np.where(usable[0], np.arange(len(here)), -1)
    elif (found := _twins(here[usable[0]], there[usable[1]])) is not None:
        placed = best_similarity(here[usable[0]], there[usable[1]][found])(here)
        keys = _with_sides(placed, ours.faces), _with_sides(there, theirs.faces)
        nearest = KDTree(keys[1][usable[1]]).query(keys[0][usable[0]])[1]
        vertex_map = np.full(len(here), -1)
        vertex_map[usable[0]] = np.flatnonzero(usable[1])[nearest]
    else:
        return
    moved = best_similarity(here[usable[0]], there[vertex_map[usable[0]]])(source.points)
    vertex_map[ours.ignored | theirs.ignored[vertex_map]] = -1
    exact = SampleMap.nearest(source, target, moved, target.points)
    exact = replace(exact, moved=moved, vertex_map=vertex_map)
    yield Proposal([exact], kind="copy")


def _in_one_order(ours: FloatArray, theirs: FloatArray) -> bool:
    ours, theirs = _standardized(ours), _standardized(theirs)
    return bool(np.abs(best_similarity(ours, theirs)(ours) - theirs).max() < TOLERANCE)


def _twins(ours: FloatArray, theirs: FloatArray) -> IntArray | None:
    """(n,), a row of `theirs` for each of ours, if a similarity takes one set to the other."""
    (own, copy_of), other = distinct_rows(ours), distinct_rows(theirs)[0]
    if len(own) != len(other):
        return None
    x, y = _standardized(ours[own]), _standardized(theirs[other])
    radii, other_radii = (np.sort(np.linalg.norm(each, axis=1)) for each in (x, y))
    if np.abs(radii - other_radii).max() > TOLERANCE:
        return None
    tree, probes = KDTree(y), x[:: 1 + len(x) // PROBES]
    for turn in islice(_turns(x, y), MOST_TURNS):
        if tree.query(probes @ turn.T)[0].max() < 4 * TOLERANCE:
            gaps, twins = tree.query(x @ turn.T)
            if gaps.max() < 4 * TOLERANCE:
                return other[twins][copy_of]
    return None


def _turns(x: FloatArray, y: FloatArray) -> Iterator[FloatArray]:
    """None at all, and then those that lay two far points of `x` on two like them in `y`."""
    yield np.eye(3)
    first = x[np.linalg.norm(x, axis=1).argmax()]
    second = x[np.linalg.norm(np.cross(x, first), axis=1).argmax()]
    radii = np.linalg.norm(y, axis=1)
    firsts, seconds = (y[np.abs(radii - np.linalg.norm(p)) < TOLERANCE] for p in (first, second))
    for twin in firsts:
        misses = np.linalg.norm(seconds - twin, axis=1) - np.linalg.norm(second - first)
        for other in seconds[np.abs(misses) < 2 * TOLERANCE]:
            yield nearest_rotations(np.outer(twin, first) + np.outer(other, second))


def _standardized(points: FloatArray) -> FloatArray:
    return (points - points.mean(axis=0)) / np.sqrt(points.var(axis=0).sum())


def _with_sides(vertices: FloatArray, faces: IntArray) -> FloatArray:
    """(n, 6). The copies of a vertex along a seam differ in where their faces lie."""
    offsets = vertices[faces].mean(axis=1, keepdims=True) - vertices[faces]
    sides = sum_by(faces.ravel(), np.nan_to_num(offsets).reshape(-1, 3), len(vertices))
    return np.hstack([vertices, SEAM_WEIGHT * sides])

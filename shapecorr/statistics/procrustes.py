"""Generalised Procrustes analysis of shapes that share their vertices, some of which may lack."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.procrustes import Similarity, best_similarity

MOST_ROUNDS = 20
SETTLED = 1e-7  # of the mean's size
REWEIGHTINGS = 10
REFLECTION = np.diag([-1.0, 1.0, 1.0])


def centroid_size(points: FloatArray) -> float:
    """The root of the summed squared distances of (n, 3) points from their centre."""
    return float(np.sqrt(np.nansum((points - np.nanmean(points, axis=0)) ** 2)))


def alignment(points: FloatArray, goals: FloatArray, mirrored: bool) -> Similarity:
    """Takes (n, 3) points to their goals by the rows that both have, through a mirror if told."""
    shared = np.isfinite(points + goals).all(axis=1)
    if shared.sum() < 3:
        return Similarity(np.eye(3), 1.0, np.full(3, np.nan))
    first = REFLECTION if mirrored else np.eye(3)
    found = best_similarity(points[shared] @ first, goals[shared])
    return found._replace(rotation=found.rotation @ first)


def is_mirrored(points: FloatArray, goals: FloatArray) -> bool:
    """Whether the points come closer to their goals through a mirror."""
    plain, mirrored = (
        np.nansum((alignment(points, goals, each)(points) - goals) ** 2) for each in (False, True)
    )
    return bool(mirrored < plain)


def mean_shape(
    shapes: Callable[[], Iterable[tuple[FloatArray, bool]]], reference: FloatArray
) -> FloatArray:
    """(n, 3), at the place and size of `reference`; NaN for a vertex that no shape has.

    `shapes` gives each one's (n, 3) points and whether it is a mirror image. It is called once a
    round, so that only one shape need be in memory.
    """
    mean = reference
    for _ in range(MOST_ROUNDS):
        total, counts = np.zeros_like(mean), np.zeros((len(mean), 1))
        for points, mirrored in shapes():
            aligned = alignment(points, mean, mirrored)(points)
            total += np.nan_to_num(aligned)
            counts += np.isfinite(aligned[:, :1])
        previous, mean = mean, total / np.where(counts > 0, counts, np.nan)
        mean = alignment(mean, reference, False)(mean)
        change = np.abs(np.nan_to_num(mean - previous)).max()
        if change < SETTLED * np.nanstd(reference, axis=0).max():
            break
    return mean


def procrustes_residuals(shapes: FloatArray, mirrored: BoolArray, frame: FloatArray) -> FloatArray:
    """(s, n, 3) shapes less their mean, all at unit centroid size and turned like `frame`."""
    pairs = list(zip(shapes, mirrored, strict=True))
    mean = mean_shape(lambda: pairs, frame)
    aligned = np.array([alignment(points, mean, flip)(points) for points, flip in pairs])
    return (aligned - mean) / centroid_size(mean)


def tangent_alignment(
    points: FloatArray, mean: FloatArray, mirrored: bool, with_size: bool = False
) -> Similarity:
    """As `alignment`, but scaled into the tangent space at the mean, or `with_size` not at all.

    That space is linear, so an average or a sum of modes needs no aligning again.
    """
    shared = np.isfinite(points + mean).all(axis=1)
    rotation, _, shift = found = alignment(points, mean, mirrored)
    if np.isnan(shift).any():
        return found
    x, y = points[shared] @ rotation.T, mean[shared]
    spread = y - y.mean(axis=0)
    scale = 1.0 if with_size else np.sum(spread**2) / max(np.sum(x * spread), 1e-100)
    return Similarity(rotation, scale, y.mean(axis=0) - scale * x.mean(axis=0))


def tangent_alignments(
    shapes: Sequence[tuple[FloatArray, bool]], start: FloatArray, with_size: bool = False
) -> list[Similarity]:
    """Take whole shapes, each with whether it is a mirror image, to their mean near `start`."""
    mean = start
    for _ in range(MOST_ROUNDS):
        found = [tangent_alignment(points, mean, flip, with_size) for points, flip in shapes]
        total = sum(align(points) for align, (points, _) in zip(found, shapes, strict=True))
        previous, mean = mean, np.divide(total, len(shapes))
        if not with_size:
            mean = alignment(mean, start, False)(mean)
        if np.abs(mean - previous).max() < SETTLED * np.std(start, axis=0).max():
            break
    return found


def least_absolute_gaps(
    gaps: FloatArray, points: FloatArray, normals: FloatArray, *, scaling: bool = False
) -> FloatArray:
    """(n,) gaps along the normals, after the small motion, and scaling if told, that leaves least.

    Least squares would spread a swelling over the whole surface.
    """
    arms = (points - points.mean(axis=0)) / (points.std(axis=0).max() or 1)
    motions = [normals, np.cross(arms, normals), np.sum(arms * normals, axis=1)]
    columns = np.column_stack(motions[: 2 + scaling])
    for _ in range(REWEIGHTINGS):
        weighted = columns.T / (np.abs(gaps) + 0.1 * np.abs(gaps).mean() + 1e-100)
        gaps = gaps - columns @ np.linalg.lstsq(weighted @ columns, weighted @ gaps, 1e-12)[0]
    return gaps

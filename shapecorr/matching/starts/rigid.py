"""Starts from rigid alignment: each way to pair the principal axes, through closest points."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray
from shapecorr.geometry.procrustes import best_similarity, nearest_rotations
from shapecorr.matching.nearest import nearest
from shapecorr.matching.prepared import Prepared
from shapecorr.matching.refiners.recipes import coarse_to_fine, near_rigid
from shapecorr.matching.sample_map import SampleMap, distinct
from shapecorr.matching.stages import CLEARLY_GOOD, Hints, Proposal

NORMAL_WEIGHT = 0.05
TRIMMED = 0.9
# Poses kept, samples that pull, samples that they may go to, and rounds.
STAGES = ((24, 96, 512, 10), (6, 256, 2048, 8))
MAPPED = 512
NEAR_RIGID = 0.018  # the residual of specimens that differ in shape but not in pose
MIRROR_MARGIN = 0.8  # without it, symmetric specimens are mirrored half of the time
# A symmetric body in the mirrored pose is no mirror image: the other starts must have their say.
NEVER = -np.inf


class RigidStart:
    """For specimens that are nearly rigid copies, or mirror images, of each other."""

    name = "rigid"

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
        plain, mirrored = (alignments(source, end, 1)[0] for end in (target, target.mirror_image))
        rough, residual = mirrored if mirrored.residual < MIRROR_MARGIN * plain.residual else plain
        if residual < NEAR_RIGID:
            enough = NEVER if rough.target.mirrored else CLEARLY_GOOD
            yield Proposal([rough], [near_rigid], evidence={"familiar": 1}, good_enough=enough)


class BentStart:
    """For similar poses. It is a long shot: a body may end back to front with few flaws."""

    name = "rigid"

    def __call__(self, source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
        maps = [each.rough for each in alignments(source, target, 3)]
        # Any reliable map will do, since only longer shots are left.
        yield Proposal(maps, [coarse_to_fine], evidence={"bent_from_rigid": 1}, good_enough=0)


class Alignment(NamedTuple):
    rough: SampleMap
    residual: float  # the mean gap between the surfaces, as a share of sqrt(area)


class _Poses(NamedTuple):
    rotations: FloatArray  # (r, 3, 3)
    scales: FloatArray  # (r,)
    shifts: FloatArray  # (r, 3)

    def __call__(self, oriented: FloatArray) -> FloatArray:
        """(n, 6) positions and normals to (r, n, 6)."""
        points, normals = (half @ self.rotations.mT for half in np.split(oriented, 2, axis=1))
        return np.concatenate(
            [self.scales[:, None, None] * points + self.shifts[:, None], normals], 2
        )

    def inverse(self) -> "_Poses":
        shifts = -np.einsum("rji,rj->ri", self.rotations, self.shifts) / self.scales[:, None]
        return _Poses(self.rotations.mT, 1 / self.scales, shifts)


def alignments(source: Prepared, target: Prepared, count: int) -> list[Alignment]:
    """Up to `count` distinct alignments, the closest first."""
    turns = Rotation.create_group("O").as_matrix()
    rotations = _principal_axes(target) @ turns @ _principal_axes(source).T
    poses = _Poses(rotations, np.ones(len(turns)), np.zeros((len(turns), 3)))
    ours, theirs = source.oriented(NORMAL_WEIGHT), target.oriented(NORMAL_WEIGHT)
    residuals: FloatArray = np.zeros(len(turns))
    for kept, pulling, offered, rounds in STAGES:
        best = np.argsort(residuals, kind="stable")[:kept]
        poses = _Poses(*(part[best] for part in poses))
        for _ in range(rounds):
            poses, residuals = _improved(poses, ours[:offered], theirs[:offered], pulling)

    order = np.argsort(residuals)
    placed = poses(ours[:MAPPED])[order]
    maps = [SampleMap.nearest(source, target, p, theirs[:MAPPED]) for p in placed]
    kept_maps = distinct(maps, count)
    return [
        Alignment(rough, float(residual))
        for rough, residual in zip(maps, residuals[order], strict=True)
        if any(rough is each for each in kept_maps)
    ]


def part_residual(mapping: SampleMap) -> float:
    """As `Alignment.residual`, after moving the partial shape of a map rigidly onto the other."""
    way = mapping.reversed() if mapping.target_lacks else mapping
    theirs = way.target.oriented(NORMAL_WEIGHT)
    goals = theirs[way.forward[:MAPPED]]  # fewer, for a rough map
    ours = way.source.oriented(NORMAL_WEIGHT)[: len(goals)]
    for _ in range(STAGES[-1][-1]):
        pose = best_similarity(ours[:, :3], goals[:, :3])
        placed = np.hstack([pose(ours[:, :3]), ours[:, 3:] @ pose.rotation.T])
        goals = theirs[nearest(placed, theirs)]
    return float(_gaps((placed - goals)[:, :3], goals[:, 3:] / NORMAL_WEIGHT).mean())


def _gaps(misses: FloatArray, normals: FloatArray) -> FloatArray:
    """A miss along the surface is mostly the spacing of its samples, so it counts little."""
    return np.abs((misses * normals).sum(axis=-1)) + 0.25 * np.linalg.norm(misses, axis=-1)


def _principal_axes(shape: Prepared) -> FloatArray:
    axes = np.linalg.eigh(shape.points.T * shape.areas @ shape.points)[1]
    return axes * np.sign(np.linalg.det(axes))


def _improved(
    poses: _Poses, ours: FloatArray, theirs: FloatArray, pulling: int
) -> tuple[_Poses, FloatArray]:
    """One round of iterative closest points for all poses, and their residuals before it."""
    shape = len(poses.scales), pulling
    there = nearest(poses(ours[:pulling]).reshape(-1, 6), theirs).reshape(shape)
    here = nearest(poses.inverse()(theirs[:pulling]).reshape(-1, 6), ours).reshape(shape)
    own = np.broadcast_to(np.arange(pulling), shape)
    x, goals = ours[np.hstack([own, here]), :3], theirs[np.hstack([there, own])]
    y, normals = goals[..., :3], goals[..., 3:] / NORMAL_WEIGHT

    misses = poses.scales[:, None, None] * x @ poses.rotations.mT + poses.shifts[:, None] - y
    gaps = np.linalg.norm(misses, axis=2)
    weights = (gaps <= np.quantile(gaps, TRIMMED, axis=1, keepdims=True))[..., None] * 1.0
    weights /= weights.sum(axis=1, keepdims=True)
    x_mean, y_mean = (weights * x).sum(axis=1), (weights * y).sum(axis=1)
    x, y = x - x_mean[:, None], y - y_mean[:, None]
    rotations = nearest_rotations((weights * y).mT @ x)
    scales = np.sqrt((weights * y * y).sum(axis=(1, 2)) / (weights * x * x).sum(axis=(1, 2)))
    shifts = y_mean - scales[:, None] * np.einsum("rij,rj->ri", rotations, x_mean)
    return _Poses(rotations, scales, shifts), _gaps(misses, normals).mean(axis=1)

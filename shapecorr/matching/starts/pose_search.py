"""The similarities that lay one shape on another, whatever their overlap, side and scale.

A few oriented points of the smaller shape are laid on many of the larger, at every turn and
scale. The likeliest go through iterative closest points, with more probes as they get fewer.
"""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.poses import Poses, agreement, icp_step
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.threads import in_threads, side_by_side
from shapecorr.geometry.triangles import unit_vectors
from shapecorr.matching.pins import Pins
from shapecorr.matching.prepared import MIRROR, Prepared
from shapecorr.matching.sample_map import APART

SCALES = 0.84 ** np.arange(7)  # down to an eighth of the area; less needs the files' own units
SMALLEST = 0.1
SEED_POINTS, TURNS, PROBES = 8, 12, slice(8, 40)  # the first samples are tips, which vary most
SITES, MOST_SITES = 192, 768  # on the larger shape at a scale of one, and at any
TRIAL_WIDTH, HOPELESS, KEPT_PER_POINT = 0.06, 0.4, 6
# Probes, the width of each round, and the poses of each side that go on.
STAGES = ((64, np.linspace(0.06, 0.035, 4), 24), (384, np.linspace(0.04, 0.02, 8), 4))
WIDTH = 0.015  # of agreement
OVERLAP_POWER = 0.3
PIN_WIDTH = 0.05
UNITS_BONUS, UNITS_WIDTH = 0.05, 0.15  # for a scale near that of the files


class Fits(NamedTuple):
    """From the source to the target, the best first."""

    poses: Poses
    scores: FloatArray  # (r,)
    shares: FloatArray  # (r,), of the smaller shape, that agree

    def take(self, which: BoolArray) -> "Fits":
        return Fits(self.poses.take(which), self.scores[which], self.shares[which])


def search(
    source: Prepared,
    target: Prepared,
    pins: Pins | None,
    *,
    reflect: bool,
    scales: FloatArray = SCALES,
) -> Fits:
    """The best few poses, and with `reflect` as many that reflect."""
    sides = (False, True)[: 1 + reflect]
    in_threads(lambda shape: shape.grid, (source, target))  # before threads share them

    def small_on_large(small: Prepared, large: Prepared, held: Pins | None) -> Poses:
        return _after_icp(small, large, _seeds(small, large, held, sides, scales), held)

    forward, backward = side_by_side(
        lambda: small_on_large(source, target, pins),
        lambda: small_on_large(target, source, pins and pins.reversed()),
    )
    return ranked(source, target, Poses.joined([forward, backward.inverse()]), pins)


def from_own_frames(source: Prepared, target: Prepared, pins: Pins | None) -> Fits:
    """The pose that the files have, improved by ICP."""
    return from_poses(source, target, own_poses(source, target), pins)


def own_poses(source: Prepared, target: Prepared) -> Poses:
    """The pose that the files have.

    A mirror image is taken to be reflected along an axis, about the origin or its own centre.
    """
    flips = 1 - 2 * np.eye(3) if target.mirrored else np.ones((1, 3))
    rotations = np.eye(3) * (flips * (MIRROR if target.mirrored else 1))[:, None]
    shifts = target.inward(flips * source.cleaned.origin)
    poses = Poses(rotations, np.full(len(flips), own_scale(source, target)), shifts)
    if target.mirrored:
        poses = Poses.joined([poses, poses._replace(shifts=0 * shifts)])
    return poses


def from_poses(source: Prepared, target: Prepared, poses: Poses, pins: Pins | None) -> Fits:
    forward = _after_icp(source, target, poses, pins)
    backward = _after_icp(target, source, poses.inverse(), pins and pins.reversed())
    return ranked(source, target, Poses.joined([forward, backward.inverse()]), pins)


def symmetry(shape: Prepared, flip: Poses) -> float:
    """The share of a shape that agrees with itself under the best reflection near this one."""
    return float(ranked(shape, shape, _after_icp(shape, shape, flip, None), None).shares[0])


def ranked(
    source: Prepared, target: Prepared, poses: Poses, pins: Pins | None, probes: int = 1024
) -> Fits:
    """Each shape's agreeing share counts, so that it does not pay to shrink into a smooth patch."""
    root = np.sqrt(poses.scales)
    ours = agreement(source.grid.oriented[:probes], poses, target.grid, WIDTH * root)
    theirs = agreement(target.grid.oriented[:probes], poses.inverse(), source.grid, WIDTH / root)
    shares = np.maximum(ours, theirs)
    scores = shares ** (1 - OVERLAP_POWER) * np.minimum(ours, theirs) ** OVERLAP_POWER
    off_scale = np.log(poses.scales / own_scale(source, target)) / UNITS_WIDTH
    scores *= 1 + UNITS_BONUS * np.exp(-0.5 * off_scale**2)
    if pins is not None:
        here, there = source.inward(pins.source.positions), target.inward(pins.target.positions)
        misses = np.linalg.norm(poses(here) - there, axis=2).mean(axis=1) / root
        scores /= 1 + (misses / PIN_WIDTH) ** 2
    order = np.argsort(-scores, kind="stable")
    return Fits(poses.take(order), scores[order], shares[order])


def own_scale(source: Prepared, target: Prepared) -> float:
    return source.cleaned.scale / target.cleaned.scale


def _seeds(
    small: Prepared, large: Prepared, pins: Pins | None, sides: tuple[bool, ...], scales: FloatArray
) -> Poses:
    if SMALLEST < (own := own_scale(small, large)) < 1 and len(scales) > 1:
        scales = np.append(scales[np.abs(np.log(scales / own)) > 0.05], own)
    into_frames = _turned(_frames(small, _seed_points(small)).inverse(), sides)
    probes = small.grid.oriented[PROBES]
    layouts = np.dstack([into_frames(probes[:, :3]), probes[:, 3:] @ into_frames.rotations.mT])
    frames, seeds = _frames(large, np.arange(MOST_SITES)), []
    for scale in scales:
        sites = frames.take(np.arange(min(MOST_SITES, int(SITES / scale**2))))
        sites = sites._replace(scales=scale * sites.scales)
        shares = agreement(layouts, sites, large.grid, TRIAL_WIDTH * sites.scales, HOPELESS)
        shares = shares.reshape(-1, TURNS, len(sites.scales))
        best = np.argpartition(-shares.max(axis=1), KEPT_PER_POINT)[:, :KEPT_PER_POINT].ravel()
        anchors = np.arange(len(shares)).repeat(KEPT_PER_POINT)
        turns = shares[anchors, :, best].argmax(axis=1)
        seeds.append(into_frames.take(TURNS * anchors + turns).then(sites.take(best)))
    if pins is not None and len(pins.source.samples) >= 3:
        here, there = small.inward(pins.source.positions), large.inward(pins.target.positions)
        for flip in (MIRROR if side else 1.0 for side in sides):
            rotation, scale, shift = best_similarity(here * flip, there)
            if SMALLEST < scale < 1 / SMALLEST:
                seeds.append(Poses((rotation * flip)[None], np.array([scale]), shift[None]))
    return Poses.joined(seeds)


def _seed_points(shape: Prepared) -> IntArray:
    """One in each of a few regions: where the normal is steadiest, and no boundary is near."""
    steadiness = np.linalg.norm(_mean_normals(shape), axis=1)
    steadiness *= np.minimum(shape.boundary_distances, TRIAL_WIDTH)
    regions = shape.distances[PROBES][:SEED_POINTS]
    return (steadiness * np.exp(-((regions / 0.25) ** 2))).argmax(axis=1)


def _mean_normals(shape: Prepared) -> FloatArray:
    return shape.normals[shape.neighbors].mean(axis=1)[shape.neighbors].mean(axis=1)


def _frames(shape: Prepared, samples: IntArray) -> Poses:
    return Poses.frames(shape.points[samples], unit_vectors(_mean_normals(shape)[samples]))


def _turned(poses: Poses, sides: tuple[bool, ...]) -> Poses:
    """Each pose, followed by each side's TURNS turns about z."""
    angles = 2 * np.pi * np.arange(TURNS) / TURNS
    turns = np.array(
        [[[np.cos(a), -np.sin(a), 0], [np.sin(a), np.cos(a), 0], [0, 0, 1]] for a in angles]
    )
    turns = np.concatenate([turns * MIRROR if side else turns for side in sides])
    which, turn = np.indices((len(poses.scales), len(turns))).reshape(2, -1)
    return poses.take(which).then(Poses(turns[turn], np.ones(len(turn)), np.zeros((len(turn), 3))))


def _after_icp(small: Prepared, large: Prepared, poses: Poses, pins: Pins | None) -> Poses:
    for probes, widths, kept in STAGES:
        for width in widths:
            poses = icp_step(small.grid.oriented[:probes], poses, large.grid, width)
        poses = ranked(small, large, poses, pins, 2 * probes).poses
        poses = poses.take(distinct_poses(small, poses, kept))
    return poses


def distinct_poses(shape: Prepared, poses: Poses, count: int) -> list[int]:
    """The first `count` of each side, passing over those near an earlier one."""
    placed, kept = poses(shape.points[:6]), []
    for left in np.flatnonzero(poses.reflect), np.flatnonzero(~poses.reflect):
        left = left[: 8 * count]
        for _ in range(count):
            if len(left):
                kept.append(first := left[0])
                gaps = np.linalg.norm(placed[left] - placed[first], axis=2).mean(axis=1)
                left = left[gaps > APART * poses.scales[first]]
    return kept

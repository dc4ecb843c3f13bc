"""Starts from a search for the pose that lays one shape on the other."""

from collections.abc import Iterator, Sequence

import numpy as np

from shapecorr.arrays import BoolArray
from shapecorr.geometry.poses import Poses, agreement
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.matching.fit.presets import roughly_rigid
from shapecorr.matching.overlap import with_overlap
from shapecorr.matching.prepared import MIRROR, Prepared
from shapecorr.matching.quality.relief import relief_mismatch
from shapecorr.matching.sample_map import SampleMap, distinct
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.matching.starts.pose_search import (
    WIDTH,
    Fits,
    from_own_frames,
    from_poses,
    search,
    symmetry,
)

# The share that lies on the other shape after a quick warp. Two poses reach 0.45 to 0.65, teeth of
# two genera 0.65 to 0.85, and bones of one species 0.9.
WORTH_REFINING, CLEARLY_RIGID = 0.6, 0.72
MIRROR_MARGIN = 1.05
SYMMETRIC = 1.1  # a shape this much more like its own mirror image than the other has no side
ELSEWHERE, CLOSE_RIVAL = 0.2, 0.85  # a rival pose's distance, and the score at which it counts


def best_poses(
    source: Prepared, target: Prepared, hints: Hints, least_share: float = WORTH_REFINING
) -> Iterator[Proposal]:
    """For nearly rigid specimens, whole or broken, of any side and size. The likeliest is last."""
    fits = search(source, target, hints.pins, reflect=hints.mirror == "auto")
    on_side = fits.poses.reflect == _is_mirrored(source, target, fits, hints)
    own, others = fits.take(on_side), fits.take(~on_side)
    proposal, worst = warped(source, target, own, hints), CLEARLY_RIGID - least_share
    if proposal.evidence["misfit"] <= worst:
        if (rivals := _close_rivals(source, own)).any():
            yield warped(source, target, own.take(rivals), hints)
        yield proposal
    # A smooth bone lies about as well on one of either side, but its ridges do not.
    if others.scores.max(initial=0) > CLOSE_RIVAL * own.scores[0]:
        other = warped(source, target, others, hints)
        ours, theirs = (relief_mismatch(each.maps[0])[0] for each in (proposal, other))
        is_better = theirs < CLOSE_RIVAL * ours and other.evidence["misfit"] <= worst
        if is_better and all(_asymmetry(*each) > theirs for each in _flips(source, target, fits)):
            yield other


def warped_frame(source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
    yield warped(source, target, from_own_frames(source, target, hints.pins), hints)


def own_frame(source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
    poses = from_own_frames(source, target, hints.pins).poses
    yield Proposal([_map_of_pose(source, target, poses.take([0]))])


def known_pose(source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
    """However badly it fits. Of an initial map it keeps the pose and side, and none of its bias."""
    if hints.initial is not None:
        yield from poses_of([hints.initial], hints)
    elif hints.aligned:
        yield from warped_frame(source, target, hints)
    else:
        yield from best_poses(source, target, hints, least_share=0)


def poses_of(maps: Sequence[SampleMap], hints: Hints) -> Iterator[Proposal]:
    """The similarity that is nearest to each map, improved by ICP."""
    for rough in maps:
        (source, target), (here, there) = rough.ends, rough.pairs
        rotation, scale, shift = best_similarity(source.points[here], target.points[there])
        pose = Poses(rotation[None], np.array([scale]), shift[None])
        yield warped(source, target, from_poses(source, target, pose, hints.pins), hints)


def bent_poses(source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
    """For whole shapes in similar poses."""
    poses = search(source, target, hints.pins, reflect=False, scales=np.ones(1)).poses
    placed = zip(poses(source.points), source.normals @ poses.rotations.mT, strict=True)
    maps = (SampleMap.placed(source, target, *each, 1) for each in placed)
    yield Proposal(distinct(maps, SampleMap.gap_to), kind="bent")


def _map_of_pose(source: Prepared, target: Prepared, pose: Poses) -> SampleMap:
    """To the target's mirror image if it reflects."""
    moved, normals = pose(source.points)[0], source.normals @ pose.rotations[0].T
    if pose.reflect[0]:
        target, moved, normals = target.mirror_image, moved * MIRROR, normals * MIRROR
    return with_overlap(SampleMap.placed(source, target, moved, normals, pose.scales[0]), normals)


def warped(source: Prepared, target: Prepared, fits: Fits, hints: Hints) -> Proposal:
    (rough,) = roughly_rigid([_map_of_pose(source, target, fits.poses.take([0]))], hints)
    evidence = {"misfit": CLEARLY_RIGID - _agreeing_share(rough)}
    return Proposal([rough], kind="rigid", evidence=evidence, restart=poses_of)


def _is_mirrored(source: Prepared, target: Prepared, fits: Fits, hints: Hints) -> bool:
    """Whether the mirror fits better, and not by the chance asymmetry of a symmetric shape."""
    reflect = fits.poses.reflect
    if not reflect[0] or fits.scores[0] < MIRROR_MARGIN * fits.scores[reflect.argmin()]:
        return False
    return hints.pins is not None or all(
        symmetry(*each) < SYMMETRIC * fits.shares[0] for each in _flips(source, target, fits)
    )


def _flips(source: Prepared, target: Prepared, fits: Fits) -> list[tuple[Prepared, Poses]]:
    """For each shape, the reflection that takes the best plain pose to the best mirrored one."""
    reflect = fits.poses.reflect
    mirror, plain = (fits.poses.take([int(each)]) for each in (reflect.argmax(), reflect.argmin()))
    return [(source, mirror.then(plain.inverse())), (target, mirror.inverse().then(plain))]


def _asymmetry(shape: Prepared, flip: Poses) -> float:
    """The mismatch of a shape's relief with its own, under the best reflection near this one."""
    best = from_poses(shape, shape, flip, None).poses.take([0])
    return relief_mismatch(_map_of_pose(shape, shape, best))[0]


def _agreeing_share(mapping: SampleMap) -> float:
    """Of what the smaller shape shares."""
    way = mapping if mapping.scale <= 1 else mapping.reversed()
    assert way.moved is not None
    ours = np.hstack([way.moved, way.source.normals_after(way.moved)])[way.shared[0]]
    return float(
        agreement(ours, Poses.identity(), way.target.grid, WIDTH * np.sqrt([way.scale]))[0]
    )


def _close_rivals(source: Prepared, fits: Fits) -> BoolArray:
    """(r,), the poses that differ much from the first, and are nearly as good."""
    placed = fits.poses(source.points[:16])
    gaps = np.linalg.norm(placed - placed[0], axis=2).mean(axis=1) / fits.poses.scales[0]
    return (gaps > ELSEWHERE) & (fits.scores > CLOSE_RIVAL * fits.scores[0])

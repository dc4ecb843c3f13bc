"""The start for two scans of one rigid object, which may share as little as a quarter.

Point pairs vote for poses, and ICP improves them. A wrong pose may bring more of two surfaces
together than the right one, but only the right one leaves nothing between touching and apart.
Lengths are shares of sqrt(area).
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.geometry.icp import icp
from shapecorr.geometry.point_pairs import voted_poses
from shapecorr.geometry.poses import ClosestPointGrid, Poses, agreement, icp_step
from shapecorr.geometry.procrustes import Similarity
from shapecorr.geometry.threads import in_threads
from shapecorr.matching.contact import Contact
from shapecorr.matching.detail.rigid_pair import ICP_ROUNDS, SLIDING, rigid_fit
from shapecorr.matching.prepared import MIRROR, SPACING, Prepared
from shapecorr.matching.quality.flaws import FLOOR, pin_misses
from shapecorr.matching.sample_map import Overlap, SampleMap
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.matching.starts.pose_search import distinct_poses, own_poses, own_scale
from shapecorr.matching.starts.rigid import CLEARLY_RIGID

SCALES = 1.19 ** np.arange(-4, 5)  # for areas up to four times apart
ANCHORS, SITES, PARTNERS = 128, 1024, 768
# Probes, the width of each round of ICP, the width within which they touch, and poses that go on.
STAGES = (
    (128, (0.03, 0.02, 0.015), 0.008, 48),
    (640, (0.02, 0.015, 0.01, 0.01, 0.007, 0.005), 0.003, 4),
)
NEAR, CONTRAST = 0.03, 3  # a pose's score falls by this power of what is near and does not touch
RIVAL = 0.35  # of the best score
LEAST_OVERLAP, MOSTLY, LACKING = 0.15, 0.7, 0.03  # of a shape's area
LEVEL = 0.7  # of what is near; right poses have over 0.85
FIRM = 2 * SLIDING
# Multiples of the misfit that a rigid pair may have. Scanners distort, most of all at the edges.
EXACT, NEARLY = 2, 30


def overlapping_scans(source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
    """Each pose that an exact fit confirms, so that the verdict sees a tie; or else the best."""
    poses, scores = _best_poses(source, target)
    rivals = (Similarity(*x) for x in zip(*poses.take(scores >= RIVAL * scores[0]), strict=True))
    found = [each for pose in rivals if (each := _proposal(source, target, pose))]
    found = [each for each in found if pin_misses(each.maps[0], hints.pins) < 2 * SPACING]
    yield from [each for each in found if each.kind == "copy"] or found[:1]


def _best_poses(source: Prepared, target: Prepared) -> tuple[Poses, FloatArray]:
    ours, theirs = in_threads(lambda end: end.grid._replace(two_sided=True), (source, target))
    poses = Poses.joined([own_poses(source, target), _voted(source, target)])
    for probes, widths, touching, kept in STAGES:
        for width in widths:
            poses = icp_step(ours.oriented[:probes], poses, theirs, width)
        touch, near = (_shared(ours, theirs, poses, probes, width) for width in (touching, NEAR))
        scores = touch * (touch / (near + 0.02)) ** CONTRAST
        order = np.argsort(-scores, kind="stable")
        order = order[distinct_poses(source, poses.take(order), kept)]
        poses, scores = poses.take(order), scores[order]
    return poses, scores


def _shared(
    ours: ClosestPointGrid, theirs: ClosestPointGrid, poses: Poses, probes: int, width: float
) -> FloatArray:
    """(r,). Each shape's share counts, so that it does not pay to shrink into a smooth patch."""
    root = np.sqrt(poses.scales)
    here = agreement(ours.oriented[:probes], poses, theirs, width * root)
    return np.sqrt(here * agreement(theirs.oriented[:probes], poses.inverse(), ours, width / root))


def _voted(source: Prepared, target: Prepared) -> Poses:
    """One of the scales is that of the files, if that is in their range."""
    ours, theirs = (
        end.oriented(1)[np.argsort(end.boundary, kind="stable")] for end in (source, target)
    )
    anchors, sites = (Poses.frames(*np.hsplit(x, 2)) for x in (ours[:ANCHORS], theirs[:SITES]))
    step = SCALES[1] / SCALES[0]
    offset = step ** ((np.log(own_scale(source, target)) / np.log(step) + 0.5) % 1 - 0.5)
    return voted_poses(anchors, ours[:SITES], sites, theirs[:PARTNERS], offset * SCALES)


def _proposal(source: Prepared, target: Prepared, pose: Similarity) -> Proposal | None:
    """An exact fit that cannot slide is as sure as a copy. Any other is left to the verdict."""
    if not (settled := _in_contact(source, target, pose)):
        return None
    pose, here, there = settled
    source = source.inside_out if here.is_reversed else source
    lacks = (bool(end.shape.areas @ ~end.near > LACKING) for end in (there, here))
    overlap = Overlap(next(lacks), next(lacks), (here.near, there.near))
    mapping = SampleMap.placed(source, target, here.laid, here.normals, pose.scale)
    mapping = replace(mapping, overlap=overlap)

    flip = MIRROR if target.mirrored else np.ones(3)
    pose = Similarity(flip[:, None] * pose.rotation, pose.scale, flip * pose.shift)
    fit = rigid_fit(mapping, pose, here.covered, there.covered)
    shares = [float(end.shape.areas @ end.near) for end in (here, there)]
    most = NEARLY if source.is_one_sided and target.is_one_sided else EXACT
    has_swung = min(shares) > MOSTLY and here.has_swung(there) and there.has_swung(here)
    if fit.misfit > most or has_swung:
        return None
    # Where all of two surfaces coincides, a small difference is what the user is looking for.
    if (is_exact := fit.misfit <= (EXACT if overlap.is_partial else 1)) and fit.firmness > FIRM:
        # A rigid motion turns nothing over, though some of a cloud's guessed normals may say so.
        return Proposal([mapping], detail=[fit], kind="copy", evidence={"reversal": np.log(FLOOR)})
    if max(shares) > MOSTLY:  # the pose search finds these, and warps them
        return None
    evidence = {"misfit": CLEARLY_RIGID - here.level_share / (1 + fit.misfit / NEARLY)}
    return Proposal([mapping], detail=[fit] if is_exact else [], kind="rigid", evidence=evidence)


def _in_contact(
    source: Prepared, target: Prepared, pose: Similarity
) -> tuple[Similarity, Contact, Contact] | None:
    """After ICP on the surfaces themselves, unless too little of them touches."""
    for rounds in ICP_ROUNDS, ICP_ROUNDS, 0:
        here = Contact(source, target, pose)
        overlap = source.areas @ here.touches / min(1, pose.scale**-2)
        if overlap < LEAST_OVERLAP or here.level_share < LEVEL:
            return None
        pose = icp(source.points[here.touches], here.tangent_planes, pose, rounds)
    there = Contact(target, source, pose.inverse())
    return (pose, here, there) if there.touches.any() else None

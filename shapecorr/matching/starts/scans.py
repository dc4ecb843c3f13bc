"""The start for two scans of one rigid object, which may share as little as a quarter.

Point pairs vote for poses, and ICP improves them. A wrong pose may bring more of two surfaces
together than the right one, but only the right one leaves nothing between touching and apart.
Lengths are shares of sqrt(area).
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.geometry.graph import components
from shapecorr.geometry.icp import firmness, icp
from shapecorr.geometry.point_pairs import voted_poses
from shapecorr.geometry.poses import Poses, agreement, icp_step
from shapecorr.geometry.procrustes import Similarity
from shapecorr.geometry.threads import in_threads
from shapecorr.geometry.triangles import norms
from shapecorr.matching.detail.all_parts import AllParts
from shapecorr.matching.detail.rigid_pair import ICP_ROUNDS, MOST_NOISE, exact_fit
from shapecorr.matching.prepared import MIRROR, SAMPLES, SPACING, Prepared
from shapecorr.matching.sample_map import Overlap, SampleMap
from shapecorr.matching.stages import Hints, Proposal
from shapecorr.matching.starts.pose_search import distinct_poses, own_poses, own_scale

SCALES = 1.19 ** np.arange(-4, 5)  # for areas up to four times apart
ANCHORS, SITES, PARTNERS = 128, 1024, 768
# Probes, the width of each round of ICP, the width within which they touch, and poses that go on.
STAGES = (
    (128, (0.03, 0.02, 0.015), 0.008, 48),
    (640, (0.02, 0.015, 0.01, 0.01, 0.007, 0.005), 0.003, 4),
)
NEAR, CONTRAST = 0.03, 3  # a pose's score falls by this power of what is near and does not touch
RIVAL = 0.5  # of the best score
LEAST_OVERLAP, LACKING = 0.15, 0.03  # of a shape's area
FIRM = 0.05  # the share of the easiest motion that lifts one surface off the other
RINGS = 3  # of samples around those that touch, in which two surfaces that go on must agree


def overlapping_scans(source: Prepared, target: Prepared, hints: Hints) -> Iterator[Proposal]:
    """Each pose that an exact fit confirms. If there are several, the verdict sees the tie."""
    poses, scores = _best_poses(source, target, hints)
    for pose in zip(*poses.take(scores >= RIVAL * scores[0]), strict=True):
        if proposal := _confirmed(source, target, Similarity(*pose)):
            yield proposal


def _best_poses(source: Prepared, target: Prepared, hints: Hints) -> tuple[Poses, FloatArray]:
    ours, theirs = in_threads(lambda end: end.grid._replace(two_sided=True), (source, target))
    poses = own_poses(source, target)
    if not hints.aligned:
        poses = Poses.joined([poses, _voted(source, target)])

    for probes, widths, touching, kept in STAGES:
        for width in widths:
            poses = icp_step(ours.oriented[:probes], poses, theirs, width)
        root, back = np.sqrt(poses.scales), poses.inverse()
        touch, near = (
            agreement(ours.oriented[:probes], poses, theirs, width * root)
            * agreement(theirs.oriented[:probes], back, ours, width / root)
            for width in (touching, NEAR)
        )
        scores = np.sqrt(touch) * (np.sqrt(touch) / (np.sqrt(near) + 0.02)) ** CONTRAST
        order = np.argsort(-scores, kind="stable")
        order = order[distinct_poses(source, poses.take(order), kept)]
        poses, scores = poses.take(order), scores[order]
    return poses, scores


def _voted(source: Prepared, target: Prepared) -> Poses:
    """One of the scales is that of the files, if that is in their range."""
    ours, theirs = (
        end.oriented(1)[np.argsort(end.boundary, kind="stable")] for end in (source, target)
    )
    anchors, sites = (Poses.frames(*np.hsplit(x, 2)) for x in (ours[:ANCHORS], theirs[:SITES]))
    step = SCALES[1] / SCALES[0]
    offset = step ** ((np.log(own_scale(source, target)) / np.log(step) + 0.5) % 1 - 0.5)
    return voted_poses(anchors, ours[:SITES], sites, theirs[:PARTNERS], offset * SCALES)


def _confirmed(source: Prepared, target: Prepared, pose: Similarity) -> Proposal | None:
    for _ in range(2):
        here = _Contact(source, target, pose)
        if source.areas @ here.touches < LEAST_OVERLAP * min(1, pose.scale**-2):
            return None
        pose = icp(source.points[here.touches], here.tangent_planes, pose, ICP_ROUNDS)
    here, there = _Contact(source, target, pose), _Contact(target, source, pose.inverse())
    DEBUG.append((here.firmness(), here.has_swung(there), here.touches.mean()))
    if 0:
        return None
    if np.median(here.cosines[here.touches]) < 0:
        source = source.inside_out
    laid = pose(source.points), source.normals @ pose.rotation.T
    mapping = SampleMap.placed(source, target, *laid, pose.scale)
    lacks = (bool(end.shape.areas @ ~end.near > LACKING) for end in (there, here))
    if not (fit := exact_fit(mapping, pose, here.covered(), there.covered())):
        return None
    overlap = Overlap(next(lacks), next(lacks), (here.near, there.near))
    return Proposal([replace(mapping, overlap=overlap)], detail=[fit], kind="copy")


DEBUG = []


class _Contact:
    """How the samples of one shape lie on the other under a pose.

    Attributes:
        near: (n,), those that have the other's surface beside them.
        touches: those that lie on it.
        inland: those whose nearest point of it is not at its boundary.
    """

    def __init__(self, shape: Prepared, other: Prepared, pose: Similarity) -> None:
        self.shape, self.other, self.laid = shape, other, pose(shape.points)
        self.normals = shape.normals @ pose.rotation.T
        feet, self.their_normals = self.tangent_planes(self.laid)
        self.under = other.sampling.cell[self._nearest(self.laid)]
        root = np.sqrt(pose.scale)
        self.gaps = norms(self.laid - feet) / root
        heights = np.abs(np.vecdot(self.laid - feet, self.their_normals)) / root
        self.cosines = np.vecdot(self.normals, self.their_normals)
        self.near = self.gaps < SPACING
        self.touches = self.near & (heights < MOST_NOISE) & (np.abs(self.cosines) > 0.8)
        self.inland = ~other.boundary[other.neighbors[:, :5]].any(axis=1)[self.under]

    def _nearest(self, points):
        return self.other.cleaned.tree.query(points * (MIRROR if self.other.mirrored else 1))[1]

    def tangent_planes(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        flip = MIRROR if self.other.mirrored else 1
        feet, normals = AllParts(self.other.cleaned).tangent_planes(points * flip)
        return feet * flip, normals * flip

    def firmness(self) -> float:
        rows = self.touches
        turned = self.normals[rows] * np.sign(self.cosines[rows, None])
        return firmness(self.laid[rows], turned, self.their_normals[rows])

    def covered(self) -> BoolArray:
        """Where both surfaces go on from where they touch."""
        covered = self.touches & self.inland
        for _ in range(RINGS):
            covered = covered[self.shape.neighbors].any(axis=1) & self.inland
        return covered

    def has_swung(self, other: "_Contact") -> bool:
        """Whether a limb leaves both shapes at one place, and ends far from where the other's does.

        Beyond a true overlap, only one of the two goes on.
        """
        (ours, region), (theirs, _) = self._roots(), other._roots()
        shared = theirs[self.other.neighbors].any(axis=1)[self.other.neighbors].any(axis=1)
        counts, both = (np.bincount(region[ours], w) for w in (None, shared[self.under[ours]]))
        return bool(np.any(both > 0.75 * counts))

    def _roots(self):
        """Where regions that reach far from the other shape leave it, and each sample's region."""
        edges, apart = self.shape.samples.graph.edges, ~self.near
        region = components(SAMPLES, edges[apart[edges].all(axis=1)])
        is_far = np.bincount(region, self.shape.areas * (self.gaps > 3 * SPACING)) > 0.005
        return is_far[region] & self.near[self.shape.neighbors].any(axis=1), region

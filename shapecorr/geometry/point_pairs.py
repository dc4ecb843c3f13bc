"""Poses from the votes of point pair features (Drost, Ulrich, Navab and Ilic 2010).

Two oriented points have three angles that no similarity changes. Each pair of one shape looks up
the pairs of the other that have the same angles, and votes for the pose that lays it on them.
A vote needs only two points in the overlap, so a small overlap still shows.

Here the ratio of the pairs' lengths votes for a scale too, and a normal's sign does not matter.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.geometry.compiled import compiled
from shapecorr.geometry.poses import Poses

SHORTEST, LONGEST = 0.05, 0.3  # of a pair, on a surface of unit area
ANGLES, TURNS = 13, 24  # bins in half a turn, and in a whole one
MOST_ALIKE = 200  # pairs that one may vote with: those on a plane are all alike, and say little


class Pairs(NamedTuple):
    """Each starts at the origin of a frame. They are in the order of those."""

    frames: IntArray
    keys: IntArray  # of the three angles
    turns: FloatArray  # about the frame's z axis, in bins
    lengths: FloatArray  # in logarithms

    @classmethod
    def of(cls, frames: Poses, partners: FloatArray) -> "Pairs":
        """`partners` (p, 6) are positions and unit normals."""
        lengths = cdist(frames.shifts, partners[:, :3])
        near = (lengths > SHORTEST) & (lengths < LONGEST)
        axes = frames.rotations.astype(np.float32)
        offsets = (partners[:, :3] - frames.shifts[:, None]).astype(np.float32)
        lengths = lengths[near].astype(np.float32)
        x, y, rise = (offsets @ axes)[near].T / lengths
        a, b, up = (partners[:, 3:].astype(np.float32) @ axes)[near].T
        run = np.hypot(x, y) + 1e-9
        ahead, aside = (a * x + b * y) / run, (b * x - a * y) / run
        sign = np.copysign(1, up * run - ahead * rise)
        sines = np.stack([rise, sign * (ahead * run + up * rise), sign * aside])
        bins = ((np.arcsin(sines.clip(-0.999, 0.999)) / np.pi + 0.5) * ANGLES).astype(np.int64)
        keys = np.ravel_multi_index(tuple(bins), (ANGLES,) * 3)
        return cls(
            np.nonzero(near)[0], keys, np.arctan2(y, x) / (2 * np.pi) * TURNS, np.log(lengths)
        )


def voted_poses(
    anchors: Poses, ours: FloatArray, sites: Poses, theirs: FloatArray, scales: FloatArray
) -> Poses:
    """For each anchor, each sign of its normal and each scale, the pose with the most votes.

    Args:
        anchors, sites: frames at a few points of one shape, and at many of the other.
        ours, theirs: (p, 6), positions and unit normals, evenly spread over each shape.
        scales: a geometric sequence.
    """
    anchors = Poses.joined([anchors, anchors._replace(rotations=anchors.rotations * [1, -1, -1])])
    asked, known = Pairs.of(anchors, ours), Pairs.of(sites, theirs)
    order = np.random.default_rng(0).permutation(len(known.keys))
    order = order[np.argsort(known.keys[order].astype(np.int16), kind="stable")]
    known = Pairs._make(column[order] for column in known)
    step = np.log(scales[1] / scales[0])
    votes, places = np.zeros((2, len(anchors.scales), len(scales)), np.int64)
    _count_votes(
        asked._replace(lengths=((asked.lengths + np.log(scales[0])) / step - 0.5).astype("f4")),
        known._replace(lengths=(known.lengths / step).astype("f4")),
        np.searchsorted(known.keys, np.arange(ANGLES**3 + 1)),
        np.empty((len(scales), len(sites.scales) * TURNS), np.int16),
        votes,
        places,
    )
    anchor, scale = np.nonzero(votes)
    site, turn = np.divmod(places[anchor, scale], TURNS)
    turns = Rotation.from_rotvec(np.outer(2 * np.pi * turn / TURNS, [0, 0, 1])).as_matrix()
    turned = Poses(turns, scales[scale], np.zeros((len(turn), 3)))
    return anchors.inverse().take(anchor).then(turned).then(sites.take(site))


@compiled
def _count_votes(
    asked: Pairs, known: Pairs, starts: IntArray, tally: IntArray, votes: IntArray, places: IntArray
) -> None:
    """Fill in the most votes, and the site and turn that have them, by anchor and scale."""
    for pair in range(len(asked.keys)):
        anchor, key = asked.frames[pair], asked.keys[pair]
        if pair == 0 or anchor != asked.frames[pair - 1]:
            tally[:] = 0
        for twin in range(starts[key], min(starts[key + 1], starts[key] + MOST_ALIKE)):
            rung = known.lengths[twin] - asked.lengths[pair]
            if 0 <= rung < len(tally):
                turn = int(known.turns[twin] - asked.turns[pair] + TURNS + 0.5) % TURNS
                scale, place = int(rung), known.frames[twin] * TURNS + turn
                tally[scale, place] += 1
                if tally[scale, place] > votes[anchor, scale]:
                    votes[anchor, scale], places[anchor, scale] = tally[scale, place], place

"""A shape's own approximate symmetries, as maps from its samples to its samples.

Each is computed when it is first asked for, and kept for as long as the prepared shape.
"""

from collections.abc import Callable
from functools import wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr.arrays import IntArray
from shapecorr.geometry.poses import Poses, agreement, icp_step
from shapecorr.matching.prepared import COARSE, SAMPLES, Prepared
from shapecorr.matching.quality.evidence import measured
from shapecorr.matching.quality.relief import relief_mismatch
from shapecorr.matching.sample_map import Overlap, SampleMap
from shapecorr.matching.starts.pair.anchors import spread
from shapecorr.matching.starts.pair.outline import outline
from shapecorr.matching.starts.pair.search import SURE
from shapecorr.matching.starts.pair.soft_match import EncodedPair
from shapecorr.models.pair import tokens
from shapecorr.models.pair.shipped import pair_network

ANGLES = np.radians([180, 90, -90, 120, -120, 60, -60])  # about each principal axis
ICP_WIDTHS, WIDTH = np.linspace(0.06, 0.03, 5), 0.025
# The share of a turned shape that lies on itself. Animals and teeth reach 0.25 to 0.45, an
# aircraft upside down 0.55, and a cup 0.9.
ALIKE = 0.45
UNLIKE = 0.6  # a mismatch in relief, as of a femur end for end
DISTINCT, MOST_TURNS = 0.1, 6
BILATERAL = -1.0  # the `fine_mismatch` with the mirror image: animals have -1.5, and bones -0.8

Found = TypeVar("Found")


class Symmetry(NamedTuple):
    forward: IntArray  # (n,)
    backward: IntArray


def _kept(find: Callable[[Prepared], Found]) -> Callable[[Prepared], Found]:
    known: WeakKeyDictionary[Prepared, Found] = WeakKeyDictionary()

    @wraps(find)
    def lookup(shape: Prepared) -> Found:
        if shape not in known:
            known[shape] = find(shape)
        return known[shape]

    return lookup


@_kept
def turns(shape: Prepared) -> list[Symmetry]:
    """The rotations that lay much of a shape and of its relief on itself, the closest first."""
    center = shape.samples.center
    arms, probes = shape.points - center, shape.grid.oriented[:COARSE]
    axes = np.linalg.eigh((arms.T * shape.areas) @ arms)[1].T
    rotations = Rotation.from_rotvec((ANGLES[:, None, None] * axes).reshape(-1, 3)).as_matrix()
    poses = Poses(rotations, ones := np.ones(len(rotations)), center - rotations @ center)
    for width in ICP_WIDTHS:
        poses = icp_step(probes[: COARSE // 2], poses, shape.grid, width)._replace(scales=ones)
    shares = agreement(probes, poses, shape.grid, WIDTH * ones)

    places, found = [shape.points], []
    for best in np.argsort(-shares)[: np.count_nonzero(shares > ALIKE)]:
        moved, normals = (
            poses.take([best])(shape.points)[0],
            shape.normals @ poses.rotations[best].T,
        )
        gaps = np.linalg.norm(np.array(places) - moved, axis=2).mean(axis=1)
        if gaps.min() > DISTINCT and len(places) <= MOST_TURNS:
            places.append(moved)
            found.append(SampleMap.placed(shape, shape, moved, normals, 1))
    alike = (each for each in found if relief_mismatch(each)[0] < UNLIKE)
    return [Symmetry(each.forward, each.backward) for each in alike]


@_kept
def reflection(shape: Prepared) -> Symmetry | None:
    """What swaps the sides of a bilateral body, in whatever pose. A left femur has none.

    The pair network must be sure of the map onto the mirror image, and curvature must agree.
    """
    image = shape.mirror_image
    outlines = [outline(shape), outline(image, first=SAMPLES // 2)]  # so that no token has a twin
    match = EncodedPair(pair_network(), outlines, 1.0, tokens.COARSE).run()
    if match.trust < SURE:
        return None
    swap = spread(match.anchors, shape, image, 1.0, Overlap())
    agrees = measured(swap).get("fine_mismatch", 0) < BILATERAL
    return Symmetry(swap.forward, swap.backward) if agrees else None


def is_bilateral(*shapes: Prepared) -> bool:
    """Whether any of them is."""
    return any(reflection(shape) is not None for shape in shapes)


def after(symmetry: Symmetry, mapping: SampleMap) -> SampleMap:
    """The map, followed by a symmetry of its target."""
    forward, backward = symmetry.forward[mapping.forward], mapping.backward[symmetry.backward]
    ours, theirs = mapping.shared
    composed = SampleMap(*mapping.ends, forward, backward, mapping.scale, mapping.overlap)
    return (
        composed.within(ours, theirs[symmetry.backward]) if mapping.overlap.is_partial else composed
    )

"""The files' own frames, as evidence for a map.

Users' files often share a frame, and usually an up axis. Between shapes that are turned at random,
a map keeps either only by a rare accident. So such a map gets a credit, which is a log likelihood
ratio, tempered so that it settles only what the shapes leave nearly tied.
"""

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import warn
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.triangles import norms
from shapecorr.matching.prepared import MIRROR
from shapecorr.matching.sample_map import SampleMap

CREDIT = 0.75  # in cost, for each of these three that a map keeps. It is enough to break a tie
# Where each credit starts to fade, and where it ends. One random rotation in 100 gets some of the
# first, and one in 130 some of the second.
SAME_UP = 4.0, 8.0  # degrees by which y or z tilts
SAME_AXES = 15.0, 30.0  # degrees of rotation
SAME_PLACE = 0.03, 0.12  # the mean way that the source moves, in the smaller shape's sqrt(area)
TURNED = 60.0  # degrees, more than a change of pose explains


def frame_credit(mapping: SampleMap) -> float:
    """What to take off the cost of a fitted map."""
    rotations, (ours, theirs) = _best_rotations(mapping), _in_the_files(mapping)
    tilt = _degrees(rotations[:, [1, 2], [1, 2]].max())
    size = min(end.cleaned.scale for end in mapping.ends)
    up, axes, place = (
        np.interp(value, limits, (1, 0))
        for value, limits in (
            (tilt, SAME_UP),
            (_angle(rotations), SAME_AXES),
            (norms(ours - theirs).mean() / size, SAME_PLACE),
        )
    )
    return CREDIT * float(max(up, axes * (2 + place)))


def warn_if_turned(mapping: SampleMap) -> None:
    """For a user who has said that the files are aligned."""
    if (angle := _angle(_best_rotations(mapping))) > TURNED:
        source, target = (end.cleaned.shape.name for end in mapping.ends)
        warn(
            f"{source} and {target} are said to be aligned, but match better with one turned by "
            f"{angle:.0f} degrees, and that map is given. Check their axes, such as LPS and RAS."
        )


def _in_the_files(mapping: SampleMap) -> tuple[FloatArray, FloatArray]:
    """The samples that the source shares, and their images."""
    (source, target), shared = mapping.ends, mapping.shared[0] | (mapping.shared[0].sum() < 4)
    images = target.points[mapping.forward[shared]] * (MIRROR if target.mirrored else 1)
    return source.cleaned.outward(source.points[shared]), target.cleaned.outward(images)


def _best_rotations(mapping: SampleMap) -> FloatArray:
    """(r, 3, 3). A mirror image may have been reflected along any axis, so it has three."""
    ours, theirs = _in_the_files(mapping)
    flips = 1 - 2 * np.eye(3) if mapping.target.mirrored else np.ones((1, 3))
    return np.array([best_similarity(ours * flip, theirs).rotation for flip in flips])


def _angle(rotations: FloatArray) -> float:
    return _degrees((np.linalg.trace(rotations).max() - 1) / 2)


def _degrees(cosine: float) -> float:
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))

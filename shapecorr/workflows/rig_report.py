"""Tell of a rig's faults by the joints' names, and show them."""

import numpy as np

from shapecorr.arrays import BoolArray, FloatArray
from shapecorr.errors import warn
from shapecorr.formats.names import listed
from shapecorr.formats.scenes.rig import Skeleton
from shapecorr.transfer.rigging.anatomy import strongest
from shapecorr.transfer.rigging.checks import Review, RigFaults, clip_name
from shapecorr.visualization.frames_picture import Bones, Frame, frames_picture
from shapecorr.visualization.still import Picture, stacked
from shapecorr.visualization.viewpoint import view_from

MOST_NAMED, FRAMES, PIXELS = 8, 4, 400
FRONT, SIDE, OBLIQUE = view_from([0, 0, 1]), view_from([1, 0, 0]), view_from([0.8, 0.25, 1])
BLUE, YELLOW, GREEN, VIOLET = (110, 165, 225), (240, 210, 110), (120, 195, 140), (180, 150, 220)
TINTS = np.array([BLUE, YELLOW, GREEN, VIOLET, (200, 200, 195)]) / 255  # red marks faults


def warn_of_faults(faults: RigFaults, name: str) -> None:
    strains = [
        f"{each.joint} ({each.share:.0%} in {each.animation} at {each.time:.2f} s)"
        for each in faults.distorted
    ]
    for joints, fault, remedy in (
        (faults.outside, "joints lie outside the mesh", "If it has those parts, use --joints."),
        (faults.unweighted, "joints move no vertex", "If it has those parts, use --pins."),
        (
            [" and ".join(pair) for pair in faults.unequal],
            "left and right bones differ in length, ending at",
            "If the figure is symmetric, use --joints.",
        ),
        (strains, "the skin stretches or folds at", "The preview shows it in red."),
    ):
        if joints:
            warn(f"{name}: {fault}: {listed(joints, MOST_NAMED)}. {remedy}")


def preview(review: Review, frame: FloatArray) -> Picture:
    """`frame` (3, 3) turns the source's axes into the target's."""
    player, moments, faults = review
    rig, shape = player.rig, player.shape
    named = {*faults.outside, *faults.unweighted, *(n for pair in faults.unequal for n in pair)}
    faulty = np.array([name in named for name in rig.skeleton.names])
    shown = strongest(rig.weights) > 0
    tints = rig.weights @ TINTS[(np.cumsum(shown) - 1) % len(TINTS)]
    bones = _bones(rig.skeleton, shown, faulty)
    rest = [
        Frame(caption, shape.vertices, None, bones, tints, view @ frame.T)
        for caption, view in (("front", FRONT), ("side", SIDE))
    ]
    rows = [("Joints and weights", frames_picture(rest, shape.faces, FRONT, 3 * PIXELS // 2))]

    ranked, played = sorted(moments, key=lambda each: -each.areas.sum()), []
    for clip, time, *_ in ranked[:: max(len(ranked) // FRAMES, 1)][:FRAMES]:
        _, vertices, distorted = player.frame(clip, time)
        played.append(Frame(f"{clip_name(rig, clip)}, {time:.2f} s", vertices, distorted))
    if played:
        title = "Some frames, the worst first. Stretched and folded triangles are red"
        rows.append((title, frames_picture(played, shape.faces, OBLIQUE @ frame.T, PIXELS)))
    return stacked(rows)


def _bones(skeleton: Skeleton, deforming: BoolArray, faulty: BoolArray) -> Bones:
    """Roots and IK handles would only clutter the picture."""
    shown = np.append(deforming | faulty, False)
    for node, parent in enumerate(skeleton.parents):
        shown[node] |= shown[parent]
    nodes, number = np.flatnonzero(shown), np.cumsum(shown) - 1
    children = nodes[shown[skeleton.parents[nodes]]]
    pairs = number[np.column_stack([children, skeleton.parents[children]])]
    return Bones(skeleton.placements[nodes, :3, 3], pairs, faulty[nodes])

"""Lay a skeleton inside another body, in that body's pose, and have its clips play there.

A clip sets each joint's rotation outright, so it needs no change for the new pose. Only the bones'
lengths differ, and the joints that it leaves alone must go back to the old pose.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray
from shapecorr.formats.scenes.rig import Clip, Rig, Skeleton
from shapecorr.formats.scenes.scene import local_origin
from shapecorr.formats.scenes.tracks import Track
from shapecorr.geometry.procrustes import Similarity, best_similarity, nearest_rotations
from shapecorr.transfer.rigging.anatomy import Anatomy
from shapecorr.transfer.rigging.articulation import Articulation, Pose

# A bone that seems to have turned less than this only has another shape. Shape misleads most on a
# bone with little skin, so the angle goes by its share of the area.
SAME_POSE = np.array([0.005, 0.05]), np.radians([20, 10])
UPRIGHT, SQUARE = np.cos(np.radians(35)), np.cos(np.radians(20))  # to an axis of the file


class Retargeting(NamedTuple):
    skeleton: Skeleton  # with a new root, which holds the rest in the new body's frame
    clips: list[Clip]


def retargeted(rig: Rig, model: Articulation, pose: Pose, vertices: FloatArray) -> Retargeting:
    """`vertices` are the new body's."""
    old, overall = rig.skeleton, model.overall
    turns = _turns(model, pose)
    new = _skeleton(old, turns, pose.joints, overall.rotation, local_origin(vertices))
    clips = [_clip(each, old, new, overall.scale) for each in rig.clips]
    return Retargeting(new, clips)


def upright_similarity(before: FloatArray, after: FloatArray) -> Similarity:
    """Its rotation is squared to the file's axes if it nearly is, so that clips play upright."""
    fit = best_similarity(before, after)
    rotation = fit.rotation
    for axis, cosine in (1, UPRIGHT), (2, SQUARE):  # glTF's up, and its front
        image = rotation[:, axis]
        nearest = np.sign(image) * (np.abs(image) > cosine)
        if not nearest.any():
            break
        rotation = Rotation.align_vectors(nearest, image)[0].as_matrix() @ rotation
    shift = after.mean(axis=0) - fit.scale * rotation @ before.mean(axis=0)
    return Similarity(rotation, fit.scale, shift)


def _turns(model: Articulation, pose: Pose) -> FloatArray:
    """(j, 3, 3). A bone that has hardly turned from its parent, or from the whole body, has not."""
    anatomy, fitted, whole = model.anatomy, nearest_rotations(pose.linear), model.overall.rotation
    slight = np.interp(anatomy.areas / anatomy.areas.sum(), *SAME_POSE)
    turns = np.tile(whole, (len(fitted) + 1, 1, 1))  # the last is the roots' parent
    for node in np.flatnonzero(anatomy.in_body).tolist():
        bases = np.array([turns[anatomy.parents[node]], whole])
        if anatomy.digits[node]:
            bends = _swing(anatomy, pose, node, bases[0])[None]
        else:
            bends = Rotation.from_matrix(fitted[node] @ bases.mT).as_rotvec()
        angles = np.linalg.norm(bends, axis=1)
        base = angles.argmin() if anatomy.deforming[node] else 0
        bend = bends[base] * (1 - 1 / (1 + (angles[base] / slight[node]) ** 4))
        turns[node] = Rotation.from_rotvec(bend).as_matrix() @ bases[base]
    return turns[:-1]


def _swing(anatomy: Anatomy, pose: Pose, node: int, parent: FloatArray) -> FloatArray:
    """(3,), a digit's bend. It is round, so a twist would be noise, and would curl it sideways."""
    ends = np.flatnonzero(anatomy.parents == node)
    bone = np.diff(
        anatomy.joints[[node, ends[0]] if len(ends) else [anatomy.parents[node], node]], axis=0
    )[0]
    if not (anatomy.deforming[node] and bone.any()):
        return np.zeros(3)
    return Rotation.align_vectors(pose.linear[node] @ bone, parent @ bone)[0].as_rotvec()


def _skeleton(
    old: Skeleton, turns: FloatArray, places: FloatArray, frame: FloatArray, origin: FloatArray
) -> Skeleton:
    """Under a new root, which turns by `frame` and lies at `origin`."""
    count = len(old.names)
    linear = np.concatenate([turns @ old.placements[:, :3, :3], frame[None]])
    inward = np.linalg.pinv(linear)[old.parents]
    bones = places - np.vstack([places, origin])[old.parents]
    local = nearest_rotations(inward @ linear[:count] * np.sign(old.scales)[:, None])
    return Skeleton(
        ["rig", *old.names],
        np.append(-1, old.parents + 1),
        np.append(False, old.is_joint),
        np.vstack([origin, np.einsum("jik,jk->ji", inward, bones)]),
        Rotation.from_matrix(np.concatenate([frame[None], local])).as_quat(),
        np.vstack([np.ones(3), old.scales]),
        [{}, *old.belongings],
    )


def _clip(clip: Clip, old: Skeleton, new: Skeleton, scale: float) -> Clip:
    tracks = {}
    for (node, path), track in clip.nodes.items():
        if path == "translation":
            values = scale * track.values
            values[track.keys] += new.translations[node + 1] - scale * old.translations[node]
            track = track._replace(values=values)
        tracks[node + 1, path] = track
    if tracks:
        start = np.array([min(track.times[0] for track in tracks.values())])
        turned = np.abs(np.vecdot(old.rotations, new.rotations[1:])) < 1 - 1e-7
        for node in np.flatnonzero(turned).tolist():
            tracks.setdefault((node + 1, "rotation"), Track(start, old.rotations[[node]], "STEP"))
    return clip._replace(nodes=tracks)

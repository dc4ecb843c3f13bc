"""Lay a skeleton inside another body, in that body's pose, and have its clips play there.

A clip sets each joint's rotation outright, so it needs no change for the new pose. Only the bones'
lengths differ, and the joints that it leaves alone must go back to the old pose.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from shapecorr.arrays import FloatArray
from shapecorr.formats.scenes.rig import Clip, Skeleton
from shapecorr.formats.scenes.scene import local_origin
from shapecorr.formats.scenes.tracks import Track
from shapecorr.geometry.procrustes import Similarity, best_similarity, nearest_rotations

# A bone that seems to have turned less than this only has another shape. Shape misleads most on a
# bone with little skin, so the angle goes by its share of the area.
SAME_POSE = np.array([0.005, 0.05]), np.radians([25, 10])
UPRIGHT, SQUARE = np.cos(np.radians(35)), np.cos(np.radians(20))  # to an axis of the file
INERTIA = 0.02  # a bone turns with its parent, unless its own surface says otherwise
LEAST_SURFACE = 1e-5  # of the area, for a bone to have a say
TETHER = 1.5  # times as far from a pin as it was, a joint may lie in a thicker or longer limb


class PointPairs(NamedTuple):
    """Points of the new body, and where the map says that they lie on the old one."""

    before: FloatArray  # (p, 3)
    after: FloatArray  # (p, 3)
    weights: sparse.csr_array  # (p, j), of the skin, times the area that each point stands for


class Retargeting(NamedTuple):
    skeleton: Skeleton  # with a new root, which holds the rest in the new body's frame
    turns: FloatArray  # (j, 3, 3), how each of the old nodes' surroundings have turned and grown
    clips: list[Clip]


def retargeted(
    old: Skeleton, clips: list[Clip], pairs: PointPairs, pins: PointPairs | None = None
) -> Retargeting:
    weights = pairs.weights.tocsc() / pairs.weights.sum()
    overall = _frame(pairs)
    turns = _turns(old, pairs, weights, overall.rotation)
    places = _places(old, pairs, weights, turns, overall, pins)
    new = _skeleton(old, turns, places, overall.rotation, local_origin(pairs.after))
    clips = [_clip(each, old, new, overall.scale) for each in clips]
    return Retargeting(new, overall.scale * turns, clips)


def _frame(pairs: PointPairs) -> Similarity:
    """Its rotation is squared to the file's axes if it nearly is, so that clips play upright."""
    fit = best_similarity(pairs.before, pairs.after)
    rotation = fit.rotation
    for axis, cosine in (1, UPRIGHT), (2, SQUARE):  # glTF's up, and its front
        image = rotation[:, axis]
        nearest = np.sign(image) * (np.abs(image) > cosine)
        if not nearest.any():
            break
        rotation = Rotation.align_vectors(nearest, image)[0].as_matrix() @ rotation
    shift = pairs.after.mean(axis=0) - fit.scale * rotation @ pairs.before.mean(axis=0)
    return Similarity(rotation, fit.scale, shift)


def _turns(
    old: Skeleton, pairs: PointPairs, weights: sparse.csc_array, overall: FloatArray
) -> FloatArray:
    turns = np.tile(overall, (len(old.names) + 1, 1, 1))  # the last is the roots' parent
    for node, parent in enumerate(old.parents):
        own, turns[node] = weights[:, [node]], turns[parent]
        if own.sum() > LEAST_SURFACE:
            x, y = (each[own.indices] for each in pairs[:2])
            x, y = (each - np.average(each, 0, own.data) for each in (x, y))
            covariance = (y.T * own.data) @ x
            covariance += (INERTIA * np.linalg.norm(covariance) + 1e-300) * turns[parent]
            bend = Rotation.from_matrix(nearest_rotations(covariance) @ turns[parent].T).as_rotvec()
            bend *= 1 - 1 / (1 + (np.linalg.norm(bend) / np.interp(own.sum(), *SAME_POSE)) ** 4)
            turns[node] = Rotation.from_rotvec(bend).as_matrix() @ turns[parent]
    return turns[:-1]


def _places(
    old: Skeleton,
    pairs: PointPairs,
    weights: sparse.csc_array,
    turns: FloatArray,
    overall: Similarity,
    pins: PointPairs | None,
) -> FloatArray:
    """(j, 3). A joint keeps its place amid the nearest skin of the two bones that meet in it."""
    joints, places = old.placements[:, :3, 3], np.zeros((len(turns), 3))
    has_skin, fitted = weights.sum(axis=0) > LEAST_SURFACE, np.zeros(len(turns) + 1, bool)
    for node, parent in enumerate(old.parents):
        meeting = [each for each in (node, parent) if each >= 0]
        bones = [each for each in meeting if has_skin[each]]
        fitted[node] = bool(bones) or fitted[parent]
        if bones:
            skin = weights[:, bones].tocoo()
            offsets, after = joints[node] - pairs.before[skin.row], pairs.after[skin.row]
            squared = (offsets**2).sum(axis=1)
            near = skin.data / (squared + np.quantile(squared, 0.05) + 1e-300) ** 3
            offsets = np.einsum("pij,pj->pi", turns[bones][skin.col], offsets)
            spreads = [np.trace(np.cov(x.T, aweights=near, ddof=0)) for x in (after, offsets)]
            size = np.sqrt(spreads[0] / spreads[1]) if spreads[1] > 0 else overall.scale
            size = np.clip(size, overall.scale / 3, 3 * overall.scale)
            places[node] = np.average(after + size * offsets, 0, near)
        elif fitted[parent]:
            bone = overall.scale * turns[parent] @ (joints[node] - joints[parent])
            places[node] = places[parent] + bone
        else:
            places[node] = overall(joints[node])
        if pins is not None:
            places[node] = _tethered(places[node], joints[node], meeting, pins, overall.scale)
    return places


def _tethered(
    place: FloatArray, joint: FloatArray, bones: list[int], pins: PointPairs, scale: float
) -> FloatArray:
    """No pose takes a joint away from a pin on one of the `bones` that meet in it."""
    own = pins.weights[:, bones].sum(axis=1) > 0.5
    lengths = TETHER * scale * np.linalg.norm(pins.before[own] - joint, axis=1)
    for length, pin in sorted(zip(lengths, pins.after[own], strict=True), key=lambda x: -x[0]):
        if (gap := np.linalg.norm(place - pin)) > length:
            place = pin + (place - pin) * length / gap
    return place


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

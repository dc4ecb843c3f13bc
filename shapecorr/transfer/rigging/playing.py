"""Where a clip takes a character's joints and skin."""

from dataclasses import replace

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.formats.scenes.rig import Clip, Rig, Skeleton


def duration(clip: Clip) -> float:
    return max((float(track.times[-1]) for track in clip.nodes.values()), default=0)


def at_time(skeleton: Skeleton, clip: Clip, time: float) -> Skeleton:
    """Each track is at its latest key, which all kinds of interpolation pass through."""
    poses = {
        path: getattr(skeleton, f"{path}s").copy() for path in ("translation", "rotation", "scale")
    }
    for (node, path), track in clip.nodes.items():
        key = track.values[track.keys][max(int(np.sum(track.times <= time)) - 1, 0)]
        if np.isfinite(key).all() and (path != "rotation" or key.any()):
            poses[path][node] = key
    return replace(
        skeleton,
        translations=poses["translation"],
        rotations=poses["rotation"],
        scales=poses["scale"],
    )


def skinned(vertices: FloatArray, rig: Rig, posed: Skeleton) -> FloatArray:
    """Linear blend skinning. A vertex with no weights stays."""
    moves = posed.placements @ np.linalg.pinv(rig.skeleton.placements) - np.eye(4)
    blended = (rig.weights @ moves[:, :3].reshape(-1, 12)).reshape(-1, 3, 4)
    return vertices + np.einsum("nik,nk->ni", blended[..., :3], vertices) + blended[..., 3]

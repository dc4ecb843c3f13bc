"""The lips and lids of a human face, found in its depth image by supervised descent.

Each stage of the cascade is a linear map from what surrounds the current landmarks to a step
towards the true ones (Xiong and De la Torre 2013). Lengths are millimetres on a mean face, which
is upright, looks along z, and has its landmarks about the origin.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.tensors import read_tensors
from shapecorr.geometry.raster import draw_triangles
from shapecorr.shape import Shape

FACE_MODEL, KIND, FORMAT_VERSION = Path(__file__).with_name("face.safetensors"), "face model", 1
# In iBUG's numbering: the lids and the outer edge of the lips, and then what only guides them.
LANDMARKS = [*range(36, 60), 62, 66, 27, 30, 31, 35, 19, 24, 8]
LIDS_AND_LIPS = slice(24)
FEATURES = np.repeat([0, 1, 2], [6, 6, 12])  # the eye, or the mouth, that each of those is on
PIXELS, PIXEL = 144, 1.25
BACKGROUND, FOREGROUND = -60.0, 60.0
SPACINGS = (10.0, 7.0, 4.5, 3.0, 2.0)  # of the 3 x 3 probes round each landmark, stage by stage
START_SPREAD = 3.0  # of the shifts that the cascade learned to undo
PROBES = np.indices((3, 3)).reshape(2, -1).T - 1


class FaceModel(NamedTuple):
    mask: Shape  # the mean face
    landmarks: FloatArray  # (l, 3), on it
    stages: FloatArray  # (stages, features, 3 l)

    def descend(self, depths: FloatArray, starts: FloatArray) -> FloatArray:
        """(s, l, 3), where the landmarks end from each of these starts."""
        for stage, spacing in zip(self.stages, SPACINGS, strict=True):
            starts = starts + (features(depths, starts, spacing) @ stage).reshape(starts.shape)
        return starts


@cache
def face_model() -> FaceModel:
    arrays = read_tensors(FACE_MODEL, KIND, FORMAT_VERSION)[1]
    mask = Shape(arrays["vertices"], arrays["faces"])
    return FaceModel(mask, arrays["landmarks"], arrays["stages"].astype(np.float32))


def depth_image(points: FloatArray, faces: IntArray) -> FloatArray:
    """(PIXELS, PIXELS), by y and then x, of a mesh in the mean face's frame."""
    faces = faces[points[faces[:, 0], 2] < FOREGROUND]
    in_pixels = points / np.array([PIXEL, PIXEL, 1]) + np.array([PIXELS, PIXELS, 0]) / 2
    return draw_triangles(in_pixels, faces, PIXELS, PIXELS)[1].clip(BACKGROUND).astype(np.float32)


def features(depths: FloatArray, landmarks: FloatArray, spacing: float) -> FloatArray:
    """(s, features), for (s, l, 3) landmarks: their places, and the relief round each."""
    probes = (landmarks[:, :, None, :2] + spacing * PROBES) / PIXEL + PIXELS / 2
    where = probes[..., 1], probes[..., 0]
    depth, *relief = (
        ndimage.map_coordinates(channel, where, order=1, mode="nearest")
        for channel in _channels(depths, 0.45 * spacing / PIXEL)
    )
    heights = np.tanh((depth - landmarks[..., 2:]) / (6 + 2 * spacing))
    columns = heights, *relief, landmarks / 15, np.full(len(landmarks), 10)
    return np.hstack([each.reshape(len(landmarks), -1) for each in columns], dtype=np.float32)


def _channels(depths: FloatArray, blur: float) -> FloatArray:
    """Depth, and each sign of slope and curvature apart, so that blurring keeps a crease."""
    smooth = ndimage.gaussian_filter(depths, 0.8)
    down, across = np.gradient(smooth, PIXEL)
    lengths = np.sqrt(1 + down**2 + across**2)
    signed = np.stack([across / lengths, down / lengths, np.tanh(2 * ndimage.laplace(smooth))])
    stacked = np.concatenate([depths[None], signed.clip(0), (-signed).clip(0)])
    return ndimage.gaussian_filter(stacked, blur, truncate=2.5, axes=(1, 2))

"""The shipped model of faces: a detector of noses, and a cascade that finds lips and lids.

The detector is a small perceptron on the relief round a tip. Each stage of the cascade is a linear
map from what surrounds the current landmarks in a frontal view to a step towards the true ones
(Xiong and De la Torre 2013). Lengths are millimetres on a mean face, which is upright, looks along
z, and has its landmarks about the origin.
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

FACE_MODEL, KIND, FORMAT_VERSION = Path(__file__).with_name("face.safetensors"), "face model", 2
# In iBUG's numbering: the lids, the outer and inner edge of the lips, and what only guides them.
LANDMARKS = [*range(36, 68), 27, 30, 31, 35, 19, 24, 8]
LIDS_AND_LIPS, NOSE_TIP, CHIN = slice(24), 33, 38
PROBED = [*range(24), 26, 30, *range(32, 39)]  # the rest lie too near these to see anything new
FEATURES = np.repeat([0, 1, 2], [6, 6, 12])  # the eye, or the mouth, of each of LIDS_AND_LIPS
# The upper and the lower edge of each eye and of the mouth, from corner to corner along x.
EDGES = (
    ([0, 1, 2, 3], [0, 5, 4, 3]),
    ([6, 7, 8, 9], [6, 11, 10, 9]),
    ([24, 25, 26, 27, 28], [24, 31, 30, 29, 28]),
)
PIXELS, PIXEL = 144, 1.25
BACKGROUND, FOREGROUND = -60.0, 60.0
SPACINGS = (11.0, 7.5, 5.0, 3.2, 2.0)  # of the 3 x 3 probes round each landmark, stage by stage
START_SPREAD = 3.0  # of the shifts that the cascade learned to undo
PROBES = np.indices((3, 3)).reshape(2, -1).T - 1
RINGS, SECTORS, FLOOR = np.array([8.0, 20, 32, 44, 56, 70]), 16, -75.0  # of the relief round a tip


class FaceModel(NamedTuple):
    mask: Shape  # the mean face
    landmarks: FloatArray  # (l, 3), on it
    stages: FloatArray  # (stages, features, 3 l)
    layers: list[FloatArray]  # of the detector; the last row of each is its bias

    def detect(self, reliefs: FloatArray) -> FloatArray:
        """(..., 8), from (..., rings, SECTORS): the log odds of an upright face, and its pose.

        That is a rotation vector, a log scale and a shift in centimetres, to the mean face's frame.
        """
        values = reliefs.reshape(-1, reliefs.shape[-2] * SECTORS)
        for layer in self.layers[:-1]:
            values = (values @ layer[:-1] + layer[-1]).clip(0)
        return (values @ self.layers[-1][:-1] + self.layers[-1][-1]).reshape(*reliefs.shape[:-2], 8)

    def descend(self, view: FloatArray, starts: FloatArray) -> FloatArray:
        """(s, l, 3), where the landmarks end from each of these starts."""
        seen = channels(view)
        for stage, spacing in zip(self.stages, SPACINGS, strict=True):
            starts = starts + (features(seen, starts, spacing) @ stage).reshape(starts.shape)
        return starts


@cache
def face_model() -> FaceModel:
    description, arrays = read_tensors(FACE_MODEL, KIND, FORMAT_VERSION)
    layers = [arrays[f"layer{k}"] for k in range(description["layers"])]
    mask = Shape(arrays["vertices"], arrays["faces"])
    return FaceModel(mask, arrays["landmarks"], arrays["stages"].astype(np.float32), layers)


def reliefs(offsets: FloatArray) -> FloatArray:
    """(c, rings, SECTORS), the greatest heights among (c, k, 3) points round each of c tips."""
    x, y, z = np.moveaxis(offsets, 2, 0)
    ring = np.searchsorted(RINGS, np.sqrt(x * x + y * y))
    sector = (np.arctan2(y, x) * (SECTORS / 2 / np.pi) + SECTORS).astype(int) % SECTORS
    heights = np.full((len(offsets), len(RINGS) + 1, SECTORS), FLOOR, np.float32)
    bins = np.ravel_multi_index((np.arange(len(offsets))[:, None], ring, sector), heights.shape)
    np.maximum.at(heights.ravel(), bins.ravel(), z.astype(np.float32).ravel())
    beside = np.maximum(np.roll(heights, 1, axis=2), np.roll(heights, -1, axis=2))
    return np.where(heights > FLOOR, heights, beside)[:, 1:-1].clip(max=25) / 20 + 1.5


def in_pixels(points: FloatArray) -> FloatArray:
    return points / np.array([PIXEL, PIXEL, 1]) + np.array([PIXELS, PIXELS, 0]) / 2


def drawn(points: FloatArray, faces: IntArray) -> tuple[IntArray, FloatArray, FloatArray]:
    """As `draw_triangles`, by y and then x, of a mesh in the mean face's frame."""
    near = np.flatnonzero(points[faces[:, 0], 2] < FOREGROUND)
    shown, depths, weights = draw_triangles(in_pixels(points), faces[near], PIXELS, PIXELS)
    return np.append(near, -1)[np.where(depths > BACKGROUND, shown, -1)], depths, weights


def frontal_view(depths: FloatArray, colors: FloatArray | None = None) -> FloatArray:
    """(3, PIXELS, PIXELS): depth, and how much lighter and redder each pixel is than the skin."""
    view = np.zeros((3, PIXELS, PIXELS), np.float32)
    view[0], covered = depths.clip(BACKGROUND), depths > BACKGROUND
    if colors is not None and covered.any():
        usual = np.median(colors[covered].mean(axis=1)) + 1e-30
        red, green, blue = np.log(np.moveaxis(colors, 2, 0).clip(0) / usual + 0.1)
        for tone, values in zip(view[1:], ((red + green + blue) / 3, red - green), strict=True):
            tone[:] = covered * (values - np.median(values[covered]))
    return view


def channels(view: FloatArray) -> FloatArray:
    """Depth, and each sign of slope, curvature and tone apart, so that blurring keeps a crease."""
    smooth = _blurred(view[0], 1.0)
    down, across = np.gradient(smooth, PIXEL)
    lengths = np.sqrt(1 + down**2 + across**2)
    light, red = view[1:] - _blurred(view[1:], 12.0)  # what varies slowly is lighting
    bend = np.tanh(2 * ndimage.laplace(smooth))
    signed = np.stack([across / lengths, down / lengths, bend, np.tanh(1.5 * light)])
    return np.concatenate([view[:1], signed.clip(0), (-signed).clip(0), np.tanh(4 * red[None])])


def features(seen: FloatArray, landmarks: FloatArray, spacing: float) -> FloatArray:
    """(s, features), for (s, l, 3) landmarks: their places, and the channels round each."""
    probed = landmarks[:, PROBED, None]
    probes = ((probed[..., :2] + spacing * PROBES) / PIXEL + PIXELS / 2).clip(0, PIXELS - 1.001)
    (x, y), (u, v) = np.moveaxis(probes.astype(int), 3, 0), np.moveaxis(probes % 1, 3, 0)
    blurred, at = _blurred(seen, 0.45 * spacing).reshape(len(seen), -1), y * PIXELS + x
    corners = (0, (1 - u) * (1 - v)), (1, u * (1 - v)), (PIXELS, (1 - u) * v), (PIXELS + 1, u * v)
    depth, *others = np.sum([share * blurred.take(at + step, 1) for step, share in corners], axis=0)
    heights = np.tanh((depth - probed[..., 2]) / (6 + 2 * spacing))
    columns = heights, *others, landmarks / 15, np.full(len(landmarks), 10)
    return np.hstack([each.reshape(len(landmarks), -1) for each in columns], dtype=np.float32)


def _blurred(images: FloatArray, width: float) -> FloatArray:
    return _gaussian(width) @ images @ _gaussian(width).T


@cache
def _gaussian(width: float) -> FloatArray:
    """As a matrix, whose product with an image this small is quicker than a filter."""
    return ndimage.gaussian_filter1d(np.eye(PIXELS, dtype=np.float32), width / PIXEL, axis=0)

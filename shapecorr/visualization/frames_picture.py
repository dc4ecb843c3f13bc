"""A mesh in several poses, all at one scale, with its skeleton and its faults."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.visualization.still import CLAY, MARGIN, RED, SAMPLES, Picture, render, side_by_side

INK, ALARM = "#1c2430", "#e6190f"
BONE, JOINT = 0.003, 0.0045  # a line's width and a dot's radius, as shares of the size


class Bones(NamedTuple):
    joints: FloatArray  # (j, 3)
    pairs: IntArray  # (b, 2), the joints that a line connects
    faulty: BoolArray  # (j,), drawn in red


class Frame(NamedTuple):
    caption: str
    vertices: FloatArray  # (n, 3)
    faulty: BoolArray | None = None  # (m,), triangles to paint red
    bones: Bones | None = None  # drawn over the mesh
    colors: ArrayLike = CLAY  # one for all, or (n, 3), from 0 to 1
    view: FloatArray | None = None  # (3, 3), if not that of the others


def frames_picture(
    frames: Sequence[Frame], faces: IntArray, view: FloatArray, size: int = 420
) -> Picture:
    """In a row. For a close-up, give only the `faces` to show, and `faulty` for those alone."""
    frames = [each._replace(view=view) if each.view is None else each for each in frames]
    boxes = [_box(each, faces) for each in frames]
    extents = np.array([np.ptp(box, axis=0).max() or 1 for box in boxes])
    sizes = np.rint(size * extents / extents.max()).clip(16).astype(int).tolist()
    pictures = []
    for frame, box, extent, own in zip(frames, boxes, extents, sizes, strict=True):
        picture = _surface(frame, faces, own)
        if frame.bones is not None:
            places = _seen(frame.bones.joints, frame) - box.mean(axis=0)
            picture = _overlaid(
                picture, places * own * (1 - 2 * MARGIN) / extent, frame.bones, size
            )
        pictures.append(picture)
    return side_by_side(pictures, [each.caption for each in frames])


def _seen(points: FloatArray, frame: Frame) -> FloatArray:
    """(p, 2), to the right and down."""
    assert frame.view is not None
    return (points @ np.transpose(frame.view))[:, :2] * [1, -1]


def _box(frame: Frame, faces: IntArray) -> FloatArray:
    """(2, 2), the corners of what `render` frames."""
    joints = np.empty((0, 3)) if frame.bones is None else frame.bones.joints
    seen = _seen(np.vstack([frame.vertices[np.unique(faces)], joints]), frame)
    return np.array([np.nanmin(seen, axis=0), np.nanmax(seen, axis=0)])


def _surface(frame: Frame, faces: IntArray, size: int) -> Picture:
    colors = np.array(np.broadcast_to(frame.colors, frame.vertices.shape), float)
    if frame.faulty is not None:
        colors[faces[frame.faulty]] = RED
    joints = None if frame.bones is None else frame.bones.joints  # so that they are framed too
    return render(
        frame.vertices,
        faces,
        colors=colors,
        markers=joints,
        marker_radius=1e-9,
        view=frame.view,
        size=size,
    )


def _overlaid(picture: Picture, places: FloatArray, bones: Bones, size: int) -> Picture:
    """`places` (j, 2) are in pixels from the middle."""
    height, width = picture.shape[:2]
    sheet = Image.fromarray(picture.repeat(SAMPLES, axis=0).repeat(SAMPLES, axis=1))
    pen, places = ImageDraw.Draw(sheet), SAMPLES * (places + np.array([width, height]) / 2)
    for ends in places[bones.pairs]:
        pen.line(ends.ravel().tolist(), INK, round(BONE * size * SAMPLES))
    for joint in np.argsort(bones.faulty):
        radius = JOINT * size * SAMPLES * (1.5 if bones.faulty[joint] else 1)
        corners = [*(places[joint] - radius), *(places[joint] + radius)]
        pen.ellipse(corners, ALARM if bones.faulty[joint] else "white", INK, SAMPLES // 2 + 1)
    return np.asarray(sheet.reduce(SAMPLES))

"""Shaded pictures of meshes and point clouds, drawn without a display or a GPU.

Colours are rows of red, green and blue: bytes, or floats from 0 to 1. Pictures are
(height, width, 3) bytes on a white ground.
"""

import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import map_coordinates, uniform_filter
from scipy.spatial import KDTree

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.geometry.closest_points import SurfacePoints
from shapecorr.geometry.raster import draw_balls, draw_triangles
from shapecorr.geometry.triangles import area_vectors, unit_vectors, vertex_normals
from shapecorr.visualization.viewpoint import default_view

Picture = NDArray[np.uint8]

CLAY = (0.86, 0.83, 0.78)
RED = (0.9, 0.2, 0.15)
FONT = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")  # Pillow's own has no accents
TITLE = 18  # pixels
SAMPLES = 3  # along each side of a pixel
MARGIN = 0.04  # of the picture's size
LIGHT = np.array([-0.36, -0.48, 0.8])  # from the upper left; y runs down a picture
CREASE = 0.5  # the cosine between a face's normal and a vertex's, below which the edge is sharp


def render(
    vertices: FloatArray,
    faces: IntArray,
    *,
    colors: ArrayLike = CLAY,
    shader: Callable[[FloatArray], FloatArray] | None = None,
    skin: Callable[[SurfacePoints], FloatArray] | None = None,
    uvs: FloatArray | None = None,
    texture: ArrayLike | None = None,
    markers: FloatArray | None = None,
    marker_colors: ArrayLike = RED,
    marker_radius: float = 0.011,
    marker_labels: Mapping[int, str] | None = None,
    view: FloatArray | None = None,
    size: int = 600,
) -> Picture:
    """An orthographic picture, cropped to the shape, whose longer side has `size` pixels.

    Args:
        vertices: (n, 3); those that are NaN are left out.
        faces: (m, 3); (0, 3) for a point cloud.
        colors: one for all, or (n, 3).
        shader: turns (p, d) values into colours at each pixel; `colors` then holds (n, d) floats.
        skin: gives the colours at places on the faces, and takes the place of `colors`.
        uvs: (m, 3, 2), where each corner lies on `texture`, from its bottom left as in OBJ.
        texture: (height, width, 3), top row first; it repeats, and takes the place of `colors`.
        markers: (k, 3), drawn as balls, and faintly where the shape hides them.
        marker_colors: one for all, or (k, 3).
        marker_radius: as a share of `size`.
        marker_labels: a few characters to write beside each of these markers.
        view: (3, 3) from `viewpoint.view_from`; by default `viewpoint.default_view`.
    """
    view = default_view(vertices, faces) if view is None else view
    markers = np.empty((0, 3)) if markers is None else markers
    seen = np.vstack([vertices, markers]) @ view.T * [1, -1, 1]
    framed = seen[faces.ravel()] if len(faces) else seen[: len(vertices)]
    seen, grid = _fit(seen, np.vstack([framed, seen[len(vertices) :]]), size)
    points, centers = np.split(seen, [len(vertices)])
    colors = np.asarray(colors) if shader else np.broadcast_to(_fractions(colors), points.shape)

    if len(faces):
        shown, height, weights = draw_triangles(points, faces, *grid)
        covered = shown >= 0
        shown, weights = shown[covered], weights[covered]
        normals = _surface_normals(points, faces, shown, weights)
        if skin:
            paint = skin(SurfacePoints(shown, weights))
        elif uvs is None or texture is None:
            paint = _blend(colors[faces[shown]], weights)
        else:
            paint = _look_up(_fractions(texture), _blend(uvs[shown], weights))
    else:
        shown, height = draw_balls(points, _ball_radius(points, size), *grid)
        covered = shown >= 0
        normals, paint = _slope_normals(height, covered), colors[shown[covered]]

    paint = shader(paint) if shader else paint
    canvas = np.ones((*grid, 3), dtype=np.float32)
    canvas[covered] = _lit(paint, normals) * _openness(height, covered)[:, None]
    if len(centers):
        paint = np.broadcast_to(_fractions(marker_colors), centers.shape)
        _add_markers(canvas, height, centers, paint, marker_radius * size * SAMPLES)
    samples = (canvas.clip(0, 1) * 255 + 0.5).astype(np.uint8)
    picture = Image.fromarray(samples).reduce(SAMPLES)
    if marker_labels:
        x, y, z = centers[[*marker_labels]].T
        hidden = z + 2 * marker_radius * size * SAMPLES < height[y.astype(int), x.astype(int)]
        _add_labels(picture, np.column_stack([x, y]) / SAMPLES, [*marker_labels.values()], hidden)
    return np.asarray(picture)


def side_by_side(pictures: Sequence[Picture], captions: Sequence[str] = ()) -> Picture:
    """The pictures in a row, each above its caption."""
    height = max(len(picture) for picture in pictures)
    letter = max(12, height // 32)
    font = ImageFont.truetype(FONT, letter)
    widths = [picture.shape[1] for picture in pictures]
    for index, caption in enumerate(captions):
        widths[index] = max(widths[index], int(font.getlength(caption)) + 2 * letter)
    sheet = Image.new("RGB", (sum(widths), height + 2 * letter * bool(captions)), "white")
    middles = np.cumsum(widths) - np.array(widths) / 2
    for picture, middle in zip(pictures, middles, strict=True):
        corner = int(middle - picture.shape[1] / 2), (height - len(picture)) // 2
        sheet.paste(Image.fromarray(picture), corner)
    for caption, middle in zip(captions, middles, strict=False):
        ImageDraw.Draw(sheet).text((middle, height + 0.7 * letter), caption, "#333", font, "mm")
    return np.asarray(sheet)


def stacked(rows: Sequence[tuple[str, Picture]]) -> Picture:
    """The pictures in a column, each below its title."""
    font = ImageFont.truetype(FONT, TITLE)
    tops = np.cumsum([0, *(len(picture) + 2 * TITLE for _, picture in rows)]).tolist()
    sheet = Image.new("RGB", (max(picture.shape[1] for _, picture in rows), tops[-1]), "white")
    for (title, picture), top in zip(rows, tops, strict=False):
        sheet.paste(Image.fromarray(picture), (0, top + 2 * TITLE))
        ImageDraw.Draw(sheet).text((TITLE, top + 1.3 * TITLE), title, "#333", font, "lm")
    return np.asarray(sheet)


def png_bytes(picture: Picture) -> bytes:
    content = io.BytesIO()
    Image.fromarray(picture).save(content, "PNG")
    return content.getvalue()


def _fractions(colors: ArrayLike) -> FloatArray:
    colors = np.asarray(colors)[..., :3]
    return colors / np.float32(1 if colors.dtype.kind == "f" else 255)


def _fit(points: FloatArray, framed: FloatArray, size: int) -> tuple[FloatArray, tuple[int, int]]:
    """The points in samples, and the rows and columns of a grid that holds those `framed`."""
    framed = framed[np.isfinite(framed).all(axis=1)]
    low, high = framed.min(axis=0), framed.max(axis=0)
    scale = size * (1 - 2 * MARGIN) / ((high - low)[:2].max() or 1)
    columns, rows = np.rint((high - low)[:2] * scale + 2 * MARGIN * size).astype(int) * SAMPLES
    middle = np.array([columns - 1, rows - 1, 0]) / 2
    return (points - (low + high) / 2) * scale * SAMPLES + middle, (rows, columns)


def _blend(corners: FloatArray, weights: FloatArray) -> FloatArray:
    return np.einsum("pcd,pc->pd", corners, weights)


def _look_up(texture: FloatArray, uvs: FloatArray) -> FloatArray:
    at = (1 - uvs[:, 1]) * texture.shape[0] - 0.5, uvs[:, 0] * texture.shape[1] - 0.5
    channels = np.moveaxis(texture, 2, 0)
    return np.stack([map_coordinates(each, at, order=1, mode="grid-wrap") for each in channels], 1)


def _surface_normals(
    points: FloatArray, faces: IntArray, shown: IntArray, weights: FloatArray
) -> FloatArray:
    """Smooth except at creases, and on the viewer's side however the faces are wound."""
    flat = unit_vectors(area_vectors(points, faces))[:, None]
    smooth = vertex_normals(points, faces)[faces]
    corners = np.where((smooth * flat).sum(axis=2, keepdims=True) > CREASE, smooth, flat)
    corners *= np.where(flat[..., 2:] < 0, -1, 1)
    return unit_vectors(_blend(corners[shown], weights))


def _ball_radius(points: FloatArray, size: int) -> float:
    """A radius at which balls on a cloud's points close up to a surface."""
    points = points[np.isfinite(points).all(axis=1)]
    distances = KDTree(points).query(points[:: 1 + len(points) // 1000], k=[7])[0]
    return float(np.clip(0.75 * np.quantile(distances, 0.8), SAMPLES / 2, 0.03 * size * SAMPLES))


def _blurred(height: FloatArray, covered: BoolArray, share: float) -> FloatArray:
    """The mean height of the shape within a window that is `share` of the picture wide."""
    width = int(share * max(height.shape)) | 1
    total, count = np.where(covered, height, 0).astype(np.float32), covered.astype(np.float32)
    for _ in range(2):
        total, count = uniform_filter(total, width), uniform_filter(count, width)
    return total / np.maximum(count, 1e-6)


def _slope_normals(height: FloatArray, covered: BoolArray) -> FloatArray:
    down, across = np.array(np.gradient(_blurred(height, covered, 0.012)))[:, covered]
    return unit_vectors(np.stack([-across, -down, np.ones_like(down)], axis=1))


def _openness(height: FloatArray, covered: BoolArray) -> FloatArray:
    """Less than 1 where the shape lies behind its surroundings: a cheap ambient occlusion."""
    sunk = (_blurred(height, covered, 0.025) - height)[covered] / max(height.shape)
    return 1 - 0.3 * np.tanh(20 * sunk.clip(min=0))


def _lit(paint: FloatArray, normals: FloatArray) -> FloatArray:
    diffuse = 0.36 + 0.44 * (normals @ LIGHT).clip(min=0) + 0.26 * normals[:, 2]
    halfway = unit_vectors(LIGHT[None] + np.eye(3)[2])[0]
    gloss = 0.07 * (normals @ halfway).clip(min=0) ** 30
    return paint * diffuse[:, None] + gloss[:, None]


def _add_markers(
    canvas: FloatArray, height: FloatArray, centers: FloatArray, paint: FloatArray, radius: float
) -> None:
    shown, top = draw_balls(centers, radius, *height.shape)
    y, x = np.nonzero(shown >= 0)
    balls = shown[y, x]
    normals = (np.stack([x, y, top[y, x]], axis=1) - centers[balls]) / radius
    opacity = np.where(top[y, x] + radius > height[y, x], 1, 0.25)[:, None]
    canvas[y, x] += opacity * (_lit(paint[balls], normals) - canvas[y, x])


def _add_labels(
    picture: Image.Image, places: FloatArray, labels: Sequence[str], hidden: BoolArray
) -> None:
    """Each goes on the side of its (2,) place where there is most room, with a line to it."""
    letter = max(9, max(picture.size) // 26)
    pen, font = ImageDraw.Draw(picture), ImageFont.truetype(FONT, letter)
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    around = 1.35 * letter * np.column_stack([np.cos(angles), -np.sin(angles)])
    taken = places
    for at in np.argsort(~hidden, kind="stable"):
        spots = (places[at] + around).clip(0.7 * letter, np.array(picture.size) - 0.7 * letter)
        room = np.linalg.norm(spots[:, None] - np.delete(taken, at, 0), axis=2)
        spot = spots[room.min(axis=1, initial=np.inf).argmax()]
        ink, taken = "#999" if hidden[at] else "#000", np.vstack([taken, spot])
        pen.line([*places[at], *(places[at] + spot) / 2], ink)
        pen.text(tuple(spot), labels[at], ink, font, "mm", stroke_width=2, stroke_fill="white")

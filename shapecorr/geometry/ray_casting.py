"""Depth images of a mesh from all round, by Open3D's ray casting."""

from collections.abc import Iterator
from types import ModuleType
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import ShapecorrError
from shapecorr.range_map import Camera

UP_AXES = ("x", "y", "z", "-x", "-y", "-z")
DISTANCE = 4  # from the camera to the shape's centre, in the shape's radii
MARGIN = 1  # pixels


class Sight(NamedTuple):
    image: np.ndarray  # (height, width) uint16, 0 where the ray hits nothing
    camera: Camera
    faces: IntArray  # (p,), the triangle seen at each pixel that is not 0, row by row
    weights: FloatArray  # (p, 3), where on it


def require_open3d() -> ModuleType:
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise ShapecorrError(
            f"range maps are rendered by Open3D, which did not load ({error}). "
            "In shapecorr's folder, run: pip install '.[rangemaps]'"
        ) from None
    return open3d


def sights(
    vertices: FloatArray, faces: IntArray, resolution: tuple[int, int], count: int, up: str
) -> Iterator[Sight]:
    """From `count` directions around `up`, with one lens under which all of the mesh fits."""
    corners = vertices[np.unique(faces)]
    center = (corners.min(axis=0) + corners.max(axis=0)) / 2
    radius = float(np.linalg.norm(corners - center, axis=1).max())
    frames = _frames(count, up)
    seen = (corners - center) / radius @ frames.mT + [0, 0, DISTANCE]
    slopes = np.abs(seen[..., :2] / seen[..., 2:]).max(axis=(0, 1)).clip(1e-9)
    middle = (np.array(resolution) - 1) / 2
    focal = float(((middle - MARGIN) / slopes).min())
    finest = 10.0 ** np.floor(np.log10(65535 / ((DISTANCE + 1) * radius)))
    camera = Camera(focal, focal, float(middle[0]), float(middle[1]), float(finest))

    scene = require_open3d().t.geometry.RaycastingScene()
    scene.add_triangles(((vertices - center) / radius).astype(np.float32), faces.astype(np.uint32))
    directions = camera.rays(*np.indices(resolution[::-1]))
    origins = np.broadcast_to([0, 0, -DISTANCE], directions.shape)
    for frame in frames:
        rays = np.concatenate([origins @ frame, directions @ frame], axis=2, dtype=np.float32)
        hits = {name: values.numpy() for name, values in scene.cast_rays(rays).items()}
        hit = np.isfinite(hits["t_hit"])  # in lengths of a direction, which makes it the depth
        image = np.rint(np.where(hit, hits["t_hit"], 0) * radius * finest).astype(np.uint16)
        u, v = hits["primitive_uvs"][hit].T
        weights = np.column_stack([1 - u - v, u, v])
        yield Sight(image, camera, hits["primitive_ids"][hit].astype(np.int64), weights)


def _frames(count: int, up: str) -> FloatArray:
    """(count, 3, 3), rows right, down and forward. With y up, the first camera stands on +z."""
    axis, sign = "xyz".index(up[-1]), -1 if up.startswith("-") else 1
    upward, front = sign * np.eye(3)[axis], np.array([[0, 0, 1], [0, 0, 1], [0, -1, 0]])[axis]
    angles = 2 * np.pi * np.arange(count)[:, None] / count
    forward = -(np.cos(angles) * front + np.sin(angles) * np.cross(upward, front))
    down = np.broadcast_to(-upward, forward.shape)
    return np.stack([np.cross(down, forward), down, forward], axis=1)

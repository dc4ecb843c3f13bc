"""The surface that a depth image shows."""

from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.shape import Shape

DEPTH_JUMP = 5  # pixel widths; a steeper step, over about 79 degrees, is one part before another


class Camera(NamedTuple):
    """A pinhole that looks along +z, with x to the right and y down. Lengths are in pixels."""

    fx: float
    fy: float
    cx: float  # the centre of the first pixel is at 0
    cy: float
    depth_scale: float = 1000.0  # the image's value for one unit of length

    def rays(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """(..., 3), the points that these pixels see at depth one."""
        x, y = (columns - self.cx) / self.fx, (rows - self.cy) / self.fy
        return np.stack([x, y, np.ones_like(x)], axis=-1)


class RangeMap(Shape):
    """A mesh in its camera's frame, which knows the row and column (n, 2) of each vertex."""

    def __init__(
        self, vertices: FloatArray, faces: IntArray, pixels: IntArray, camera: Camera, *, name: str
    ) -> None:
        super().__init__(vertices, faces, name=name)
        self.pixels, self.camera = pixels, camera

    @classmethod
    def of_image(cls, image: np.ndarray, camera: Camera, *, name: str) -> "RangeMap":
        """A vertex for each pixel that is not zero, row by row. Triangles face the camera."""
        seen = image > 0
        depth, pixels = np.where(seen, image / camera.depth_scale, np.nan), np.argwhere(seen)
        triangles = _grid_triangles(depth)
        corners = depth.ravel()[triangles]
        footprints = corners.min(axis=1) / min(camera.fx, camera.fy)
        unbroken = triangles[np.ptp(corners, axis=1) < DEPTH_JUMP * footprints]
        vertices = camera.rays(*pixels.T) * depth[seen][:, None]
        return cls(vertices, (np.cumsum(seen) - 1)[unbroken], pixels, camera, name=name)


def _grid_triangles(depth: FloatArray) -> IntArray:
    """Two for each square of pixels, split along the diagonal that changes less in depth."""
    index, flat = np.arange(depth.size).reshape(depth.shape), depth.ravel()
    squares = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=2)
    squares = squares[np.isfinite(flat[squares]).sum(axis=2) >= 3]
    changes = np.nan_to_num(np.abs(flat[squares[:, :2]] - flat[squares[:, 2:]]), nan=np.inf)
    squares = np.where(changes[:, :1] <= changes[:, 1:], squares, np.roll(squares, -1, axis=1))
    return squares[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)

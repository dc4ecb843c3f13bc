"""Simple shells: rings of any squareness, stacked along an axis or strung on a path."""

from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import Mesh, unit
from tools.bodies.skeleton import FORWARD, LEFT, UP

ROUND, SQUARE = 2, 30  # exponents of a superellipse


def lathe(profile: ArrayLike, sides: int = 16, squareness: float = ROUND) -> Mesh:
    """(k, 2) radii and heights, turned about y. Where the profile rises, the shell faces out."""
    radii, heights = np.transpose(profile)
    rings = radii[:, None, None] * _ring(sides, squareness) @ [FORWARD, LEFT]
    return _stitched(rings + heights[:, None, None] * UP)


def lump(sides: int = 16, squareness: float = ROUND, taper: float = 1.0) -> Mesh:
    """From a ball to a cube, of radius one. Its top is `taper` times as wide as its bottom."""
    radii, heights = _ring(2 * sides, squareness)[np.arange(sides + 1) - sides // 2].T
    radii[[0, -1]] = 0
    return lathe(np.column_stack([radii * taper ** (heights / 2), heights]), sides, squareness)


def tube(path: ArrayLike, radii: ArrayLike, sides: int = 8) -> Mesh:
    """Closed at both ends. The path must not run along x."""
    path = np.asarray(path, float)
    along = unit(np.gradient(path, axis=0))
    across = unit(np.cross(LEFT, along))
    rings = _ring(sides, ROUND) @ np.stack([across, np.cross(along, across)], axis=1)
    rings = path[:, None] + np.broadcast_to(radii, len(path))[:, None, None] * rings
    return _stitched(np.vstack([0 * rings[:1] + path[0], rings, 0 * rings[:1] + path[-1]]))


def placed(mesh: Mesh, center: ArrayLike, radii: ArrayLike, axes: FloatArray | None = None) -> Mesh:
    points = mesh.vertices * radii
    return mesh.moved(center + (points if axes is None else points @ axes.T))


def mirrored(mesh: Mesh) -> Mesh:
    return Mesh(mesh.vertices * [-1, 1, 1], mesh.faces[:, ::-1])


def joined(*meshes: Mesh) -> Mesh:
    firsts = accumulate((len(mesh.vertices) for mesh in meshes), initial=0)
    faces = [mesh.faces + first for mesh, first in zip(meshes, firsts, strict=False)]
    return Mesh(np.vstack([mesh.vertices for mesh in meshes]), np.vstack(faces))


def _ring(sides: int, squareness: float) -> FloatArray:
    angles = 2 * np.pi * np.arange(sides) / sides
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    return ring / np.linalg.norm(ring, squareness, axis=1, keepdims=True)


def _stitched(rings: FloatArray) -> Mesh:
    here = np.arange(rings[..., 0].size).reshape(rings.shape[:2])
    after = np.roll(here, -1, axis=1)
    corners = (here[:-1], after[:-1], after[1:]), (here[:-1], after[1:], here[1:])
    faces = np.vstack([np.stack(each, axis=2).reshape(-1, 3) for each in corners])
    return Mesh(rings.reshape(-1, 3), faces)

"""New triangulations that owe nothing to the old one."""

from collections.abc import Callable

import numpy as np
from fast_simplification import simplify
from numpy.random import Generator
from scipy.ndimage import binary_fill_holes
from skimage.measure import marching_cubes

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import Mesh
from tools.bodies.signed_distance import signed_distance

# In cells. A finger is hardly wider than a cell, and without this slips between the grid's points.
INFLATION = 0.2
# In cells. Over a half, so that no grid edge passes through a sheet unnoticed.
WRAPPING = 0.55
MARGIN = 2


def voxel_remesh(
    mesh: Mesh, cell: float, random: Generator, cut: Callable[..., FloatArray] | None = None
) -> Mesh:
    """The outer surface, with parts that touch fused: about 1.5 area / cell^2 vertices.

    `cut` is a signed distance in x, y and z, and what is outside it is carved away.
    """
    field, origin = _sampled(mesh, cell, random)
    if cut is not None:
        axes = np.indices(field.shape, sparse=True)
        distances = cut(*(start + cell * axis for start, axis in zip(origin, axes, strict=True)))
        field = np.maximum(field, (distances / cell).clip(-1, 1))
    return _level_set(field, origin, cell, INFLATION, INFLATION)


def shrink_wrap(mesh: Mesh, cell: float, random: Generator) -> Mesh:
    """The same, slightly plumper, for a mesh that may be open or have sheets with no thickness."""
    field, origin = _sampled(mesh, cell, random)
    field = np.abs(field)
    field[binary_fill_holes(field < WRAPPING) & (field >= WRAPPING)] = 0
    return _level_set(field, origin, cell, WRAPPING, WRAPPING - INFLATION)


def decimated(mesh: Mesh, vertex_count: int) -> Mesh:
    """Quadric decimation, which leaves uneven triangles like a game asset's or a cleaned scan's."""
    if vertex_count >= len(mesh.vertices):
        return mesh
    vertices, faces = simplify(mesh.vertices, mesh.faces, target_count=2 * vertex_count)
    # Collapsing a thin tube leaves pairs of faces back to back.
    keys = np.ravel_multi_index(np.sort(faces, axis=1).T, (len(vertices),) * 3)
    _, which, copies = np.unique(keys, return_inverse=True, return_counts=True)
    return Mesh(vertices, faces[copies[which] == 1].astype(np.int64)).largest_component()


def _sampled(mesh: Mesh, cell: float, random: Generator) -> tuple[FloatArray, FloatArray]:
    """Signed distances on a grid, in cells, and the grid's origin."""
    # A random offset also keeps the grid's rays off the mesh's edges.
    corners = mesh.vertices[mesh.faces]
    origin = corners.min(axis=(0, 1)) - cell * (MARGIN + random.random(3))
    corners = (corners - origin) / cell
    shape = tuple(int(extent) + MARGIN + 2 for extent in corners.max(axis=(0, 1)))
    return signed_distance(corners, shape), origin


def _level_set(
    field: FloatArray, origin: FloatArray, cell: float, level: float, deflation: float
) -> Mesh:
    vertices, faces, _, _ = marching_cubes(field, level)
    outer = Mesh(vertices * np.float64(cell) + origin, faces.astype(np.int64)).largest_component()
    # Marching cubes leaves slivers, whose normals are noise.
    outer = outer.smoothed(2)
    return outer.moved(outer.vertices - deflation * cell * outer.diffuse(outer.normals, (0.7,)))

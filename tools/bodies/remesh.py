"""New triangulations that owe nothing to the old one."""

import numpy as np
from fast_simplification import simplify
from numpy.random import Generator
from skimage.measure import marching_cubes

from tools.bodies.mesh import Mesh
from tools.bodies.signed_distance import signed_distance

# In cells. A finger is hardly wider than a cell, and without this slips between the grid's points.
INFLATION = 0.2
MARGIN = 2


def voxel_remesh(mesh: Mesh, cell: float, random: Generator) -> Mesh:
    """The outer surface, with parts that touch fused: about 1.5 area / cell^2 vertices."""
    # A random offset also keeps the grid's rays off the mesh's edges.
    origin = mesh.vertices.min(axis=0) - cell * (MARGIN + random.random(3))
    points = (mesh.vertices - origin) / cell
    shape = tuple(int(extent) + MARGIN + 2 for extent in points.max(axis=0))
    vertices, faces, _, _ = marching_cubes(signed_distance(points[mesh.faces], shape), INFLATION)
    outer = Mesh(vertices * np.float64(cell) + origin, faces.astype(np.int64)).largest_component()
    # Marching cubes leaves slivers, whose normals are noise.
    outer = outer.smoothed(2)
    return outer.moved(outer.vertices - INFLATION * cell * outer.diffuse(outer.normals, (0.7,)))


def decimated(mesh: Mesh, vertex_count: int) -> Mesh:
    """Quadric decimation, which leaves uneven triangles like a game asset's or a cleaned scan's."""
    if vertex_count >= len(mesh.vertices):
        return mesh
    vertices, faces = simplify(mesh.vertices, mesh.faces, target_count=2 * vertex_count)
    # Collapsing a thin tube leaves pairs of faces back to back.
    keys = np.ravel_multi_index(np.sort(faces, axis=1).T, (len(vertices),) * 3)
    _, which, copies = np.unique(keys, return_inverse=True, return_counts=True)
    return Mesh(vertices, faces[copies[which] == 1].astype(np.int64)).largest_component()

"""Tiny benchmarks in the layouts that they are published in, cut from one shape."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests import shapes


class Piece(NamedTuple):
    mesh: shapes.Mesh
    origin: np.ndarray  # (n,), each vertex's number on the whole

    def onto(self, other):
        """(n,), the true map, with -1 beyond the overlap."""
        where = dict(zip(other.origin, range(len(other.origin)), strict=True))
        return np.array([where.get(vertex, -1) for vertex in self.origin])


def piece(whole, keep=None, seed=0):
    """The faces whose corners are all kept, in an order of their own."""
    faces = whole.faces if keep is None else whole.faces[keep[whole.faces].all(axis=1)]
    used, corners = np.unique(faces, return_inverse=True)
    mesh, new_index = shapes.shuffled((whole.vertices[used], corners.reshape(-1, 3)), seed)
    return Piece(mesh, used[np.argsort(new_index)])


def save(path, numbers, form="%d", **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, numbers, form, **options)


def write_part(path, part, whole):
    """With a .baryc_gt file: a triangle of the whole, from 1, and weights near one corner."""
    corner = np.zeros(len(whole.vertices), int)
    corner[whole.faces.ravel()] = np.arange(whole.faces.size)
    faces, corners = np.divmod(corner[part.origin], 3)
    rows = np.column_stack([faces + 1, 0.1 + 0.7 * np.eye(3)[corners]])
    save(shapes.write_ply(path, *part.mesh).with_suffix(".baryc_gt"), rows, "%16.7e")


def write_landmarks(path, points, order=slice(None)):
    rows = [f"L{number},{x},{y},{z}\n" for number, (x, y, z) in enumerate(points)]
    Path(path).write_text("label,x,y,z\n" + "".join(rows[order]))

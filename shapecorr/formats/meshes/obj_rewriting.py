"""Move the vertices of an OBJ file. Only the numbers after `v` and `vn` change, byte for byte."""

import codecs
import re
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError, warn
from shapecorr.formats.access import naming
from shapecorr.formats.meshes.base import SPACE_TAG, space_comment, with_stand_ins
from shapecorr.formats.meshes.obj import ObjFile
from shapecorr.shape import Shape

_LINE_START = rb"(?:^(?:\xef\xbb\xbf)?|(?<=[\r\n]))[^\S\r\n]*"
_GAP = rb"(?:[^\S\r\n]|\\[ \t]*(?:\r\n?|\n))++"  # a backslash continues the line
_NUMBER = rb"(?:1\.#|[^\s\\#])++"  # a hash starts a comment, except in 1.#QNAN
STILL_SHARED = 0.9  # the cosine within which one normal can serve several places


class MovableObj:
    """The file that `shape` was read from. All that can be wrong with it is found here."""

    def __init__(self, path: Path, shape: Shape) -> None:
        with naming(path):
            file = ObjFile(path)
            self.shape, self.data, self.sizes = shape, file.read(), file.sizes
            self.normals, self.corner_normals = file.indexed(b"vn")
            self.corner_vertices = file.indexed(b"v")[1]
            for keyword, rows in (b"v", shape.vertices), (b"vn", self.normals):
                if len(_statement(keyword).findall(self.data)) != len(rows):
                    raise InputError("has control characters between numbers. Export it again.")

        self.first_triangles = np.cumsum(self.sizes - 2) - (self.sizes - 2)
        if (self.corner_normals < 0).all() and len(self.normals) == len(shape.vertices):
            self.corner_normals = self.corner_vertices

    def moved(self, vertices: FloatArray, *, mirrored: bool = False, space: str = "") -> bytes:
        """The file with these (n, 3) vertices, in `space`. Normals stay on their side."""
        data = _replaced(self.data, b"v", b"%r", with_stand_ins(vertices, self.shape.faces))
        if self.shape.space:  # an untagged mesh is in LPS
            data = SPACE_TAG.sub(f"SPACE={space or 'LPS'}".encode(), data)
        elif space:
            data = space_comment(space).encode() + data.removeprefix(codecs.BOM_UTF8)
        if (self.corner_normals < 0).all():
            return data
        return _replaced(data, b"vn", b"%.6f", self._moved_normals(vertices, mirrored))

    def _moved_normals(self, vertices: FloatArray, mirrored: bool) -> FloatArray:
        """Corners that had one place and one normal still do: seams stay smooth, creases sharp."""
        used = self.corner_normals >= 0
        index = self.corner_normals[used]
        places = self.shape.vertices[self.corner_vertices[used]]
        group = _groups(np.nan_to_num(np.hstack([places, self.normals[index].round(3)])))
        before, after = (self._polygon_vectors(v)[used] for v in (self.shape.vertices, vertices))
        opposed = (_sums(group, before)[group] * self.normals[index]).sum(axis=1) < 0
        wanted = _unit(_sums(group, after))[group] * np.where(opposed ^ mirrored, -1, 1)[:, None]

        normals = _unit(_sums(index, wanted, len(self.normals)))
        astray = wanted.any(axis=1) & ((normals[index] * wanted).sum(axis=1) < STILL_SHARED)
        if astray.any():
            warn(
                f"{self.shape.name}: {len(np.unique(index[astray])):,} of its normals are shared "
                "by faces that no longer point the same way. Recompute the fitted mesh's normals."
            )
        return np.where(normals.any(axis=1, keepdims=True), normals, self.normals)

    def _polygon_vectors(self, vertices: FloatArray) -> FloatArray:
        """(corners, 3), the normal of each corner's polygon, scaled by twice its area."""
        a, b, c = (vertices[corner] for corner in self.shape.faces.T)
        vectors = np.nan_to_num(np.cross(b - a, c - a), posinf=0, neginf=0)
        return np.repeat(np.add.reduceat(vectors, self.first_triangles), self.sizes, axis=0)


def _statement(keyword: bytes) -> re.Pattern[bytes]:
    """Its groups are what stands before each of three numbers."""
    gaps = (b"(%s)" % _GAP + _NUMBER) * 2
    return re.compile(b"(%s%s%s)" % (_LINE_START, keyword, _GAP) + _NUMBER + gaps, re.IGNORECASE)


def _replaced(data: bytes, keyword: bytes, number: bytes, rows: FloatArray) -> bytes:
    pieces = _statement(keyword).split(data)
    numbers = [number % value for value in rows.ravel().tolist()]
    for axis in range(3):
        pieces[axis + 1 :: 4] = map(bytes.__add__, pieces[axis + 1 :: 4], numbers[axis::3])
    return b"".join(pieces)


def _groups(rows: FloatArray) -> IntArray:
    order = np.lexsort(rows.T)
    groups = np.zeros(len(rows), np.int64)
    groups[order[1:]] = np.cumsum((rows[order[1:]] != rows[order[:-1]]).any(axis=1))
    return groups


def _sums(groups: IntArray, rows: FloatArray, count: int = 0) -> FloatArray:
    return np.stack([np.bincount(groups, column, count) for column in rows.T], axis=1)


def _unit(vectors: FloatArray) -> FloatArray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-300)

"""Geomview's Object File Format, as text."""

import re
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.limits import check_counts
from shapecorr.formats.meshes.base import (
    COLOR,
    Attributes,
    MeshFile,
    damaged,
    mislabeled,
    space_comment,
    truncated,
    with_stand_ins,
)
from shapecorr.formats.meshes.words import Words, lines_of, plain_text
from shapecorr.formats.polygons import spans, split_into_fans

# The prefixes announce texture coordinates, colours and normals, which all follow x, y and z.
KEYWORD = re.compile(rb"(?:\s|#[^\n]*\n)*+((?:ST|C|N)*)(4?OFF(?:[ \t]+BINARY)?)", re.IGNORECASE)
COUNTS_WITHIN = 1 << 16  # bytes of the keyword, comments included


class OffFile(MeshFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        if (keyword := KEYWORD.match(head := plain_text(self.head))) is None:
            raise mislabeled("OFF", "it does not start with 'OFF' in ASCII or UTF-8")
        if keyword[2].upper() != b"OFF":
            raise InputError(
                f"is {keyword[2].decode()}, but only three-dimensional text OFF is read. "
                "Export it as plain OFF or as PLY."
            )
        # Cutting at the keyword frees counts that are glued to it, as in ModelNet's "OFF8 6 0".
        line = 1 + keyword[0].count(b"\n")
        words = Words(head[keyword.end() :][:COUNTS_WITHIN], first_line=line)
        starts, sizes = words.row_starts, words.row_sizes
        if len(starts) == 0:
            raise truncated("nothing follows 'OFF'")
        words.require(sizes[:1] >= 2, starts, "expected the numbers of vertices and faces")
        counts = words.integers(np.arange(min(sizes[0], 3)))
        words.require(counts >= 0, np.arange(3), "a count is negative")
        vertices, faces, edges = [*counts.tolist(), 0][:3]
        check_counts(vertices, faces)

        words = Words(plain_text(self.read())[keyword.end() :], first_line=line)
        starts = words.row_starts
        spare_rows = len(starts) - 1 - vertices - faces
        if spare_rows not in (0, edges):  # a few writers list the edges after the faces
            raise (truncated if spare_rows < 0 else damaged)(
                f"its header announces {vertices} vertices and {faces} faces, "
                f"but {len(starts) - 1} rows follow"
            )
        self._words, self._prefix = words, keyword[1].upper()
        self._vertices, self._faces = (
            slice(1, 1 + vertices),
            slice(1 + vertices, 1 + vertices + faces),
        )

    def geometry(self) -> tuple[FloatArray, IntArray]:
        words, starts = self._words, self._words.row_starts[self._faces]
        vertices = words.columns(self._vertices, 0, 3, "a vertex needs three coordinates")
        sizes = words.integers(starts)
        complete = (sizes >= 0) & (sizes < words.row_sizes[self._faces])
        words.require(complete, starts, "a face does not have the corners that it announces")
        return vertices, split_into_fans(words.integers(spans(starts + 1, sizes)), sizes)

    def normals(self) -> FloatArray | None:
        return self._words.columns(self._vertices, 3, 3) if b"N" in self._prefix else None

    def attributes(self) -> Attributes:
        first = 6 if b"N" in self._prefix else 3
        count = self._words.row_sizes[self._vertices].min() - 2 * (b"ST" in self._prefix) - first
        if b"C" not in self._prefix or count < 3:
            return {}
        return {COLOR: self._words.columns(self._vertices, first, min(count, 4))}

    @staticmethod
    def encode(vertices: FloatArray, faces: IntArray, space: str) -> bytes:
        rows = lines_of("%r %r %r\n", with_stand_ins(vertices, faces))
        rows += lines_of("3 %d %d %d\n", faces)
        return f"OFF\n{space_comment(space)}{len(vertices)} {len(faces)} 0\n{rows}".encode()

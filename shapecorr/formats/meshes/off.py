"""Geomview's Object File Format, as text."""

import re

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.limits import check_counts
from shapecorr.formats.meshes.damage import damaged, mislabeled, truncated
from shapecorr.formats.meshes.polygons import spans, split_into_fans
from shapecorr.formats.meshes.words import Words, plain_text

# The prefixes announce texture coordinates, colours and normals, which all follow x, y and z.
KEYWORD = re.compile(rb"(?:\s|#[^\n]*\n)*+(?:ST|C|N)*(4?OFF(?:[ \t]+BINARY)?)", re.IGNORECASE)


def read_off(data: bytes) -> tuple[FloatArray, IntArray]:
    """The (n, 3) vertices and (m, 3) triangles of an OFF file."""
    text = plain_text(data)
    keyword = KEYWORD.match(text)
    if keyword is None:
        raise mislabeled("OFF", "it does not start with 'OFF' in ASCII or UTF-8")
    if keyword[1].upper() != b"OFF":
        raise InputError(
            f"is {keyword[1].decode()}, but only three-dimensional text OFF is read. "
            "Export it as plain OFF or as PLY."
        )
    # Cutting at the keyword also frees counts that are glued to it, as in ModelNet's "OFF8 6 0".
    words = Words(text[keyword.end() :], first_line=1 + keyword[0].count(b"\n"))
    starts, sizes = words.row_starts, words.row_sizes
    if len(starts) == 0:
        raise truncated("nothing follows 'OFF'")
    words.require(sizes[:1] >= 2, starts, "expected the numbers of vertices and faces")
    counts = words.integers(np.arange(min(sizes[0], 3)))
    words.require(counts >= 0, np.arange(3), "a count is negative")
    vertex_count, face_count, edge_count = [*counts.tolist(), 0][:3]
    check_counts(vertex_count, face_count)

    spare_rows = len(starts) - 1 - vertex_count - face_count
    if spare_rows not in (0, edge_count):  # a few writers list the edges after the faces
        raise (truncated if spare_rows < 0 else damaged)(
            f"its header announces {vertex_count} vertices and {face_count} faces, "
            f"but {len(starts) - 1} rows follow"
        )

    rows = slice(1, 1 + vertex_count)
    words.require(sizes[rows] >= 3, starts[rows], "a vertex needs three coordinates")
    vertices = words.floats(starts[rows, None] + np.arange(3))

    rows = slice(rows.stop, rows.stop + face_count)
    polygon_sizes = words.integers(starts[rows])
    complete = (polygon_sizes >= 0) & (polygon_sizes < sizes[rows])
    words.require(complete, starts[rows], "a face does not have the corners that it announces")
    corners = words.integers(spans(starts[rows] + 1, polygon_sizes))
    return vertices, split_into_fans(corners, polygon_sizes)

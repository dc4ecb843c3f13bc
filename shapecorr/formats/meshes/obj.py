"""Wavefront OBJ. Objects, groups and materials all share the file's one list of vertices."""

import re

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError
from shapecorr.formats.limits import check_counts
from shapecorr.formats.meshes.damage import mislabeled, truncated
from shapecorr.formats.meshes.polygons import spans, split_into_fans
from shapecorr.formats.meshes.words import Words, plain_text


def read_obj(data: bytes) -> tuple[FloatArray, IntArray]:
    """The (n, 3) vertices and (m, 3) triangles of an OBJ file."""
    text = obj_text(data)
    words = Words(text)
    starts, sizes = words.row_starts, words.row_sizes
    is_vertex, is_face = words.rows_starting_with(b"v"), words.rows_starting_with(b"f")
    if not is_vertex.any():
        raise mislabeled("OBJ", "it has no vertex lines ('v x y z')")
    if words.rows_starting_with(b"surf").any():
        raise InputError("holds free-form (NURBS) surfaces. Export it again as polygons.")
    check_counts(is_vertex.sum(), is_face.sum())
    _refuse_garbled_keywords(words)
    # OBJ announces no counts, so a cut shows only in what it leaves unfinished.
    if not is_face.any() and words.rows_starting_with(b"vt").any():
        raise truncated("it has texture coordinates but no faces")
    if is_face[-1] and not text[-1:].isspace():
        last = starts[-1] + sizes[-1] - 1
        if words[last].count(b"/") < words[last - 1].count(b"/"):
            raise truncated("it ends inside a face")

    words.require(sizes[is_vertex] >= 4, starts[is_vertex], "a vertex needs three coordinates")
    vertices = words.floats(starts[is_vertex, None] + np.arange(1, 4))

    polygon_sizes = sizes[is_face] - 1
    words.require(polygon_sizes >= 3, starts[is_face], "a face needs at least three corners")
    corner_words = spans(starts[is_face] + 1, polygon_sizes)
    indices = words.integers(corner_words, until=b"/")
    # A negative index counts back from the last vertex before its own line.
    vertices_so_far = np.repeat(np.cumsum(is_vertex)[is_face], polygon_sizes)
    corners = np.where(indices < 0, vertices_so_far + indices, indices - 1)
    words.require(
        (corners >= 0) & (corners < len(vertices)),
        corner_words,
        f"a face uses a vertex that does not exist; they are numbered 1 to {len(vertices)}",
    )
    return vertices, split_into_fans(corners, polygon_sizes)


def obj_text(data: bytes) -> bytes:
    """The file with one statement on each line."""
    return _join_continued_lines(plain_text(data))


def _refuse_garbled_keywords(words: Words) -> None:
    """Skipping "v-1 0 0", or a line with a no-break space, would renumber every later vertex."""
    first, second = words.row_letters(0), words.row_letters(1)
    unspaced = np.isin(second, list(b"+-.,;0123456789")) | (second > 127)
    garbled = (np.isin(first, list(b"vf")) & unspaced) | (first > 127)
    words.require(~garbled, words.row_starts, "expected a keyword and then a plain space")


def _join_continued_lines(text: bytes) -> bytes:
    """Join each vertex or face that goes on after a backslash, keeping later lines' numbers.

    Other lines are left alone, since a comment or a name may end in a Windows folder.
    """
    if not re.search(rb"\\[ \t]*\n", text):
        return text
    return re.sub(
        rb"(?im)^[ \t]*[vf](?=[ \t\\])(?:[^\n#\\]*+\\[ \t]*\n)+.*",
        lambda row: row[0].replace(b"\\", b" ").replace(b"\n", b" ") + b"\n" * row[0].count(b"\n"),
        text,
    )

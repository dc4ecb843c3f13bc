"""STL, as text or binary. Each facet has three vertices of its own.

Our own, because of a file with several solids trimesh merges the vertices and numpy-stl reads only
the first, and both are slower on text. See tools/check_formats.py.
"""

import re

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.limits import check_counts
from shapecorr.formats.meshes.base import MeshFile, damaged, mislabeled, truncated
from shapecorr.formats.meshes.words import Words, plain_text

HEADER_BYTES = 84  # 80 of free text, then the number of facets
FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


class StlFile(MeshFile):
    def geometry(self) -> tuple[FloatArray, IntArray]:
        # Many binary headers start with "solid" too. But a count below 2**24 holds a zero byte, as
        # do the facets' attributes, and text never does.
        if b"\0" in self.head[HEADER_BYTES - 4 : HEADER_BYTES + FACET.itemsize]:
            vertices = _read_binary(self)
        else:
            self.check_keywords(b"vertex", b"endfacet")
            vertices = _read_text(plain_text(self.read()))
        return vertices, np.arange(len(vertices)).reshape(-1, 3)


def _read_binary(file: MeshFile) -> FloatArray:
    if re.match(rb"(?i)(\xff\xfe|\xfe\xff\0)s\0o\0l\0i\0d", file.head):
        raise mislabeled("STL", "it is UTF-16 text rather than ASCII or UTF-8")
    count = int.from_bytes(file.head[HEADER_BYTES - 4 : HEADER_BYTES], "little")
    size = HEADER_BYTES + count * FACET.itemsize
    evidence = f"as binary STL it announces {count} facets, or {size} bytes, but has {file.size}"
    if file.size < size:
        raise truncated(evidence)
    check_counts(3 * count, count)
    # Padding is harmless, but room for another facet means that the count is wrong.
    if len(file.read(size).rstrip(b"\0")) >= FACET.itemsize:
        raise damaged(evidence)
    return np.frombuffer(file.read(HEADER_BYTES), FACET, count)["corners"].reshape(-1, 3)


def _read_text(text: bytes) -> FloatArray:
    words = Words(text)
    starts, sizes = words.row_starts, words.row_sizes
    if len(starts) == 0 or not words[0].lower().startswith(b"solid"):
        raise mislabeled("STL", "it has neither a binary header nor 'solid' as its first word")
    last_row = b"".join(words[starts[-1] + place] for place in range(min(sizes[-1], 2)))
    if not last_row.lower().startswith(b"endsolid"):  # also written "end solid"
        raise truncated("it does not end with 'endsolid'")

    is_vertex, is_facet = words.rows_starting_with(b"vertex"), words.rows_starting_with(b"facet")
    check_counts(is_vertex.sum(), is_facet.sum())
    words.require(sizes[is_vertex] == 4, starts[is_vertex], "a vertex needs three coordinates")
    facet_of_vertex = np.cumsum(is_facet)[is_vertex] - 1
    words.require(facet_of_vertex >= 0, starts[is_vertex], "a vertex lies outside any facet")
    corner_counts = np.bincount(facet_of_vertex, minlength=is_facet.sum())
    words.require(corner_counts == 3, starts[is_facet], "a facet needs three vertices")
    return words.columns(is_vertex, 1, 3)

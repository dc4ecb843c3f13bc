"""Wavefront OBJ. Objects, groups and materials all share the file's one list of vertices."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.errors import InputError, warn
from shapecorr.formats.limits import check_counts
from shapecorr.formats.materials.appearance import UNPAINTED, Layout, Paint
from shapecorr.formats.materials.companions import find_companion
from shapecorr.formats.meshes.base import (
    COLOR,
    Attributes,
    MeshFile,
    mislabeled,
    space_comment,
    truncated,
    with_stand_ins,
)
from shapecorr.formats.meshes.mtl import read_mtl, uncommented
from shapecorr.formats.meshes.words import Words, as_name, lines_of, plain_text
from shapecorr.formats.polygons import spans, split_into_fans

# What a corner v/vt/vn refers to: its name, its count of numbers, and the slashes before it.
KINDS = {b"v": ("vertex", 3, 0), b"vt": ("UV", 2, 1), b"vn": ("normal", 3, 2)}
NO_MATERIAL = "", "(null)", "none", "default"  # what exporters call a face that has none


class ObjFile(MeshFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.check_keywords(b"\nv ", b"\nf ")
        self._text = _join_continued_lines(plain_text(self.read()))

    def geometry(self) -> tuple[FloatArray, IntArray]:
        words, rows = self._words, self._words.rows_starting_with
        is_vertex, is_face = rows(b"v"), rows(b"f")
        if not is_vertex.any():
            raise mislabeled("OBJ", "it has no vertex lines ('v x y z')")
        if rows(b"surf").any():
            raise InputError("holds free-form (NURBS) surfaces. Export it again as polygons.")
        check_counts(is_vertex.sum(), is_face.sum())
        _refuse_garbled_keywords(words)
        # OBJ announces no counts, so a cut shows only in what it leaves unfinished.
        if not is_face.any() and rows(b"vt").any():
            raise truncated("it has texture coordinates but no faces")
        if is_face[-1] and not self._text[-1:].isspace():
            last = words.row_starts[-1] + words.row_sizes[-1] - 1
            if words[last].count(b"/") < words[last - 1].count(b"/"):
                raise truncated("it ends inside a face")
        starts = words.row_starts[is_face]
        words.require(self.sizes >= 3, starts, "a face needs at least three corners")
        vertices, corners = self.indexed(b"v")
        return vertices, split_into_fans(corners, self.sizes)

    def indexed(self, keyword: bytes) -> tuple[FloatArray, IntArray]:
        """All vertices, UVs or normals, and which each corner has: from 0, or -1 for none."""
        words, (kind, width, slashes) = self._words, KINDS[keyword]
        is_own, is_face = words.rows_starting_with(keyword), words.rows_starting_with(b"f")
        needed = f"a {kind} needs {'two' if width == 2 else 'three'} coordinates"
        if len(table := words.columns(is_own, 1, width, needed)) == 0:
            return table, np.full(self.sizes.sum(), -1)
        corners = spans(words.row_starts[is_face] + 1, self.sizes)
        written = words.integers(corners, slashes=slashes)
        # A negative index counts back from the last one before its own line.
        so_far = np.repeat(np.cumsum(is_own)[is_face], self.sizes)
        index = np.where(written < 0, so_far + written, written - 1)
        words.require(
            (index >= 0) & (index < len(table)) | (written == 0) & (slashes > 0),
            corners,
            f"a face uses a {kind} that does not exist; they are numbered 1 to {len(table)}",
        )
        return table, index

    @cached_property
    def sizes(self) -> IntArray:
        """The number of corners of each polygon."""
        return self._words.row_sizes[self._words.rows_starting_with(b"f")] - 1

    def divisions(self) -> Iterator[tuple[list[str], IntArray]]:
        is_face = self._words.rows_starting_with(b"f")
        for keyword in b"o", b"g", b"usemtl":
            if (is_name := self._words.rows_starting_with(keyword)).any():
                names = ["", *map(uncommented, self._statements(keyword))]
                yield names, np.cumsum(is_name, dtype=np.int64)[is_face].repeat(self.sizes - 2)

    def normals(self) -> FloatArray | None:
        """No face pairs them with the vertices, so there must be one for each."""
        is_vertex, is_normal = map(self._words.rows_starting_with, (b"v", b"vn"))
        return self.indexed(b"vn")[0] if is_normal.sum() == is_vertex.sum() else None

    def attributes(self) -> Attributes:
        """Colours from 0 to 1, if every vertex has three more numbers after its position."""
        is_vertex = self._words.rows_starting_with(b"v")
        if (self._words.row_sizes[is_vertex] < 7).any():
            return {}
        colors = self._words.columns(is_vertex, 4, 3)
        return {COLOR: colors / 255 if (colors > 2).any() else colors}

    def layout(self) -> Layout:
        words, (uvs, index) = self._words, self.indexed(b"vt")
        is_face = words.rows_starting_with(b"f")
        mapped = np.add.reduceat(index >= 0, np.cumsum(self.sizes) - self.sizes)
        starts = words.row_starts[is_face]
        words.require(mapped % self.sizes == 0, starts, "only some corners of a face have a UV")

        chosen = np.cumsum(words.rows_starting_with(b"usemtl"))[is_face]
        used, choice = np.unique(chosen, return_inverse=True)
        stated, slot_of = ["", *self._statements(b"usemtl")], dict[str, int]()
        slots = np.array([slot_of.setdefault(stated[each], len(slot_of)) for each in used], int)
        corner_uvs = np.vstack([uvs, [np.nan] * 2])[index]
        return Layout.of_polygons(self.sizes, corner_uvs, slots[choice], list(slot_of))

    def libraries(self) -> list[Path]:
        """A line names one library, whose name may hold spaces, or several."""
        paths, folder = [], self.path.parent
        for statement in filter(None, map(uncommented, self._statements(b"mtllib"))):
            whole = find_companion(statement, folder)
            names = [statement] if whole.is_file() else re.split(r"(?i)(?<=\.mtl)\s+", statement)
            paths += [find_companion(name, folder) for name in names]
        return list(dict.fromkeys(paths))

    def paints(self, names: list[str]) -> list[Paint]:
        defined: dict[str, Paint] = {}
        for library in (libraries := self.libraries()):
            defined = read_mtl(library) | defined
        if names == [""] and len(defined) == 1:
            return list(defined.values())

        loosely = {_loose(name): paint for name, paint in defined.items()}
        unknown = [name for name in names if _loose(name) not in (*loosely, *NO_MATERIAL)]
        if libraries and unknown:
            message = f"{libraries[0]}: lacks the material '{unknown[0]}', whose faces are grey."
            warn(message)
        return [defined.get(name) or loosely.get(_loose(name), UNPAINTED) for name in names]

    @staticmethod
    def encode(vertices: FloatArray, faces: IntArray, space: str) -> bytes:
        rows = lines_of("v %r %r %r\n", with_stand_ins(vertices, faces))
        return (space_comment(space) + rows + lines_of("f %d %d %d\n", faces + 1)).encode()

    @cached_property
    def _words(self) -> Words:
        return Words(self._text)

    def _statements(self, keyword: bytes) -> list[str]:
        """What follows `keyword` on the very rows that `Words` finds, but with any hash kept."""
        pattern = rb"(?i)\n[\0-\t\v- ]*" + keyword + rb"(?=[\0- #])([^\n]*)"
        return [as_name(rest) for rest in re.findall(pattern, b"\n" + self._text + b"\n")]


def _loose(name: str) -> str:
    return uncommented(name).lower()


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

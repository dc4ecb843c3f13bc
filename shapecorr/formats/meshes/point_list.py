"""A point on each line of text: .xyz, .pts and their kin, which no standard describes."""

import re
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray, IntArray
from shapecorr.formats.meshes.base import (
    COLOR,
    NO_FACES,
    Attributes,
    MeshFile,
    damaged,
    mislabeled,
    truncated,
)
from shapecorr.formats.meshes.words import Words, plain_text
from shapecorr.formats.tables.rows import MISSING, Row, Table, is_blank, is_number

OPENING_ROWS = 100  # from which the layout is told
MOST_COLUMNS = 32  # a grid of heights has more
POSITIONS = ("x", "y", "z"), ("points0", "points1", "points2"), ("easting", "northing", "elevation")
NORMALS = ("nx", "ny", "nz"), ("normalx", "normaly", "normalz"), ("i", "j", "k")
COLORS = ("r", "g", "b"), ("red", "green", "blue"), ("rf", "gf", "bf")


class PointListFile(MeshFile):
    """A header names the columns. Without one, the position comes first, after any label or index.

    A line with one whole number announces that many points, as in Leica's PTS.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.check_keywords(b"\n", b"\nf ")
        text = plain_text(self.read())
        opening = text[: len(self.head)].split(b"\n")[: 2 * OPENING_ROWS]
        table = Table(b"\n".join([*opening, b""]).decode(errors="replace"))
        rows = [*islice(table, OPENING_ROWS)]
        first = next((at for at, row in enumerate(rows) if _is_point(row, rows[at + 1 :])), None)
        if first is None or rows[first].width > MOST_COLUMNS:
            raise mislabeled("XYZ", "it has no lines of x, y and z in ASCII or UTF-8")

        counts = [row for row in rows[:first][-1:] if row.width == 1 and row.at(0).isdigit()]
        line = (counts[0] if counts else rows[first]).line
        body = text.split(b"\n", line - 1)[-1].replace(b'"', b" ")
        body = body.replace(table.separator.encode(), b" ")
        if b"#" in body or b"A" in body:  # a spreadsheet's #N/A is no comment, and R writes NA
            body = re.sub(rf"(?<!\S){MISSING}(?!\S)".encode(), b"nan", body)
        self._words = Words(body if b"." in body else body.replace(b",", b"."), first_line=line)
        self._rows = self._words.row_sizes > 1
        self._check_counts()
        self._width = self._common_width()

        headers = (row.names for row in rows[:first] if _columns(row.names, POSITIONS))
        names, skipped = [name for name in next(headers, []) if name], self._has_row_names()
        if len(names) > self._width:
            raise damaged(f"its header names {len(names)} columns, and a line has {self._width}")
        self._names = [""] * (skipped and 0 < len(names) < self._width) + names
        self._position = _columns(self._names, POSITIONS) or [skipped + axis for axis in range(3)]

    def geometry(self) -> tuple[FloatArray, IntArray]:
        return self._values(self._position), NO_FACES

    def normals(self) -> FloatArray | None:
        return None if self._normal is None else self._values(self._normal)

    def attributes(self) -> Attributes:
        """Colours from 0 to 1. Leica writes an intensity before them, and others after."""
        free = [each for each in self._triples if not set(each) & set(self._normal or ())]
        free = free[::-1] if self.path.suffix.lower() == ".pts" else free
        for columns in filter(None, [_columns(self._names, COLORS), *free]):
            values = self._values(columns)
            if values.min() >= 0 and values.max() <= 1:
                return {COLOR: values}
            if values.min() >= 0 and values.max() <= 255 and (values % 1 == 0).all():
                return {COLOR: values / 255}
        return {}

    def _common_width(self) -> int:
        words, sizes = self._words, self._words.row_sizes[self._rows]
        width = max(int(np.bincount(sizes, minlength=1).argmax()), 3)
        cause = f"expected {width} values, as on the other lines"
        words.require(sizes == width, words.row_starts[self._rows], cause)
        return width

    def _has_row_names(self) -> bool:
        """Whether the first column holds labels, or counts the lines."""
        if self._width == 3:
            return False
        leading = self._words[self._words.row_starts[self._rows][0]].decode(errors="replace")
        if leading.isdigit():
            return bool((np.diff(self._values([0])[:, 0]) == 1).all())
        return leading[0].isalpha() and not is_blank(leading)

    @cached_property
    def _triples(self) -> list[list[int]]:
        """Of columns that no header names."""
        firsts = range(len(self._names) or self._position[-1] + 1, self._width - 2)
        return [[first, first + 1, first + 2] for first in firsts]

    @cached_property
    def _normal(self) -> list[int] | None:
        """Unnamed columns are normals if they have unit length."""
        for columns in self._triples:
            lengths = np.linalg.norm(self._values(columns), axis=1)
            if np.mean(np.abs(lengths - 1) < 0.01) > 0.9 * np.mean(lengths > 0):
                return columns
        return _columns(self._names, NORMALS)

    def _values(self, columns: list[int]) -> FloatArray:
        return self._words.floats(self._words.row_starts[self._rows, None] + columns)

    def _check_counts(self) -> None:
        words, lone = self._words, np.flatnonzero(~self._rows)
        if len(lone) and lone[0] > 0:
            words.require(self._rows, words.row_starts, "a point needs three coordinates")
        found = np.diff(lone, append=len(self._rows)) - 1
        for announced, present in zip(words.integers(words.row_starts[lone]), found, strict=True):
            if announced != present:
                evidence = f"it announces {announced} points, but {present} follow"
                raise truncated(evidence) if present < announced else damaged(evidence)


def _is_point(row: Row, later: list[Row]) -> bool:
    """Mostly numbers: a damaged first point must not pass for a title, and renumber the rest."""
    cells = row.cells[: row.width]
    numbers = sum(bool(is_number(cell) or (cell and is_blank(cell))) for cell in cells)
    if row.is_comment or numbers < 2 or 2 * numbers <= len(cells):
        return False
    # The header that pandas makes up is 0,1,2, over numbers that all have a decimal mark.
    return not (row.numbers_the_columns and later and not any(x.at(2).isdigit() for x in later))


def _columns(names: list[str], spellings: tuple[tuple[str, ...], ...]) -> list[int] | None:
    found = ([names.index(name) for name in each] for each in spellings if set(each) <= set(names))
    return next(found, None)

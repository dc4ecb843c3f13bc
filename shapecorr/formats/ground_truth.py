"""The tables in which benchmarks publish their pairs, and the true matches of each."""

import re
from itertools import dropwhile, takewhile
from pathlib import Path

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.formats.access import naming, read_text
from shapecorr.formats.npz import read_npz
from shapecorr.formats.tables.indices import read_indices
from shapecorr.formats.tables.rows import Row, Table, is_blank, is_number

LIST_COLUMNS = ("source", "target", "truth")
POSITIONS = ".npy"
_END_NAMES = [
    re.compile(f"({words})(vertex|index|idx|id)?").fullmatch
    for words in ("source|src|from|a", "target|dst|to|b")
]


def read_true_matches(path: Path) -> FloatArray:
    """(r, 1) vertices, (r, 2) pairs of vertices, or (r, 4) triangles with barycentric weights."""
    table = Table(read_text(path))
    with naming(path):
        rows = _below_the_heading(list(table))
    if rows and rows[0].numbers_the_columns:  # at worst this loses one true pair
        rows = [row._replace(cells=row.cells[not rows[0].cells[0] :]) for row in rows[1:]]
    if len(rows) < 2 or rows[0].width == 1:
        return read_indices(path)[:, None].astype(np.float64)

    with naming(path):
        if (width := rows[0].width) not in (2, 4):
            raise rows[0].error(
                f"has {width} columns. Write a vertex, a pair of vertices, or a triangle and "
                "three weights."
            )
        numbers = np.array([[table.number(row, column) for column in range(width)] for row in rows])
        indices = numbers if width == 2 else numbers[:, :1]
        fit = np.isfinite(numbers).all(axis=1) & (np.array([row.width for row in rows]) == width)
        fit &= ((np.abs(indices) < 2**31) & (indices == np.floor(indices))).all(axis=1)
        if not fit.all():
            wanted = "two vertex numbers" if width == 2 else "a triangle and three weights"
            raise rows[fit.argmin()].error(f"does not hold {wanted}. Correct it.")
    return numbers


def read_true_positions(path: Path) -> FloatArray:
    """(n, 3), where each vertex of the source lies on the target; NaN for nowhere."""
    stored = (read_npz(path) or {}).get(path.stem)
    if stored is None or stored.shape[1:] != (3,) or stored.dtype.kind != "f":
        raise InputError(
            f"{path}: holds no (n, 3) array of floats. Save the position on the target of each "
            "vertex of the source with numpy.save, and NaN where there is none."
        )
    return np.where((np.abs(stored) < 1e30).all(axis=1, keepdims=True), stored, np.nan).astype(
        float
    )


def read_pair_list(path: Path) -> tuple[list[Row], bool]:
    """Rows of the `LIST_COLUMNS`, and whether a header named those. If not, titles are left in."""
    table = Table(read_text(path))
    with naming(path):
        rows = list(table)
    for index, header in enumerate(rows):
        # The report of `evaluate` has a source and a target too, among many other columns.
        if set(LIST_COLUMNS[: 2 if header.width <= 3 else 3]) <= set(names := header.names):
            unnamed = (column for column, name in enumerate(names) if name not in LIST_COLUMNS)
            columns = [names.index(n) if n in names else next(unnamed, None) for n in LIST_COLUMNS]
            body = (r for r in rows[index + 1 :] if not r.is_comment and r.cells != header.cells)
            return [Row(row.line, [*map(row.at, columns)]) for row in body], True
    return [row for row in rows if not row.is_comment], False


def _below_the_heading(rows: list[Row]) -> list[Row]:
    """If a header names a column for the source and one for the target, those two in that order."""
    for header in reversed([*takewhile(_is_heading, rows)]):
        ends = [[c for c, name in enumerate(header.names) if fits(name)] for fits in _END_NAMES]
        # A title may speak of both too, but does not line up with the rows.
        if [*map(len, ends)] == [1, 1] and len(header.headings) == len(rows[-1].cells):
            below = (row for row in rows if row.line > header.line and not row.is_comment)
            return [Row(row.line, [row.at(column) for (column,) in ends]) for row in below]
    return list(dropwhile(_is_heading, (row for row in rows if not row.is_comment)))


def _is_heading(row: Row) -> bool:
    return not all(is_number(cell) or is_blank(cell) for cell in row.cells)

"""Numbers for each vertex, kept apart from the mesh: NumPy files, and tables as text."""

import re
import unicodedata
from array import array
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError, warn
from shapecorr.formats.access import check_readable, naming, read_text
from shapecorr.formats.npz import read_npz
from shapecorr.formats.tables.rows import (
    MISSING,
    OPENING_ROWS,
    Row,
    Table,
    all_words,
    is_blank,
    is_number,
)

Named = list[tuple[str, NDArray[Any]]]

INDEX_NAMES = "", "index", "vertex", "vertex_id", "vertex id", "vertex_index"
_DECIMAL_COMMA = re.compile(rf"[-+\N{{MINUS SIGN}}]?\d+(,\d+([eE][-+]?\d+)?)?|{MISSING}")


def read_vertex_table(path: Path, vertex_count: int | None = None) -> Named:
    """Arrays, or columns. Those that the file does not name are called after it."""
    check_readable(path, "data")
    if path.suffix.lower() in (".npy", ".npz"):
        if (arrays := read_npz(path)) is None:
            cause = "is damaged, or holds Python objects"
            raise InputError(f"{path}: {cause}. Save plain arrays with numpy.save.")
        return list(arrays.items())
    text = unicodedata.normalize("NFKC", read_text(path))
    with naming(path):
        return _read_rows(Table(text), path, vertex_count)


def _read_rows(table: Table, path: Path, vertex_count: int | None) -> Named:
    """A title, units, comments, empty rows and columns of words are passed over."""
    heading, rows = _heading_and_rows(table)
    if table.separator == "," and not table.declared and _may_be_one_column(rows):
        if not heading:
            raise rows[0].error(
                "and those below it could be two numbers, or one with a decimal comma. "
                "Add a header that names each column."
            )
        if heading[-1].width == 1:
            table.separator = ";"
            heading, rows = _heading_and_rows(table)

    # Only an index, or one row too many, tells the header that pandas makes up from values.
    indexed = not rows[0].cells[0] and rows[1:] and rows[1].cells[0].isdigit()
    if rows[0].numbers_the_columns and (len(rows) - 1 == vertex_count or (indexed and not heading)):
        first, *rows = rows
        pattern = "{}_{}" if "1" in first.cells else "{}"
        heading = [Row(0, [cell and pattern.format(path.stem, cell) for cell in first.cells])]

    width = len(rows[0].cells)
    numeric = [column for column in range(width) if not all_words(rows, column)]
    numbers = array("d")
    for row in rows:
        if len(row.cells) != width:
            raise row.error(
                f"has {len(row.cells)} cells, where the first row has {width}. "
                "Write the same columns for every vertex, and no separator between thousands."
            )
        numbers.extend([table.number(row, column) for column in numeric])
    if len(numeric) < width:
        message = f"{path}: columns of words are not carried. Give labels as numbers."
        warn(message)

    headers = [row.headings for row in heading if not row.is_units]
    headers = [cells for cells in headers if len(cells) == width]
    names = [headers[-1][column] for column in numeric] if headers else None
    return _columns(np.frombuffer(numbers).reshape(len(rows), -1), names, path.stem)


def _heading_and_rows(table: Table) -> tuple[list[Row], list[Row]]:
    rows = list(table)
    data = [row for row in rows if not row.is_comment]
    # The last rows show which columns hold words, such as a name before the numbers.
    last = data[len(data) // 2 :][-OPENING_ROWS:]
    width = len(last[-1].cells) if last else 0
    worded = {column for column in range(width) if all_words(last, column)}
    for first, row in enumerate(data):
        cells = [cell for column, cell in enumerate(row.cells) if cell and column not in worded]
        values = [is_number(cell) or is_blank(cell) for cell in cells]
        # A title may start with a year, but then goes on in words.
        if values and values[0] and (table.separator != " " or all(values)):
            return [each for each in rows if each.line < row.line], data[first:]
    raise InputError("holds no rows of numbers. Write one for each vertex, with labels as numbers.")


def _may_be_one_column(rows: list[Row]) -> bool:
    alike = all(_DECIMAL_COMMA.fullmatch(",".join(row.cells)) for row in rows)
    return alike and any(row.width > 1 for row in rows)


def _columns(table: FloatArray, names: list[str] | None, stem: str) -> Named:
    empty = np.isnan(table).all(axis=0)
    if names is None:
        table = _whole_if_possible(table[:, ~empty])
        return [(stem, table[:, 0] if table.shape[1] == 1 else table)]

    kept = np.flatnonzero(~empty | np.array(names, bool))
    # A leading column of vertex numbers, as pandas writes, says which row is whose.
    if len(kept) > 1 and names[kept[0]].lower() in INDEX_NAMES:
        index = table[:, kept[0]]
        if any(np.array_equal(np.sort(index), np.arange(len(table)) + base) for base in (0, 1)):
            table, kept = table[np.argsort(index)], kept[1:]
    columns = _whole_if_possible(table[:, kept]).T
    return [(names[place] or stem, column) for place, column in zip(kept, columns, strict=True)]


def _whole_if_possible(table: FloatArray) -> NDArray[Any]:
    whole = (table == np.floor(table)) & (np.abs(table) < 2**31)
    return table.astype(np.int32) if whole.all() else table

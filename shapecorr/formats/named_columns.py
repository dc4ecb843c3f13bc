"""CSV tables as people and spreadsheets save them, whose columns are found by name."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from shapecorr.errors import InputError
from shapecorr.formats.access import check_readable
from shapecorr.formats.text import read_text

SEPARATORS = ";\t,| "  # on a tie the first wins: with semicolons, commas are decimal marks
OPENING_ROWS = 50  # in which the separator and the header are sought
LARGEST_TABLE = 256 << 20


class Row(NamedTuple):
    line: int
    cells: list[str]  # without empty ones at the end

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    text: str
    separator: str
    header: Row | None
    columns: list[int | None]  # where each of the wanted columns lies

    def rows(self) -> Iterator[Row]:
        """Those below the header, or without one below any title."""
        begun = False
        for row in _rows(self.path, self.text, self.separator):
            if self.header is None:
                begun = begun or len(row.cells) > 1
            if begun and not (self.header and row.cells == self.header.cells):
                yield row
            begun = begun or row == self.header

    def error(self, row: Row, cause: str, remedy: str) -> InputError:
        return InputError(f"{self.path}: line {row.line} {cause}. {remedy}")


def read_table(path: Path, wanted: Sequence[Collection[str]], required: int) -> Table:
    """`wanted` lists the names that each column may have.

    The header is the first row that names the first `required` of them. Without a header they
    stand in that order.
    """
    check_readable(path, "CSV")
    if path.stat().st_size > LARGEST_TABLE:
        raise InputError(f"{path}: is over the {LARGEST_TABLE >> 20} MiB limit. Use a part of it.")
    text = read_text(path)
    openings = {separator: _opening(path, text, separator) for separator in SEPARATORS}
    for separator, rows in openings.items():
        for row in rows:
            names = [re.sub(r"[\W_]", "", cell).lower() for cell in row.cells]
            columns = [next((c for c, n in enumerate(names) if n in each), None) for each in wanted]
            if None not in columns[:required] and len(row.cells) > 1 and _fits(rows, row):
                return Table(path, text, separator, row, columns)
    separator = max(openings, key=lambda separator: _regularity(openings[separator]))
    return Table(path, text, separator, None, list(range(len(wanted))))


def _opening(path: Path, text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(InputError):  # with the wrong separator, a long row is one overlong cell
        rows.extend(islice(_rows(path, text, separator), OPENING_ROWS))
    return rows


def _fits(rows: list[Row], header: Row) -> bool:
    """A title may hold a column's name too, but the rows below it do not share its separator."""
    below = [row for row in rows if row.line > header.line]
    return not below or any(len(row.cells) > 1 for row in below)


def _regularity(rows: list[Row]) -> int:
    """How many rows share the commonest number of columns, one column aside."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths.values(), default=0)


def _rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    """Empty rows and comments are passed over."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not cells[0].startswith("# "):
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        raise InputError(
            f"{path}: line {reader.line_num} cannot be read ({error}). Check its quotation marks."
        ) from None

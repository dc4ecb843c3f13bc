"""CSV tables as people and spreadsheets save them, whose columns are found by name."""

import csv
import io
import math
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
LARGEST_NUMBER = 1e30  # sums of them must still fit a float32

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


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


class Numbers:
    """A table keeps to one decimal mark, so the other one would be separating thousands."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.examples: dict[bool, str] = {}  # by whether the mark is a comma

    def at(self, row: Row, column: int | None) -> float:
        cell, remedy = row.at(column), "Write a number under 1e30, with no thousands separator."
        # Between commas, a quoted 1,234 may as well be a thousand.
        ambiguous = self.table.separator == "," and _THOUSANDS.fullmatch(cell)
        value = float(_plain(cell)) if looks_numeric(cell) and not ambiguous else math.inf
        if abs(value) > LARGEST_NUMBER:
            raise self.table.error(row, f"holds {cell[:30]!r} where a number belongs", remedy)
        if "," in cell or "." in cell:
            self.examples["," in cell] = cell[:30]
            if len(self.examples) > 1:
                cause = "mixes decimal marks, in {!r} and {!r}".format(*self.examples.values())
                raise self.table.error(row, cause, "Use one, and no thousands separator.")
        return value


def looks_numeric(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(_plain(cell)))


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


def _plain(cell: str) -> str:
    return cell.replace("\N{MINUS SIGN}", "-").replace(",", ".")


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

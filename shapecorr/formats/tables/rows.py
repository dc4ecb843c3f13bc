"""Text split into rows and cells, however a person or a spreadsheet has saved it."""

import csv
import io
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from shapecorr.errors import InputError

SEPARATORS = ";\t,| "  # on a tie the first wins: with semicolons, commas are decimal marks
OPENING_ROWS, OPENING_CELLS = 50, 20  # from which the separator is told
NUMBER = r"[-+\N{MINUS SIGN}]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
# What programs write in place of a number. A spreadsheet's #N/A or #DIV/0! is no comment.
MISSING = r"(?i:[-+]?(?:nan|infinity|inf)|n/?a|none|null|#n/a|#[a-z]+(?:/0)?[!?](?!\w))"
COMMENT = re.compile(rf"(?=[#%])(?!{MISSING})")
_UNIT = re.compile(r"|[-%]|[(\[].*[)\]]|[mcuμµ]?m[23²³]?|deg|rad|[kM]?Pa|HU")
_THOUSANDS = re.compile(r"\D?[1-9]\d{0,2}[.,]\d{3}")

is_summary = re.compile(r"(?i)((grand ?|sub)?totals?|sum|mean|average):?").fullmatch  # of a label
is_number = re.compile(NUMBER).fullmatch
is_blank = re.compile(f"{MISSING}?").fullmatch


def number(cell: str) -> float:
    """With either decimal mark; NaN for a blank."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


class Row(NamedTuple):
    line: int
    cells: list[str]

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def width(self) -> int:
        """Up to the last cell that is filled."""
        return next((c for c in range(len(self.cells), 0, -1) if self.cells[c - 1]), 0)

    @property
    def is_comment(self) -> bool:
        return bool(COMMENT.match(self.cells[0]))

    @property
    def is_units(self) -> bool:
        return all(map(_UNIT.fullmatch, self.headings))

    @property
    def headings(self) -> list[str]:
        """The cells of a header, which may stand in a comment."""
        first, *others = self.cells
        return others if first in ("#", "%") else [first.lstrip("#% "), *others]

    @property
    def names(self) -> list[str]:
        """The headings without letter case, units or punctuation."""
        return [re.sub(r"[(\[].*|[ _.][cmu]?m$|[\W_]", "", each.lower()) for each in self.headings]

    @property
    def numbers_the_columns(self) -> bool:
        """As the header does that pandas makes up: 0,1,2, perhaps after an unnamed index."""
        numbers = self.cells[not self.cells[0] : self.width]
        return numbers == [str(place) for place in range(len(numbers))]

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self.line} {cause}")


class Table:
    """Iterate for the rows that are not empty. What is title, header or comment, a reader knows."""

    def __init__(self, text: str) -> None:
        declared = re.match(r'(?i)"?sep=([^"\n])"?[ ,;\t]*(?=\n)', text)  # as Excel understands it
        self.text = text[declared.end() :] if declared else text
        self.separator = declared[1] if declared else _separator(text)
        self.declared = bool(declared)
        self._marked: dict[str, tuple[Row, str]] = {}  # the first number with a decimal mark
        self._columns_of_thousands = cache(self._find_thousands)

    def __iter__(self) -> Iterator[Row]:
        source = io.StringIO(self.text)
        lines = (line.strip(" \n") + "\n" for line in source)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        try:
            for raw in reader:
                if raw and raw[-1].endswith("\n") and source.tell() == len(self.text):
                    raise csv.Error("a quotation is never closed")
                if any(cells := [cell.strip() if cell.isascii() else _plain(cell) for cell in raw]):
                    yield Row(reader.line_num, cells)
        except csv.Error as error:
            cause = f"line {reader.line_num} cannot be read ({error})."
            raise InputError(f"{cause} Check its quotation marks.") from None

    def number(self, row: Row, column: int | None) -> float:
        """A table keeps to one decimal mark, so the other one would be separating thousands."""
        cell = row.at(column)
        if "." in self._marked and self.separator != ";" and "_" not in cell:
            try:
                return float(cell)  # nearly every cell of a large table
            except ValueError:
                pass
        mark = "," if "," in cell else "." if "." in cell else ""
        if not (is_number(cell) or is_blank(cell)) or (
            (mark == "," or self.separator == ";")
            and _THOUSANDS.fullmatch(cell)
            and column in self._columns_of_thousands(mark)
        ):
            raise row.error(
                f"holds {cell[:30]!r} where a number belongs. Write a number, with no separator "
                "between thousands."
            )
        if mark and mark not in self._marked:
            for other_row, other in self._marked.values():
                raise row.error(
                    f"holds {cell[:30]!r}, and line {other_row.line} {other[:30]!r}. "
                    "Use one decimal mark, and no separator between thousands."
                )
            self._marked[mark] = row, cell
        return number(cell)

    @property
    def decimal_mark(self) -> str:
        """Of the numbers that have been read."""
        return next(iter(self._marked), ".")

    def _find_thousands(self, mark: str) -> set[int]:
        """Where 1,234 may be a thousand: between commas, or in a column with whole numbers."""
        columns = set()
        for column, cell in (each for row in self for each in enumerate(row.cells)):
            if mark in cell and is_number(cell) and not _THOUSANDS.fullmatch(cell):
                return set()  # such as 0,5, which shows what the mark means
            if self.separator == "," or cell.lstrip("-").isdigit():
                columns.add(column)
        return columns


def all_words(rows: list[Row], column: int) -> bool:
    """One word among numbers is a mistake, and no reason to drop the column."""
    if any(is_number(row.at(column)) for row in rows):
        return False
    return any(row.at(column)[0].isalpha() for row in rows if not is_blank(row.at(column)))


def without_pandas_header(rows: list[Row]) -> list[Row]:
    """Of coordinates. The header 0,1,2 could be a point too, but pandas would write that 0.0."""
    if not (rows and rows[0].numbers_the_columns):
        return rows
    if not rows[0].cells[0]:
        return [row._replace(cells=row.cells[1:]) for row in rows[1:]]
    if len(rows) == 1 or any(row.at(rows[0].width - 1).lstrip("-").isdigit() for row in rows[1:]):
        raise rows[0].error("may be coordinates, or numbers the columns. Name them in a header.")
    return rows[1:]


def _plain(cell: str) -> str:
    """Full-width digits become plain ones, but a name stays as it is."""
    plain = unicodedata.normalize("NFKC", cell).strip()
    return plain if is_number(plain) else cell.strip()


def _separator(text: str) -> str:
    """The one that splits the most rows alike, and best into numbers."""
    found = re.finditer(r'(?m)^(?![ \t"]*[#%]\s).*\w.*', text)
    lines = [re.sub(r'"[^"]*"', "0", line[0]).strip(" ") for line in islice(found, OPENING_ROWS)]

    def merit(separator: str) -> float:
        by_width: defaultdict[int, float] = defaultdict(float)
        stronger = set(SEPARATORS.partition(separator)[0])
        for line in filter(lambda line: separator in line, lines):
            cells = line.split(separator.strip(" ") or None)[:OPENING_CELLS]
            words = [cell for cell in cells if not is_number(cell.strip())]
            numbers = len(cells) - len(words)
            clean = numbers > 1 and stronger.isdisjoint("".join(words))
            by_width[len(cells)] += 1 + 2 * clean * numbers / len(cells)
        return max(by_width.values(), default=0)

    merits = {separator: merit(separator) for separator in SEPARATORS}
    return max(merits, key=merits.__getitem__) if any(merits.values()) else ","

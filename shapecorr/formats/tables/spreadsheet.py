"""Tables that a spreadsheet may open, in which users' text must stay text."""

import csv
import io
from collections.abc import Iterable, Sequence

FORMULA_STARTS = tuple("=+-@")


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, even a quoted one."""
    return "'" * cell.lstrip().startswith(FORMULA_STARTS) + one_line(cell)


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell.removeprefix("'") if cell[1:].lstrip().startswith(FORMULA_STARTS) else cell


def one_line(text: str) -> str:
    """Labels and file names may hold line breaks, and bytes that are no text."""
    return "".join(character if character.isprintable() else " " for character in text)


def csv_text(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()

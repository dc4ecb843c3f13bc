"""Numbers for each vertex, kept apart from the mesh: NumPy files, and tables as text."""

import csv
import re
import unicodedata
import warnings
import zlib
from array import array
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError, ShapecorrWarning
from shapecorr.formats.access import check_readable
from shapecorr.formats.text import MISSING, read_text

Named = list[tuple[str, NDArray[Any]]]

INDEX_NAMES = "", "index", "vertex", "vertex_id", "vertex id", "vertex_index"
_CELL = rf"(?:[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?|{MISSING})"
_COMMENT = re.compile(rf"\s*(?=[#%])(?!{MISSING})")
_MISSING = re.compile(MISSING)
_UNIT = re.compile(r"\s*(|[-%]|[(\[].*[)\]]|[mcuμ]?m[23]?|deg|rad|[kM]?Pa|HU)\s*")


def read_vertex_table(path: Path) -> Named:
    """Arrays, or columns. Those that the file does not name are called after it."""
    check_readable(path, "data")
    return _read_numpy(path) if path.suffix.lower() in (".npy", ".npz") else _read_rows(path)


def _read_numpy(path: Path) -> Named:
    try:
        with path.open("rb") as file:
            stored = np.load(file, allow_pickle=False)
            return [(path.stem, stored)] if isinstance(stored, np.ndarray) else list(stored.items())
    except (
        BadZipFile, EOFError, MemoryError, OSError, RuntimeError, SyntaxError, TokenError,
        ValueError, zlib.error,
    ):  # fmt: skip
        raise InputError(
            f"{path}: is damaged, or holds Python objects. Save plain arrays with numpy.save."
        ) from None


def _read_rows(path: Path) -> Named:
    """A title, units, comments, empty rows and columns of words are passed over."""
    text = unicodedata.normalize("NFKC", read_text(path)).replace("\N{MINUS SIGN}", "-")
    lines = enumerate(text.split("\n"), start=1)
    filled = [(number, line.strip(" ")) for number, line in lines if line.strip(' \t,;|"')]
    first = next((row for row, (_, line) in enumerate(filled) if _starts_data(line)), None)
    if first is None:
        raise InputError(
            f"{path}: holds no rows of numbers. Write one for each vertex, with labels as numbers."
        )
    heading = [line.lstrip("#% ") for _, line in filled[:first]]
    rows = [(number, line) for number, line in filled[first:] if not _COMMENT.match(line)]

    separator = _separator([line for _, line in rows], heading, path)
    width = len(_cells(rows[0][1], separator))
    numeric = [place for place in range(width) if not _all_words(rows, separator, place)]
    numbers = array("d")
    for number, line in rows:
        try:
            numbers.extend(_numbers(line, separator, width, numeric))
        except ValueError as error:
            raise InputError(
                f"{path}: line {number} ({line[:60]!r}) {error}. Write the same columns for every "
                "vertex, with labels as numbers and no separator between thousands."
            ) from None
    if len(numeric) < width:
        message = f"{path}: columns of words are not carried. Give labels as numbers."
        warnings.warn(message, ShapecorrWarning, stacklevel=2)

    headers = [cells for line in heading if len(cells := _cells(line, separator)) == width]
    headers = [cells for cells in headers if not all(map(_UNIT.fullmatch, cells))]
    names = [headers[-1][place] for place in numeric] if headers else None
    return _columns(np.frombuffer(numbers).reshape(len(rows), -1), names, path.stem)


def _all_words(rows: list[tuple[int, str]], separator: str, place: int) -> bool:
    """One word among numbers is a mistake, and no reason to drop the column."""
    cells = ("".join(_cells(line, separator)[place : place + 1]).strip() for _, line in rows)
    filled = (cell for cell in cells if cell and not _MISSING.fullmatch(cell))
    words = (cell[0].isalpha() for cell in filled)
    return next(words, False) and all(words)


def _starts_data(line: str) -> bool:
    """A title may start with a year, but then goes on in words."""
    cells = re.split(r'[\s,;|"]+', line.strip(' \t,;|"'))
    numeric = [bool(re.fullmatch(_CELL, cell)) for cell in cells]
    return numeric[0] and (all(numeric) or bool(re.search(r"[,;|\t]", line.rstrip(",;|\t"))))


def _separator(lines: list[str], heading: list[str], path: Path) -> str:
    """A table with decimal commas has semicolons or tabs between its columns, or only one."""
    text = re.sub(r'"[^"]*"', "0", "\n".join(lines[:1000]))
    if separator := next((each for each in ";\t|" if each in text), None):
        return separator
    if "," not in text or re.search(r"\d +[-+]?\d", text):
        return " "
    if all(re.fullmatch(rf"[-+]?\d+(,\d+([eE][-+]?\d+)?)?|{MISSING}", r) for r in text.split("\n")):
        if not heading:
            raise InputError(
                f"{path}: a row such as {lines[0][:30]!r} could be two numbers, or one with a "
                "decimal comma. Add a header that names each column."
            )
        return "," if "," in heading[-1] else ";"
    return ","


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator.strip(" ") or None)


def _numbers(line: str, separator: str, width: int, places: list[int]) -> list[float]:
    cells = _cells(line if separator == "," else line.replace(",", "."), separator)
    if len(cells) != width:
        raise ValueError(f"has {len(cells)} cells, where the first row has {width}")
    try:
        return [float(cells[place]) for place in places]
    except ValueError:
        return [_number(cells[place].strip()) for place in places]


def _number(cell: str) -> float:
    if not re.fullmatch(_CELL, cell or "nan") or "," in cell:
        raise ValueError(f"holds {cell[:30]!r}, which is not a number")
    return np.nan if _MISSING.fullmatch(cell or "nan") else float(cell)


def _columns(table: FloatArray, names: list[str] | None, stem: str) -> Named:
    empty = np.isnan(table).all(axis=0)
    if names is None:
        table = _whole_if_possible(table[:, ~empty])
        return [(stem, table[:, 0] if table.shape[1] == 1 else table)]

    names = [name.strip() for name in names]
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

"""Point pairs that a map must honour: CSV rows ax,ay,az,bx,by,bz."""

import re

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike
from shapecorr.formats.text import MISSING, read_text

COLUMNS = ["ax", "ay", "az", "bx", "by", "bz"]
_MISSING = re.compile(MISSING)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")


def read_pins(path: PathLike) -> FloatArray:
    """(p, 6). A title, a header, comments and empty rows are passed over."""
    rows: list[list[float]] = []
    columns = list(range(6))
    width = 6
    for number, line in enumerate(read_text(path).splitlines(), 1):
        cells = _cells(line)
        names = [re.sub(r"[^a-z]", "", cell) for cell in cells]
        if not rows and set(COLUMNS) <= set(names):
            columns, width = [names.index(name) for name in COLUMNS], len(cells)
        elif cells and (_MISSING.match(cells[0]) or not cells[0].startswith("#")):
            numeric = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
            damaged = numeric[0] or any(map(_MISSING.fullmatch, cells))
            if not rows and sum(numeric) < 3 and not damaged:
                continue  # a title
            if not max(columns) < len(cells) <= width or not all(numeric[c] for c in columns):
                raise InputError(
                    f"{path}: line {number} ('{line.strip()[:60]}') is not six numbers. "
                    f"Write each pin as {','.join(COLUMNS)}."
                )
            rows.append([float(cells[column]) for column in columns])
    if not rows:
        raise InputError(f"{path}: holds no pins. Write each as a row {','.join(COLUMNS)}.")
    return np.array(rows)


def _cells(line: str) -> list[str]:
    """Spreadsheets that write decimal commas separate with semicolons or tabs."""
    line = line.lower().replace('"', "").replace("\N{MINUS SIGN}", "-").strip(" ").rstrip(" ,;\t")
    separator = next((each for each in ";\t|," if each in line), None)
    return [cell.strip().replace(",", ".") for cell in line.split(separator) if line]

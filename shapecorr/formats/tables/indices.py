"""Lists of vertex numbers: maps as text, and ground truth."""

import re

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.errors import InputError
from shapecorr.formats.access import read_text
from shapecorr.formats.output import PathLike, write_whole
from shapecorr.formats.tables.rows import COMMENT, MISSING, number

# A missing value ends the heading too: to pass over it would shift every row.
_FIRST_ROW = re.compile(rf"^[ \t]*([-+]?\d[-+.\deE \t]*|{MISSING}[ \t]*)$", re.MULTILINE)
_TWO_ON_A_LINE = re.compile(r"\S[ \t]+\S")
_PLAIN = str.maketrans(",;\"'\N{NO-BREAK SPACE}\N{MINUS SIGN}", "     -")


def read_indices(path: PathLike) -> IntArray:
    """Whole numbers, one a line or all on one line, below any title, header or comments."""
    text = re.sub(f"{COMMENT.pattern}.*", "", read_text(path)).translate(_PLAIN)
    first = _FIRST_ROW.search(text)
    if first is None:
        raise InputError(f"{path}: holds no vertex numbers. Write one number on each line.")
    body = text[first.start() :].rstrip()

    def fault(position: int, cause: str) -> InputError:
        line = 1 + text.count("\n", 0, first.start() + position)
        return InputError(f"{path}: line {line} {cause}")

    if "\n" in body and (crowded := _TWO_ON_A_LINE.search(body)):
        raise fault(crowded.start(), "has several columns. Write one vertex number on each line.")
    numbers = np.fromiter(map(number, body.split()), np.float64)
    whole = (np.abs(numbers) < 2**31) & (numbers == np.floor(numbers))
    if not whole.all():
        word = list(re.finditer(r"\S+", body))[whole.argmin()]
        cause = f"holds '{word[0][:40]}', which is not a vertex number."
        raise fault(word.start(), f"{cause} Correct it, or in a map write -1 for no match.")
    return numbers.astype(np.int64)


def write_indices(path: PathLike, indices: IntArray) -> None:
    write_whole(path, "".join(f"{index}\n" for index in indices.tolist()))

"""Lists of vertex numbers: maps as text, and ground truth."""

import re

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.errors import InputError
from shapecorr.formats.access import read_text
from shapecorr.formats.output import PathLike, write_whole
from shapecorr.formats.tables.rows import COMMENT, MISSING, number

# A missing value or a damaged pair ends the heading too: to pass over it would shift every row.
_FIRST_ROW = re.compile(rf"(?m)^[ \t]*([-+]?\d[-+.\deE \t]*|{MISSING}[ \t]*|0[ \t].*)$")
_PANDAS_HEADER = re.compile(r"\A[,;\t]0[ \t]*$", re.MULTILINE)
_TARGET_FIRST = re.compile(r"(?im)^\W*(target|to|dst|b)\w*[ \t]+(source|from|src|a)\w*\W*\Z")
_LIKE_A_ROW = re.compile(r"[ \t]-?\d+\s*\Z")
_PLAIN = str.maketrans(",;\"'\N{NO-BREAK SPACE}\N{MINUS SIGN}", "     -")


def read_indices(path: PathLike, base: int = 0) -> IntArray:
    """Whole numbers, one a line or all on one line, below any title, header or comments.

    Rows of two, a vertex and then its match, show whether they count from 0 or 1. Their matches
    are returned in the order of the vertices, counted from `base`.
    """
    text = re.sub(f"{COMMENT.pattern}.*", "", read_text(path))
    text = _PANDAS_HEADER.sub("", text).translate(_PLAIN)
    first = _FIRST_ROW.search(text)
    if first is None:
        raise InputError(f"{path}: holds no vertex numbers. Write one number on each line.")
    body = text[first.start() :].rstrip()

    def fault(position: int, cause: str) -> InputError:
        line = 1 + text.count("\n", 0, first.start() + position)
        return InputError(f"{path}: line {line} {cause}")

    widths = [width for line in body.split("\n") if (width := len(line.split()))]
    if len(widths) > 1 and set(widths) not in ({1}, {2}):
        odd = next(row for row, width in enumerate(widths) if width > 2 or width != widths[0])
        remedy = "Write one vertex number on each line, or a vertex and its match."
        line = list(re.finditer(r"\S.*", body))[odd]
        raise fault(line.start(), f"has other columns than a map. {remedy}")
    numbers = np.fromiter(map(number, body.split()), np.float64)
    whole = (np.abs(numbers) < 2**31) & (numbers == np.floor(numbers))
    if not whole.all():
        word = list(re.finditer(r"\S+", body))[whole.argmin()]
        cause = f"holds '{word[0][:40]}', which is not a vertex number."
        raise fault(word.start(), f"{cause} Correct it, or in a map write -1 for no match.")
    if len(widths) == 1 or widths[0] == 1:
        return numbers.astype(np.int64)
    pairs, above = numbers.astype(np.int64).reshape(-1, 2), text[: first.start()]
    if pairs[0, 0] == 1 and (damaged := _LIKE_A_ROW.search(above)):
        cause = "is a title, or else a damaged row for vertex 0. Delete it, or correct it."
        raise fault(damaged.start() - len(above), cause)
    return _matches(pairs[:, ::-1] if _TARGET_FIRST.search(above) else pairs, base, path)


def _matches(pairs: IntArray, base: int, path: PathLike) -> IntArray:
    if pairs[0].tolist() == [0, 1] and (pairs[1:, 0] == 0).any():
        pairs = pairs[1:]  # the header that pandas makes up
    vertices, matches = pairs[np.argsort(pairs[:, 0])].T
    if (own := vertices[0]) not in (0, 1) or (np.diff(vertices) != 1).any():
        raise InputError(
            f"{path}: its first column does not list every vertex once. Write a row for each, "
            "from 0 or 1, with -1 for no match."
        )
    return np.where(matches < 0, matches, np.where(matches < own, -1, matches - own + base))


def write_indices(path: PathLike, indices: IntArray) -> None:
    write_whole(path, "".join(f"{index}\n" for index in indices.tolist()))

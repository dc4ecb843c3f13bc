"""A column of the user's table as a term of a linear model: groups, or a measure."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapecorr.arrays import FloatArray
from shapecorr.errors import InputError
from shapecorr.formats.names import folded
from shapecorr.formats.tables.rows import is_number, number

FEW_NUMBERS = 5  # a column with no more whole numbers, each used again, numbers groups


class Predictor(NamedTuple):
    heading: str
    columns: FloatArray  # (s, q): the measure, or ones for each group but the first
    groups: list[str]  # in alphabetical order; none for a measure
    cells: list[str]  # (s,), with each group spelt in one way


def predictor(heading: str, cells: Sequence[str]) -> Predictor:
    """Groups that differ only in letter case are one.

    Raises:
        InputError: all cells are equal, or numbers and words are mixed, or a number is ambiguous.
    """
    numeric = [bool(is_number(cell)) for cell in cells]
    if all(numeric):
        _check_thousands(heading, cells)
    keys = [number(cell) if all(numeric) else folded(cell) for cell in cells]
    counts, spelling = Counter(keys), dict(zip(keys[::-1], cells[::-1], strict=True))
    if len(counts) < 2:
        raise InputError(
            f"the column '{heading}' is '{cells[0]}' for all specimens. Choose one that varies."
        )
    if all(numeric) and len(counts) > 2:
        values = np.array(keys)
        if len(counts) > FEW_NUMBERS or min(counts.values()) < 2 or (values % 1).any():
            return Predictor(heading, values[:, None], [], [*cells])
    elif sum(numeric) > len(cells) / 2 and len(counts) > FEW_NUMBERS:
        raise InputError(
            f"the column '{heading}' holds numbers, and also '{cells[numeric.index(False)]}'. "
            "Write a plain number there."
        )
    levels = sorted(counts)
    ones = np.array([[key == level for level in levels[1:]] for key in keys], np.float64)
    return Predictor(
        heading, ones, [spelling[key] for key in levels], [spelling[key] for key in keys]
    )


def _check_thousands(heading: str, cells: Sequence[str]) -> None:
    """Beside 950, the cell 1,250 is likelier to be more than a thousand than to be 1.25."""
    marked = [cell for cell in cells if re.search("[.,]", cell)]
    grouped = marked and all(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)
    if grouped and any(re.fullmatch(r"\d{3}", cell) for cell in cells):
        raise InputError(
            f"the column '{heading}' has {marked[0]}, whose mark may be for decimals or for "
            "thousands. Write it without a mark for thousands, or with another number of decimals."
        )

"""Lists of vertex numbers: maps as text, and ground truth."""

import re

import numpy as np

from shapecorr.arrays import IntArray
from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike, write_whole
from shapecorr.formats.text import read_text

_NUMBER_LINE = re.compile(r"""^[ \t,;"']*[-+]?\d[-+.\deE \t,;"']*$""", re.MULTILINE)
_TWO_ON_A_LINE = re.compile(r"\S[ \t]+\S")
_PUNCTUATION = str.maketrans(",;\"'", "    ")


def read_indices(path: PathLike) -> IntArray:
    """Whole numbers, one a line or all on one line, below any title, header or comments."""
    text = re.sub(r"[#%].*", "", read_text(path))
    first = _NUMBER_LINE.search(text)
    if first is None:
        raise InputError(f"{path}: holds no vertex numbers. Write one number on each line.")
    if re.search(r"^\s*(nan|na|inf)\s*$", text[: first.start()], re.IGNORECASE | re.MULTILINE):
        raise InputError(f"{path}: starts with a missing value. Write -1 for no match.")
    body = text[first.start() :].translate(_PUNCTUATION).strip()
    if "\n" in body and _TWO_ON_A_LINE.search(body):
        raise InputError(f"{path}: has several columns. Write one vertex number on each line.")
    try:
        numbers = np.array(body.split(), dtype=np.float64)
    except ValueError as error:
        word = str(error).rpartition(": ")[2][:40]
        raise InputError(f"{path}: {word} is not a vertex number. Correct or remove it.") from None
    wrong = ~(np.abs(numbers) < 2**31) | (numbers != np.floor(numbers))
    if wrong.any():
        raise InputError(
            f"{path}: {numbers[wrong][0]:g} is not a vertex number. Write -1 for no match."
        )
    return numbers.astype(np.int64)


def write_indices(path: PathLike, indices: IntArray) -> None:
    write_whole(path, "".join(f"{index}\n" for index in indices.tolist()))

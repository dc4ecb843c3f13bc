"""The words of a text mesh, found and converted by numpy rather than line by line."""

import codecs
import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shapecorr.arrays import BoolArray, FloatArray, IntArray
from shapecorr.errors import InputError

LONGEST_NUMBER = 64  # characters; the largest float32 printed with %f takes 46
LONGEST_INTEGER = 18  # digits that always fit an int64
WINDOWS_NAN = re.compile(rb"[-+]?(nan\(\w*\)|1\.#(IND|QNAN|SNAN)\d*)", re.IGNORECASE)


def plain_text(data: bytes) -> bytes:
    """Drop the byte-order mark and end every line with LF.

    The text stays as bytes: all that matters is ASCII, so names may be in any encoding.
    """
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def as_name(text: bytes) -> str:
    """Bytes that are not UTF-8 are kept, so that a file with that name is still found."""
    return text.decode(errors="surrogateescape").strip()


def lines_of(pattern: str, rows: FloatArray | IntArray) -> str:
    return pattern * len(rows) % tuple(rows.ravel().tolist())


class Words:
    """Words separated by white space, numbered through the whole text and grouped into rows.

    Attributes:
        row_starts: (r,) the first word of each line that has any.
        row_sizes: (r,) the number of words in that line.
    """

    def __init__(self, text: bytes, *, first_line: int = 1) -> None:
        """Index `text`, which has LF line ends and starts at line `first_line` of its file."""
        # A hash inside a number such as 1.#QNAN starts no comment.
        text = re.sub(rb"#(?!(?<=1\.#)(?:IND|INF|QNAN|SNAN))[^\n]*", b"", text)
        if b"\0" in text.removesuffix(b"\0"):
            raise InputError(
                "holds zero bytes where text belongs, so it is UTF-16, damaged or not a mesh. "
                "Save it as UTF-8 or export it again."
            )
        self._first_line = first_line
        # The padding gives every word two edges, and room for a window that starts on it.
        self._text = b"\n" + text + b"\n" + b" " * LONGEST_NUMBER
        self._bytes = np.frombuffer(self._text, np.uint8)
        edges = np.flatnonzero(np.diff(self._bytes > ord(" "))) + 1
        self._starts, self._ends = edges[::2], edges[1::2]
        bounds = np.searchsorted(self._starts, np.flatnonzero(self._bytes == ord("\n")))
        sizes = np.diff(bounds)
        self.row_starts: IntArray = bounds[:-1][sizes > 0]
        self.row_sizes: IntArray = sizes[sizes > 0]
        self._row_bytes = self._starts[self.row_starts]

    def __getitem__(self, word: int) -> bytes:
        return self._text[self._starts[word] : self._ends[word]]

    def row_letters(self, place: int) -> IntArray:
        """(r,) the byte that lies `place` after the start of each row's first word."""
        return self._bytes[self._row_bytes + place]

    def rows_starting_with(self, keyword: bytes) -> BoolArray:
        """(r,) whether each row's first word is the lower-case `keyword`, in either case."""
        found = self.row_letters(len(keyword)) <= ord(" ")
        for place, (lower, upper) in enumerate(zip(keyword, keyword.upper(), strict=True)):
            letters = self.row_letters(place)
            found &= (letters == lower) | (letters == upper)
        return found

    def floats(self, words: IntArray) -> FloatArray:
        """The values of the given words, in an array of the same shape."""
        flat = words.ravel()
        lengths = self._ends[flat] - self._starts[flat]
        self.require(lengths <= LONGEST_NUMBER, flat, "a word is too long to be a number")
        width = int(lengths.max(initial=1))
        letters = sliding_window_view(self._bytes, width)[self._starts[flat]]
        letters *= np.arange(width) < lengths[:, None]
        try:
            values = letters.view(f"S{width}").astype(np.float64)
        except ValueError:
            values = np.array([self._float(word) for word in flat.tolist()])
        return values.reshape(words.shape)

    def columns(
        self, rows: BoolArray | slice, first: int, count: int, cause: str = ""
    ) -> FloatArray:
        """(r, count) numbers from word `first` of these rows. `cause` is for a row too short."""
        starts = self.row_starts[rows]
        self.require(self.row_sizes[rows] >= first + count, starts, cause)
        return self.floats(starts[:, None] + np.arange(first, first + count))

    def integers(self, words: IntArray, *, slashes: int = 0) -> IntArray:
        """The values of the given (k,) words, or of what follows so many slashes; else 0."""
        position, absent = self._starts[words], np.zeros(len(words), bool)
        if slashes:
            found = np.r_[np.flatnonzero(self._bytes == ord("/")), [len(self._text)] * slashes]
            ends = self._ends[words]
            position = np.minimum(found[np.searchsorted(found, position) + slashes - 1] + 1, ends)
            absent = (position == ends) | (self._bytes[position] == ord("/"))
        negative = self._bytes[position] == ord("-")
        position += negative | (self._bytes[position] == ord("+"))
        first_digit = position.copy()
        values = np.zeros(len(words), np.int64)
        for _ in range(LONGEST_INTEGER):
            digit = self._bytes[position] - np.uint8(ord("0"))
            is_digit = digit < 10
            if not is_digit.any():
                break
            np.multiply(values, 10, out=values, where=is_digit)
            values += digit * is_digit
            position += is_digit
        np.negative(values, out=values, where=negative)

        after = self._bytes[position]
        unusual = ((position == first_digit) | (after > ord(" ")) & (after != ord("/"))) & ~absent
        # numpy.savetxt and MATLAB write indices as 3.000000e+00.
        reals = self.floats(words[unusual])
        whole = (reals == np.floor(reals)) & (np.abs(reals) < 10**LONGEST_INTEGER)
        self.require(whole, words[unusual], "an index or count is not a whole number")
        values[unusual] = reals
        return values

    def require(self, holds: BoolArray, words: IntArray, cause: str) -> None:
        """Raise an InputError that quotes the line of the first word for which `holds` is false."""
        if not holds.all():
            raise self._error(words[np.argmin(holds)], cause)

    def _float(self, word: int) -> float:
        try:
            return float(self[word])
        except ValueError:
            if WINDOWS_NAN.fullmatch(self[word]):
                return np.nan
        if b"," in self[word]:
            remedy = "Export it again with decimal points, and spaces between the numbers."
            raise self._error(word, "a number holds a comma", remedy)
        raise self._error(word, f"{self[word].decode(errors='replace')!r} is not a number")

    def _error(
        self, word: int, cause: str, remedy: str = "Correct the line or export the mesh again."
    ) -> InputError:
        start = self._text.rfind(b"\n", 0, self._starts[word]) + 1
        line = self._text[start : self._text.find(b"\n", start)].strip()
        number = self._first_line + self._text.count(b"\n", 1, start)
        return InputError(
            f"line {number} ({line[:60].decode(errors='replace')!r}): {cause}. {remedy}"
        )

"""Open a user's file, and tell one that cannot be opened from one that is damaged."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike

LFS_POINTER = b"version https://git-lfs"  # what a clone without Git LFS holds in place of a file


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the file's name in front of whatever goes wrong while the block reads it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None
    except OSError as error:
        raise InputError(
            f"{os.fspath(path)}: cannot be read ({error.strerror}). "
            "Check the path and its permissions."
        ) from None


def check_readable(path: PathLike, kind: str) -> None:
    with naming(path):
        if not Path(path).is_file():
            raise InputError(f"no such {kind} file. Check the path.")
        Path(path).open("rb").close()


def opening(path: Path, size: int = 4096) -> bytes:
    """A file's first bytes, or none if there is no such file."""
    with naming(path):
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(size)


@contextmanager
def downloaded(path: PathLike) -> Iterator[None]:
    """For a published data set, whose archives and pickles fail in any number of ways."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: is damaged ({error}). Download it again.") from None


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def read_text(path: PathLike, most_mib: int = 1024) -> str:
    with naming(path):
        if Path(path).stat().st_size > most_mib << 20:
            raise InputError(f"is over the {most_mib:,} MiB limit for its kind. Check the path.")
        try:
            if "\0" not in (text := Path(path).read_text(encoding="utf-8-sig")):
                return text
        except UnicodeDecodeError:
            pass
        raise InputError("is not UTF-8 text. Save it again as UTF-8.")

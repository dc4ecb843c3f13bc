"""Open a user's file, and tell one that cannot be opened from one that is damaged."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike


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

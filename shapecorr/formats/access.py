"""Tell a file that cannot be opened from one that is damaged."""

from pathlib import Path

from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike


def check_readable(path: PathLike, kind: str) -> None:
    try:
        if not Path(path).is_file():
            raise InputError(f"{path}: no such {kind} file. Check the path.")
        Path(path).open("rb").close()
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Check the path and its permissions."
        ) from None

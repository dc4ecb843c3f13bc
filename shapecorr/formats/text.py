"""Text files that people edit or export by hand."""

from pathlib import Path

from shapecorr.errors import InputError
from shapecorr.formats.output import PathLike

LARGEST_TEXT_FILE = 1 << 30
# What programs write in place of a number. A spreadsheet's #N/A or #DIV/0! is no comment.
MISSING = r"(?i:[-+]?(?:nan|inf)|n/?a|none|null|#n/a|#[a-z]+(?:/0)?[!?](?!\w))"


def read_text(path: PathLike) -> str:
    try:
        if Path(path).stat().st_size > LARGEST_TEXT_FILE:
            raise InputError(f"{path}: is over the 1 GiB limit for a text file. Check the path.")
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it again as UTF-8.") from None

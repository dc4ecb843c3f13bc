"""Computed arrays, kept on disk under a name made from the content that they came from.

Any number of processes may share the folder: an entry appears whole, and carries a checksum.
"""

import hashlib
import math
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from shapecorr.errors import InputError, ShapecorrError
from shapecorr.formats.output import DRAFTS
from shapecorr.formats.tensors import Arrays, read_tensors, write_tensors

KIND, VERSION, SUFFIX = "cache entry", 1, ".features"
DEFAULT_GB = 4  # the features of about 750 meshes of FAUST's size
HEADROOM = 0.05  # of the capacity; listing the folder at every write would take quadratic time

_room: Counter[Path] = Counter()  # the bytes that this process may add before it looks again


class Entry(NamedTuple):
    used: float
    size: int
    path: Path


def cache_folder() -> Path:
    return Path(os.environ.get("SHAPECORR_CACHE") or user_cache_path("shapecorr"))


def capacity() -> int:
    """In bytes."""
    given = os.environ.get("SHAPECORR_CACHE_GB") or DEFAULT_GB
    with suppress(ValueError):
        if 0 <= (size := float(given) * 1e9) < math.inf:
            return int(size)
    raise InputError(f"SHAPECORR_CACHE_GB is '{given}'. Set it to a number, such as 20.")


def entry_path(key: str) -> Path:
    return cache_folder() / f"{hashlib.sha256(key.encode()).hexdigest()}{SUFFIX}"


def cached(key: str, compute: Callable[[], Arrays]) -> Arrays:
    """A damaged entry is computed again, and a cache that cannot be written is done without."""
    path, most = entry_path(key), capacity()
    with suppress(ShapecorrError):
        arrays = read_tensors(path, KIND, VERSION)[1]
        with suppress(OSError):
            os.utime(path)
        return arrays
    arrays = compute()
    with suppress(ShapecorrError, OSError):
        write_tensors(path, KIND, VERSION, {}, arrays)
        _room[path.parent] -= path.stat().st_size
        if _room[path.parent] < 0:
            _room[path.parent] = int(HEADROOM * most)
            shrink(most - _room[path.parent])
    return arrays


def entries() -> Iterator[Entry]:
    """With the drafts that killed processes left, and without anyone else's files."""
    folder = cache_folder()
    for pattern in (f"*{SUFFIX}", f"{DRAFTS}*/*{SUFFIX}"):
        # Path.glob fails on a folder that vanishes meanwhile.
        for name in glob(pattern, root_dir=folder):  # noqa: PTH207
            with suppress(FileNotFoundError):  # another process was quicker
                status = (folder / name).stat()
                yield Entry(status.st_mtime, status.st_size, folder / name)


def shrink(size: int) -> None:
    """Keep the entries that were used last, up to `size` bytes."""
    for entry in sorted(entries(), reverse=True):
        size -= max(entry.size, 1)
        if size < 0:
            entry.path.unlink(missing_ok=True)
            if entry.path.parent.name.startswith(DRAFTS):
                with suppress(OSError):
                    entry.path.parent.rmdir()

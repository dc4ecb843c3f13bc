"""Computed arrays, kept on disk under a name made from the content that they came from."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from shapecorr.errors import ShapecorrError
from shapecorr.formats.tensors import Arrays, read_tensors, write_tensors

KIND, VERSION = "cache entry", 1
MOST_BYTES = 4 << 30  # the features of about 800 meshes of FAUST's size


def cache_folder() -> Path:
    return Path(os.environ.get("SHAPECORR_CACHE") or user_cache_path("shapecorr"))


def cached(key: str, compute: Callable[[], Arrays]) -> Arrays:
    """A damaged entry is computed again, and a cache that cannot be written is done without."""
    path = cache_folder() / f"{hashlib.sha256(key.encode()).hexdigest()}.features"
    with suppress(ShapecorrError, OSError):
        return read_tensors(path, KIND, VERSION)[1]
    arrays = compute()
    with suppress(ShapecorrError, OSError):
        write_tensors(path, KIND, VERSION, {}, arrays)
        _drop_oldest(path.parent)
    return arrays


def _drop_oldest(folder: Path) -> None:
    entries = [(path.stat(), path) for path in folder.glob("*.features")]
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += status.st_size
        if total > MOST_BYTES:
            path.unlink(missing_ok=True)

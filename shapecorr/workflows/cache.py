"""Look at the feature cache, or empty it."""

from pathlib import Path

from shapecorr.datasets.cache import cache_folder, capacity, entries, shrink
from shapecorr.errors import ShapecorrError
from shapecorr.record import Record


class CacheUsage(Record):
    folder: Path
    entries: int
    bytes: int
    capacity: int  # in bytes


def cache(*, clear: bool = False) -> CacheUsage:
    """How full the cache is, after any clearing."""
    folder = cache_folder()
    try:
        if clear:
            shrink(0)
        sizes = [entry.size for entry in entries()]
    except OSError as error:
        message = f"{folder}: cannot be used ({error.strerror}). Check its permissions."
        raise ShapecorrError(message) from None
    return CacheUsage(folder=folder, entries=len(sizes), bytes=sum(sizes), capacity=capacity())

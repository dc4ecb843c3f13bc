"""Look at the feature cache, or empty it."""

from typing import Any

from shapecorr.datasets.cache import cache_folder, capacity, entries, shrink
from shapecorr.errors import ShapecorrError


def cache(*, clear: bool = False) -> dict[str, Any]:
    """The cache's "folder", and its "entries", "bytes" and "capacity" after any clearing."""
    folder = cache_folder()
    try:
        if clear:
            shrink(0)
        sizes = [entry.size for entry in entries()]
    except OSError as error:
        message = f"{folder}: cannot be used ({error.strerror}). Check its permissions."
        raise ShapecorrError(message) from None
    return {"folder": folder, "entries": len(sizes), "bytes": sum(sizes), "capacity": capacity()}

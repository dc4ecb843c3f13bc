"""Per-vertex loops: compiled once, and cached on disk."""

import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

KEPT = "Later runs skip this."
NOT_KEPT = "To do it only once, set NUMBA_CACHE_DIR to a folder that you can write."


def compiled(kernel: Kernel) -> Kernel:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(kernel)
    try:
        dispatcher._cache = _ForgivingCache(kernel)
    except RuntimeError:  # no folder can be written
        dispatcher._cache = _NoCache()
    return dispatcher


class _CheckedFiles(IndexDataCacheFile):
    """With zlib's checksum: damaged machine code would unpickle, and then crash."""

    def _save_data(self, name: str, data: Any) -> None:
        super()._save_data(name, zlib.compress(self._dump(data), level=0))

    def _load_data(self, name: str) -> Any:
        return pickle.loads(zlib.decompress(super()._load_data(name)))


class _ForgivingCache(FunctionCache):
    """What `cache=True` gives, except that a damaged file or a full disk stops nothing."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        super().__init__(kernel)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: tuple, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
            # Two processes that compile different signatures at once can swap their files.
            if found is None or found.signature.args == tuple(signature):
                return found or _note_compiling(KEPT)
        except Exception:  # unpickling fails in any number of ways
            pass
        with suppress(OSError):
            self.flush()
        return _note_compiling(KEPT)

    def save_overload(self, signature: tuple, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


class _NoCache(NullCache):
    def load_overload(self, signature: tuple, context: Any) -> None:
        _note_compiling(NOT_KEPT)


@cache
def _note_compiling(outlook: str) -> None:
    note = f"compiling for this machine, which can take a minute. {outlook}"
    logging.getLogger("shapecorr").info(note)

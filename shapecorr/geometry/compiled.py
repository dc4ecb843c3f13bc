"""Per-vertex loops: compiled once, and cached on disk."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(kernel: Kernel) -> Kernel:
    dispatcher = numba.njit(nogil=True, error_model="numpy")(kernel)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles
        dispatcher._cache = _ForgivingCache(kernel)
    return dispatcher


class _ForgivingCache(FunctionCache):
    """What `cache=True` gives, except that a damaged file or a full disk stops nothing."""

    def load_overload(self, signature: tuple, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
            # Two processes that compile different signatures at once can swap their files.
            if found is None or found.signature.args == tuple(signature):
                return found or _note_compiling()
        except Exception:  # unpickling fails in any number of ways
            pass
        with suppress(OSError):
            self.flush()
        return _note_compiling()

    def save_overload(self, signature: tuple, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


@cache
def _note_compiling() -> None:
    logging.getLogger("shapecorr").info(
        "compiling for this machine, which can take a minute. Later runs skip this."
    )

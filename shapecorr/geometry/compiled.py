"""Per-vertex loops: compiled once, and cached on disk.

Numba builds the functions and constants that a kernel uses into its machine code, but its own
cache watches only the kernel's file. It misses an edit elsewhere, and recompiles for a comment.
This cache compares what is built in, and nothing else.
"""

import hashlib
import logging
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.dispatcher import Dispatcher
from numba.core.serialize import dumps

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

KEPT = "Later runs skip this."
NOT_KEPT = "To do it only once, set NUMBA_CACHE_DIR to a folder that you can write."


def compiled(kernel: Kernel) -> Kernel:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(kernel)
    dispatcher._cache = _DiskCache(dispatcher)
    return dispatcher


class _DiskCache(NullCache):
    """One file for each signature. A damaged file or a full disk only costs a compilation."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, signature: tuple, context: Any) -> Any:
        if self._store:
            context.refresh()
            with suppress(OSError, zlib.error):
                stored = zlib.decompress(self._path(signature, context.codegen()).read_bytes())
                if stored.startswith(stamp := self._stamp(signature)):
                    return self._store.rebuild(context, pickle.loads(stored[len(stamp) :]))
        return _note_compiling(KEPT if self._store else NOT_KEPT)

    def save_overload(self, signature: tuple, result: Any) -> None:
        if self._store and self._store.check_cachable(result):
            stored = self._stamp(signature) + dumps(self._store.reduce(result))
            with suppress(OSError):
                # For zlib's checksum: damaged machine code would unpickle, and then crash.
                self._path(signature, result.codegen).write_bytes(zlib.compress(stored, level=0))

    @cached_property
    def _store(self) -> Any:
        try:
            return CompileResultCacheImpl(self._dispatcher.py_func)
        except RuntimeError:  # no folder can be written
            return None

    def _path(self, signature: tuple, codegen: Any) -> Path:
        kernel = self._dispatcher.py_func
        variant = _digest([kernel.__module__, signature, codegen.magic_tuple(), sys.version])
        return Path(self._store.locator.get_cache_path(), f"{kernel.__name__}.{variant[:16]}.nbc")

    def _stamp(self, signature: tuple) -> bytes:
        built_in = _contents((self._dispatcher, signature), (), {})
        return _digest([numba.__version__, np.__version__, built_in]).encode()


def _contents(value: Any, names: tuple[str, ...], seen: dict[Any, int]) -> Any:
    """What of `value` ends up in machine code, in a form whose `repr` is the same in every run.

    `names` are the globals and attributes that the code which uses `value` mentions.
    """
    if isinstance(value, Dispatcher | ModuleType):
        if (key := (value, names if isinstance(value, ModuleType) else ())) in seen:
            return seen[key]
        seen[key] = len(seen)
    match value:
        case Dispatcher(py_func=kernel):
            names = _names(kernel.__code__)
            used = [kernel.__globals__.get(name) for name in names]
            used += [cell.cell_contents for cell in kernel.__closure__ or ()]
            constants = [each for each in kernel.__code__.co_consts if each is not kernel.__doc__]
            code = kernel.__code__.replace(co_consts=tuple(constants))
            parts = [value.targetoptions, code, kernel.__defaults__, used]
        case ModuleType():
            parts = [value.__name__, *map(vars(value).get, names)]
        case CodeType():
            parts = [value.co_code, value.co_consts, value.co_names, value.co_varnames]
        case tuple() | list():
            parts = [getattr(value, "_fields", None), *value]
        case numba.types.BaseTuple():
            parts = [getattr(value, "fields", None), *value]
        case np.ndarray():
            return value.dtype, value.shape, value.tobytes()
        case _ if hasattr(value, "__name__"):  # a class, or a function that numba implements
            return value.__name__, getattr(value, "_fields", None)
        case _:
            return value
    return [_contents(part, names, seen) for part in parts]


def _names(code: CodeType) -> tuple[str, ...]:
    inner = [_names(each) for each in code.co_consts if isinstance(each, CodeType)]
    return sum(inner, code.co_names)


def _digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


@cache
def _note_compiling(outlook: str) -> None:
    note = f"compiling for this machine, which can take a minute. {outlook}"
    logging.getLogger("shapecorr").info(note)

"""Expected failures and warnings. Each message names the file, the cause and the remedy."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class ShapecorrError(Exception):
    """Base of every failure that shapecorr expects and can explain."""


class InputError(ShapecorrError):
    """A file, shape, option or output path that cannot be used as given."""


class ShapecorrWarning(UserWarning):
    """Something in the input was worked around; the result still stands."""


def _issue(warning: ShapecorrWarning) -> None:
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


_listener: ContextVar[Callable[[ShapecorrWarning], None]] = ContextVar("listener", default=_issue)


def warn(message: str | ShapecorrWarning) -> None:
    """Issue a `ShapecorrWarning` at the line that called the package, unless they are held."""
    _listener.get()(ShapecorrWarning(message) if isinstance(message, str) else message)


@contextmanager
def held_warnings(*, show: bool = False) -> Iterator[list[ShapecorrWarning]]:
    """Collect what this block would `warn` of, and by default show none of it.

    `warnings.catch_warnings` swaps the filters of the whole process, so it silences other threads,
    and two that overlap leave the wrong filters in place for good.
    """
    held: list[ShapecorrWarning] = []
    outer = _listener.get()

    def listen(warning: ShapecorrWarning) -> None:
        held.append(warning)
        if show:
            outer(warning)

    token = _listener.set(listen)
    try:
        yield held
    finally:
        _listener.reset(token)

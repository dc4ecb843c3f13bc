"""What every command shows: progress, warnings and failures on standard error, then a result."""

import json
import logging
import shutil
import sys
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import typer

from shapecorr.errors import InputError, ShapecorrError, ShapecorrWarning
from shapecorr.progress import Progress

FAILED, UNUSABLE_INPUT, UNRELIABLE, INTERRUPTED = 1, 2, 3, 130
BAR_WIDTH = 24
SECONDS_BETWEEN_BARS, SECONDS_BETWEEN_LINES = 0.2, 30
ERASE_LINE = "\r\x1b[K"


@contextmanager
def reporting(if_interrupted: str = "") -> Iterator[Progress]:
    """Show a workflow's progress and warnings, and end an expected failure in one message."""
    logger = logging.getLogger("shapecorr")
    handlers, propagate, level = logger.handlers, logger.propagate, logger.level
    logger.handlers, logger.propagate = [_Notes()], False
    logger.setLevel(logging.INFO)
    with warnings.catch_warnings():
        warnings.simplefilter("default", ShapecorrWarning)
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        try:
            yield _Meter()
        except ShapecorrError as error:
            tell(f"error: {error}")
            raise typer.Exit(UNUSABLE_INPUT if isinstance(error, InputError) else FAILED) from None
        except MemoryError:
            tell("error: out of memory. Close other programs, or decimate the meshes.")
            raise typer.Exit(FAILED) from None
        except KeyboardInterrupt:
            tell(f"interrupted. {if_interrupted}".strip())
            raise typer.Exit(INTERRUPTED) from None
        finally:
            _erase_bar()
            logger.handlers, logger.propagate = handlers, propagate
            logger.setLevel(level)


def is_doubted(facts: Mapping[str, Any]) -> bool:
    """What --strict asks of a map's facts. One that could not be judged passes."""
    return facts["reliable"] is False or bool(facts["doubtful_regions"])


def tell_how_to_pin() -> None:
    """After the warnings of a batch, which may advise pins and cannot take them."""
    tell("note: pins belong to one pair. To give them, run that one alone with --pins.")


def warn(message: str) -> None:
    tell(f"warning: {message}")


def tell(message: str) -> None:
    _erase_bar()
    print(_printable(message), file=sys.stderr, flush=True)


def show(facts: Mapping[str, Any], text: str, as_json: bool) -> None:
    """The result, on standard output."""
    text = json.dumps(facts, default=_plain, allow_nan=False) if as_json else _printable(text)
    # A redirected stream may lack the letters of a file's name.
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def _plain(value: Any) -> Any:
    """NumPy's numbers stay numbers; paths become text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _printable(text: str) -> str:
    """Names come from users' files, and must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def _erase_bar() -> None:
    if sys.stderr.isatty():
        print(ERASE_LINE, end="", file=sys.stderr, flush=True)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"note: {record.getMessage()}")


class _Meter:
    """A bar on a terminal, and an occasional line in a log."""

    def __init__(self) -> None:
        self.stage, self.began, self.done_at_first, self.shown = "", 0.0, 0.0, 0.0

    def __call__(self, stage: str, done: float, remark: str) -> None:
        now, on_terminal = time.monotonic(), sys.stderr.isatty()
        if stage != self.stage:
            self.stage, self.began, self.done_at_first = stage, now, done
        elif now - self.shown < (SECONDS_BETWEEN_BARS if on_terminal else SECONDS_BETWEEN_LINES):
            return
        self.shown = now
        parts = [f"{done:.0%}", remark]
        if done > self.done_at_first:
            left = (now - self.began) * (1 - done) / (done - self.done_at_first)
            parts.insert(1, f"{timedelta(seconds=round(left))} left")
        state = ", ".join(filter(None, parts))
        if on_terminal:
            bar = ("#" * round(done * BAR_WIDTH)).ljust(BAR_WIDTH, ".")
            line = _printable(f"{stage} [{bar}] {state}")[: shutil.get_terminal_size().columns - 1]
            print(ERASE_LINE + line, end="", file=sys.stderr, flush=True)
        else:
            tell(f"{stage}: {state}")

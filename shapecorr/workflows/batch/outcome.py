"""What becomes of one item of a batch."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from shapecorr.errors import ShapecorrError, held_warnings

Task = Callable[[Path], Any]


class Outcome(NamedTuple):
    item: Path
    error: ShapecorrError | None
    result: Any = None
    warnings: Sequence[str] = ()


def attempt(task: Task, item: Path) -> Outcome:
    error = result = None
    with held_warnings() as held:
        try:
            result = task(item)
        except ShapecorrError as expected:
            error = expected
        except Exception as other:
            error = ShapecorrError(f"{item}: failed with {other!r}. Check it with shapecorr info.")
    return Outcome(item, error, result, [*map(str, held)])
